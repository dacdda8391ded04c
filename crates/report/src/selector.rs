//! Chooses the names by which a rule picks out one call.

use std::collections::{BTreeMap, BTreeSet};

use inline_opt_config::Glob;
use inline_opt_core::Report;
use wasmparser::{BinaryReaderError, Operator, Parser, Payload, TypeRef};

use crate::{CallId, is_printable};

/// A longer name is no longer readable, and its glob could pass the limit of the settings.
const MAX_NAME_BYTES: usize = 2000;

/// Globs that match one call, together with its `site`.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selector {
    /// `None` for a call that was indirect in the input. No rule matches such a call, so its callee
    /// goes in `always` or `never`.
    pub caller: Option<String>,
    pub callee: String,
    /// Whether the globs are free of hashes and indices, which a rebuild may change.
    pub is_lasting: bool,
}

pub struct Selectors<'a> {
    report: &'a Report,
    /// The indices of the functions that each name matches.
    bearers: BTreeMap<&'a str, BTreeSet<u32>>,
    /// The functions that each one calls directly.
    callees: BTreeMap<u32, BTreeSet<u32>>,
}

struct Name {
    text: String,
    is_lasting: bool,
}

impl<'a> Selectors<'a> {
    /// `report` is that of a run on `input`, with its decisions.
    pub fn new(input: &[u8], report: &'a Report) -> Self {
        let mut bearers: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
        let mut add = |name, index| bearers.entry(name).or_default().insert(index);
        for function in report
            .indexed_functions()
            .iter()
            .filter(|it| it.input_index.is_some())
        {
            let others = function.exports.iter().chain(&function.symbol);
            for name in others.chain([&function.name]) {
                add(name, function.id);
            }
        }
        // In a component, an index stands for a function of each module.
        if report.indexed_functions().is_empty() {
            for origin in report.decisions.iter().filter_map(|it| it.origin.as_ref()) {
                add(&origin.caller, origin.caller_index);
                add(&origin.callee, origin.callee_index);
            }
        }
        Self {
            report,
            bearers,
            callees: direct_callees(input).expect("the input was optimized, so it is valid"),
        }
    }

    /// The most readable globs that match no other call. A name that several functions share is
    /// fine if the caller or callee disambiguates it. `None` if the callee is not in the input.
    pub fn of(&self, call: CallId<'_>) -> Option<Selector> {
        let (caller, callee) = call.functions?;
        let callees = self.names(callee, call.callee);
        if call.indices.is_none() {
            let mut names = callees.into_iter();
            let name = names.find(|it| self.bearers(it, callee).all(|other| other == callee))?;
            return Some(Selector {
                caller: None,
                callee: self.glob(&name),
                is_lasting: name.is_lasting,
            });
        }
        let callers = self.names(caller, call.caller);
        let mut pairs: Vec<_> = (callers.iter())
            .flat_map(|from| callees.iter().map(move |to| (from, to)))
            .collect();
        pairs.sort_by_key(|(from, to)| u8::from(!from.is_lasting) + u8::from(!to.is_lasting));
        let (from, to) = pairs.into_iter().find(|(from, to)| {
            self.bearers(from, caller).all(|other| {
                let mut called = self.called(other, to, callee);
                called.all(|it| (other, it) == (caller, callee))
            })
        })?;
        Some(Selector {
            caller: Some(self.glob(from)),
            callee: self.glob(to),
            is_lasting: from.is_lasting && to.is_lasting,
        })
    }

    /// A function's names, the most readable first. One that the optimizer created has none.
    fn names(&self, index: u32, shown: &str) -> Vec<Name> {
        let function = self.report.indexed_functions().get(index as usize);
        let function = function.filter(|it| it.input_index == Some(index));
        if function.is_none() && !self.report.indexed_functions().is_empty() {
            return Vec::new();
        }
        let by_index = format!("#{index}");
        let exports = function.iter().flat_map(|it| &it.exports);
        let lasting = [shown].into_iter().chain(exports.map(String::as_str));
        let symbol = function.and_then(|it| it.symbol.as_deref());
        let names = (lasting.filter(|it| *it != by_index).map(|it| (it, true)))
            .chain(symbol.into_iter().chain([&*by_index]).map(|it| (it, false)));
        names
            .filter(|(text, _)| {
                (1..=MAX_NAME_BYTES).contains(&text.len()) && text.chars().all(is_printable)
            })
            .map(|(text, is_lasting)| Name {
                text: text.to_owned(),
                is_lasting,
            })
            .collect()
    }

    /// Escapes a name as a glob. A glob also matches its own text, so `f::{{closure}}` needs no
    /// escapes unless there is also an `f::closure`, which it matches as a pattern.
    fn glob(&self, name: &Name) -> String {
        let text = &name.text;
        let meaning = text.replace(['{', '}'], "");
        let has_choices = |part: &str| part.split('}').next().is_some_and(|it| it.contains(','));
        let is_unmistakable = meaning.len() < text.len()
            && Glob::escape(&meaning) == meaning
            && !text.split('{').skip(1).any(has_choices)
            && !self.bearers.contains_key(&*meaning)
            && Glob::new(text).is_ok();
        if is_unmistakable {
            text.clone()
        } else {
            Glob::escape(text)
        }
    }

    /// The functions that a name of the function `owner` matches.
    fn bearers(&self, name: &Name, owner: u32) -> impl Iterator<Item = u32> {
        let all = self.bearers.get(&*name.text).into_iter().flatten();
        all.copied().chain([owner])
    }

    /// The functions that [`Self::bearers`] gives and that `caller` calls.
    fn called(&self, caller: u32, name: &Name, owner: u32) -> impl Iterator<Item = u32> {
        let (callees, bearers) = (self.callees.get(&caller), self.bearers.get(&*name.text));
        let both = callees
            .zip(bearers)
            .into_iter()
            .flat_map(|(a, b)| a.intersection(b));
        both.chain(callees.and_then(|it| it.get(&owner))).copied()
    }
}

/// Each function's direct callees. In a component, the modules are merged by index, since a rule
/// applies to all of them.
fn direct_callees(wasm: &[u8]) -> Result<BTreeMap<u32, BTreeSet<u32>>, BinaryReaderError> {
    let (mut callees, mut index) = (BTreeMap::<u32, BTreeSet<u32>>::new(), 0);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::Version { .. } => index = 0,
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    index += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => {
                let own = callees.entry(index).or_default();
                for operator in body.get_operators_reader()? {
                    if let Operator::Call { function_index }
                    | Operator::ReturnCall { function_index } = operator?
                    {
                        own.insert(function_index);
                    }
                }
                index += 1;
            }
            _ => {}
        }
    }
    Ok(callees)
}

#[cfg(test)]
mod tests {
    use inline_opt_core::{Options, Reason, Settings, optimize_with};

    use super::*;
    use crate::calls;

    /// `drop` has three instances. `a` calls two of them, `b` one, and each instance calls `leaf`
    /// or `other`.
    const MODULE: &str = r#"(module
        (global $g (mut i32) (i32.const 0))
        (func $leaf (@name "leaf::{{closure}}") (global.set $g (i32.add (global.get $g) (i32.const 1))))
        (func $other (@name "<[T] as 'x'>::\\{*}") (global.set $g (i32.mul (global.get $g) (i32.const 3))))
        (func $d1 (@name "_ZN4drop17h0000000000000001E") (call $leaf))
        (func $d2 (@name "_ZN4drop17h0000000000000002E") (export "second") (call $leaf) (call $leaf))
        (func $d3 (@name "_ZN4drop17h0000000000000003E") (call $other))
        (func $a (export "a") (call $d1) (call $d2))
        (func $b (export "b") (result i32) (call $d3) (global.get $g)))"#;

    fn report(wasm: &[u8], settings: &str) -> Report {
        let mut options = Options::default();
        options.decisions = true;
        let settings = Settings::from_toml(settings).unwrap();
        optimize_with(wasm, &settings, &options).unwrap().report
    }

    #[test]
    fn a_shared_name_is_used_where_it_picks_one_call() {
        let wasm = wat::parse_str(MODULE).unwrap();
        let report = report(&wasm, "");
        let (selectors, all) = (Selectors::new(&wasm, &report), calls(&report.decisions));
        for (indices, caller, callee, is_lasting) in [
            ((6, 4), "b", "drop", true),
            ((4, 1), "drop", r"<[[]T[]] as 'x'>::\\[{][*][}]", true),
            ((5, 3), "a", "second", true),
            ((5, 2), "a", "drop::h0000000000000001", false),
            (
                (2, 0),
                "drop::h0000000000000001",
                "leaf::{{closure}}",
                false,
            ),
        ] {
            let call = all
                .iter()
                .find(|it| it.id.indices == Some(indices))
                .unwrap();
            let expected = Selector {
                caller: Some(caller.into()),
                callee: callee.into(),
                is_lasting,
            };
            assert_eq!(selectors.of(call.id), Some(expected));
        }
    }

    #[test]
    fn each_rule_forbids_its_call_and_no_other() {
        let wasm = wat::parse_str(MODULE).unwrap();
        let plain = report(&wasm, "");
        let (selectors, all) = (Selectors::new(&wasm, &plain), calls(&plain.decisions));
        assert_eq!(all.len(), 7);
        for call in all {
            let Selector { caller, callee, .. } = selectors.of(call.id).unwrap();
            let (caller, site) = (caller.unwrap(), call.id.site);
            let rule = format!(
                "[[rule]]\ncaller = {caller:?}\ncallee = {callee:?}\nsite = {site}\ninline = 'never'"
            );
            let steered = report(&wasm, &rule);
            let mut forbidden = calls(&steered.decisions);
            forbidden.retain(|it| it.deciding().reason == Reason::Forbidden);
            assert!(forbidden.len() == 1 && forbidden[0].id == call.id, "{rule}");
        }
    }
}
