//! The tuner's per-call inlining choices, and their conversion to and from rules.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use inline_opt_config::{Inline, Names, Rule};
use rustc_hash::FxHashSet;

use crate::inline::{InputCalls, Lookup};
use crate::ir::Func;
use crate::pipeline::{Restraints, load};
use crate::{Error, Options, Report, Settings};

/// A set of the input's calls to one function. Wider scopes sort first, so that the rules for
/// narrower ones override them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope {
    pub callee: Func,
    pub caller: Option<Func>,
    pub site: Option<u32>,
}

impl Scope {
    /// The three scopes that contain a call: that call alone, its caller's calls to the callee, and
    /// all calls to the callee.
    pub fn around((caller, callee, site): (Func, Func, u32)) -> [Self; 3] {
        [
            (Some(caller), Some(site)),
            (Some(caller), None),
            (None, None),
        ]
        .map(|(caller, site)| Self {
            callee,
            caller,
            site,
        })
    }
}

/// Whether to inline the calls in each scope.
pub type Choices = BTreeMap<Scope, bool>;

/// The input's calls, and the names that rules know them by.
pub struct Calls {
    by_loc: InputCalls,
    lookup: Lookup,
    globs: PrimaryMap<Func, Option<String>>,
    /// What each function's name adds to the output.
    pub kept_names: PrimaryMap<Func, String>,
}

impl Calls {
    pub fn of(wasm: &[u8], settings: &Settings) -> Result<Self, Error> {
        let options = Options {
            decisions: true,
            ..Options::default()
        };
        let loaded = load(
            wasm,
            settings,
            &options,
            &Restraints::default(),
            &mut Report::default(),
        )?;
        let funcs = || loaded.program.funcs.keys();
        let lookup = Lookup::new(&loaded.names, funcs().len());
        let keeps_names = settings.names == Names::Keep && loaded.names.has_name_section();
        let kept_name = |func| {
            let longest = loaded.names.all(func).max_by_key(String::len);
            longest.filter(|_| keeps_names).unwrap_or_default()
        };
        Ok(Self {
            globs: funcs().map(|func| lookup.glob_for(func)).collect(),
            kept_names: funcs().map(kept_name).collect(),
            by_loc: loaded.input_calls,
            lookup,
        })
    }

    /// The scopes that contain the input's call at `loc`, if a rule can name it.
    pub fn at(&self, loc: u32) -> Option<[Scope; 3]> {
        let call = *self.by_loc.get(&loc)?;
        (self.globs[call.0].is_some() && self.globs[call.1].is_some()).then(|| Scope::around(call))
    }

    /// Whether `func` has a name other than its index, which may change in the next build.
    pub fn has_name(&self, func: Func) -> bool {
        self.globs[func]
            .as_ref()
            .is_some_and(|it| !it.starts_with('#'))
    }

    pub fn rules(&self, choices: &Choices) -> Vec<Rule> {
        let rule = |(scope, &inlines): (&Scope, &bool)| {
            let mut rule = Rule::new(if inlines {
                Inline::Always
            } else {
                Inline::Never
            });
            rule.callee = self.globs[scope.callee].clone();
            rule.caller = scope.caller.and_then(|it| self.globs[it].clone());
            (rule.site, rule.tuned) = (scope.site, true);
            rule
        };
        let mut rules: Vec<Rule> = choices.iter().map(rule).collect();
        // Sort by name, so that tuned files diff well. The sort is stable, so narrower rules stay
        // last.
        rules.sort_by(|a, b| a.callee.cmp(&b.callee));
        rules
    }

    /// The choices behind the tuned rules that still match a call.
    pub fn choices(&self, rules: &[Rule]) -> Choices {
        let named = self.by_loc.keys().filter_map(|&loc| self.at(loc));
        let scopes: FxHashSet<Scope> = named.flatten().collect();
        let func = |glob: &String| match self.lookup.matching(glob).ok()?[..] {
            [only] => Some(only),
            _ => None,
        };
        let choice = |rule: &Rule| {
            let scope = Scope {
                callee: func(rule.callee.as_ref()?)?,
                caller: match &rule.caller {
                    Some(glob) => Some(func(glob)?),
                    None => None,
                },
                site: rule.site,
            };
            (rule.tuned && scopes.contains(&scope))
                .then_some((scope, rule.inline == Inline::Always))
        };
        rules.iter().filter_map(choice).collect()
    }
}
