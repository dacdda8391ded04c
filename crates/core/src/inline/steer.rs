//! Turns `always`, `never` and the rules into a mark on each call.
//!
//! Marks are set once, on the input's calls, and every copy keeps them. So merging or inlining
//! functions can't change what a name matched.

use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::PrimaryMap;
use globset::{GlobBuilder, GlobMatcher};
use inline_opt_config::{Inline, Rule, Settings};

use crate::Error;
use crate::analysis::{Loops, Preds};
use crate::ir::{Body, Env, Func, Steer, table};
use crate::module::FuncNames;

pub struct Steering<'a> {
    rules: Vec<Matcher<'a>>,
    warnings: Vec<String>,
}

struct Matcher<'a> {
    rule: &'a Rule,
    /// `None` matches every function.
    callers: Option<PrimaryMap<Func, bool>>,
    callees: Option<PrimaryMap<Func, bool>>,
    has_matched: AtomicBool,
}

impl<'a> Steering<'a> {
    /// Also records, in `env`, what the globs say of each function.
    pub fn new(
        settings: &'a Settings,
        names: &FuncNames<'_>,
        env: &mut Env,
    ) -> Result<Self, Error> {
        let mut steering = Self {
            rules: Vec::new(),
            warnings: Vec::new(),
        };
        if settings.always.is_empty() && settings.never.is_empty() && settings.rules.is_empty() {
            return Ok(steering);
        }
        let all_names: PrimaryMap<Func, Vec<String>> = env
            .funcs
            .keys()
            .map(|func| names.all(func).collect())
            .collect();
        let mut matching = |glob: &str, key: &str| -> Result<PrimaryMap<Func, bool>, Error> {
            let matcher = compile(glob)?;
            let mut matches = table(all_names.len(), false);
            for (func, names) in all_names.iter() {
                // Names such as `<[T]>::len` are full of glob syntax, so the text itself matches too.
                matches[func] = names
                    .iter()
                    .any(|name| name == glob || matcher.is_match(name));
            }
            if !matches.values().any(|&it| it) {
                let advice = match names.has_name_section() {
                    true => nearest(glob, &all_names),
                    false => {
                        "the module has no name section, so only exports and `#INDEX` can match"
                            .to_owned()
                    }
                };
                steering
                    .warnings
                    .push(format!("{key} `{glob}` matches no function: {advice}"));
            }
            Ok(matches)
        };
        for (globs, key, steer) in [
            (&settings.always, "always", Steer::FORCED),
            (&settings.never, "never", Steer::Never),
        ] {
            for glob in globs {
                for (func, _) in matching(glob, key)?.iter().filter(|(_, matches)| **matches) {
                    env.funcs[func].steer = steer;
                }
            }
        }
        let mut rules = Vec::new();
        for (number, rule) in (1..).zip(&settings.rules) {
            let mut side = |glob: &Option<String>, key: &str| {
                glob.as_ref()
                    .map(|glob| matching(glob, &format!("rule {number}: {key}")))
                    .transpose()
            };
            let (callers, callees) = (side(&rule.caller, "caller")?, side(&rule.callee, "callee")?);
            // A glob that matches no function has had its warning.
            let is_hopeless = [&callers, &callees]
                .into_iter()
                .flatten()
                .any(|it| it.values().all(|matches| !matches));
            rules.push(Matcher {
                rule,
                callers,
                callees,
                has_matched: AtomicBool::new(is_hopeless),
            });
        }
        steering.rules = rules;
        Ok(steering)
    }

    /// Marks the calls of a body that was just lifted.
    pub fn mark(&self, env: &Env, caller: Func, body: &mut Body) {
        let accepts = |set: &Option<PrimaryMap<Func, bool>>, func: Func| {
            set.as_ref().is_none_or(|set| set[func])
        };
        let mut rules: Vec<_> = self
            .rules
            .iter()
            .filter(|it| accepts(&it.callers, caller))
            .map(|it| (it, 0))
            .collect();
        let loops = (!rules.is_empty()).then(|| Loops::new(body, &Preds::new(body)));
        for (block, call, callee) in body.direct_calls().collect::<Vec<_>>() {
            // An annotation on the call beats what is said of its callee.
            let mut steer = Some(body[call].note.steer)
                .filter(|&own| own != Steer::Auto)
                .unwrap_or(env.funcs[callee].steer);
            let in_loop = loops.as_ref().is_some_and(|loops| loops.depth(block) > 0);
            for (matcher, seen) in &mut rules {
                let rule = matcher.rule;
                if !accepts(&matcher.callees, callee)
                    || rule.in_loop.is_some_and(|wanted| wanted != in_loop)
                {
                    continue;
                }
                *seen += 1;
                if rule.site.is_none_or(|site| site + 1 == *seen) {
                    matcher.has_matched.store(true, Ordering::Relaxed);
                    steer = match rule.inline {
                        Inline::Always => Steer::Always {
                            levels: u8::try_from(rule.depth).unwrap_or(u8::MAX),
                        },
                        Inline::Never => Steer::Never,
                        _ => Steer::Auto,
                    };
                }
            }
            body[call].note.steer = steer;
        }
    }

    /// To be called once every body is marked.
    pub fn into_warnings(self) -> impl Iterator<Item = String> {
        let unmatched = (1..)
            .zip(self.rules)
            .filter(|(_, it)| !it.has_matched.load(Ordering::Relaxed));
        self.warnings
            .into_iter()
            .chain(unmatched.map(|(number, _): (u32, _)| format!("rule {number} matches no call")))
    }
}

fn compile(glob: &str) -> Result<GlobMatcher, Error> {
    // The default for escapes differs by platform.
    let built = GlobBuilder::new(glob).backslash_escape(true).build();
    Ok(built
        .map_err(|error| Error::Settings(error.to_string()))?
        .compile_matcher())
}

fn nearest(glob: &str, names: &PrimaryMap<Func, Vec<String>>) -> String {
    const SHOWN: usize = 3;
    let text = glob.replace('*', "");
    let mut scored: Vec<(f64, &String)> = names
        .values()
        .map(|all| (strsim::sorensen_dice(&text, &all[0]), &all[0]))
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup_by_key(|it| it.1);
    let shown: Vec<String> = scored
        .iter()
        .take(SHOWN)
        .map(|(_, name)| format!("`{name}`"))
        .collect();
    format!("the nearest names are {}", shown.join(", "))
}
