//! Reads the input's functions again, and matches their constants with the linked module's relocations.

use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::InstructionSink;
use wasmparser::{BinaryReader, FunctionBody};

use super::flow::Flow;
use super::layout::Layout;
use super::references::{Target, fingerprint};
use crate::Error;
use crate::ir::{Body, Func};
use crate::lift::{self, RareTable};
use crate::module;
use crate::shrink::Trapping;
use crate::support::parallel;

/// Lifting makes equal constants one value, so a relocated one has these bits flipped first. That
/// tells the table index 1 from the number 1. A number that looks the same only keeps more alive.
const TAG: u32 = 0x6b5d_0000;

/// The fingerprint of a function of the linked module. `None` is for those that were added or changed
/// since: they may hold any exported address, and the references of any function that is gone.
pub type Key = Option<u64>;

pub struct Code<'a> {
    pub funcs: FxHashMap<Func, Function>,
    pub meanings: FxHashMap<Key, Meanings<'a>>,
}

pub struct Function {
    pub key: Key,
    pub flow: Flow,
    /// Where panics are kept: its flow if they trapped, if it has any.
    pub if_trapping: Option<Flow>,
}

/// What the functions with one key refer to.
#[derive(Default)]
pub struct Meanings<'a> {
    /// By a constant of their flows.
    pub constants: FxHashMap<u32, Vec<&'a Target>>,
    pub others: Vec<&'a Target>,
    /// The numbers of the operators that get the tag.
    tagged: FxHashSet<usize>,
}

impl<'a> Code<'a> {
    pub fn read(wasm: &[u8], layout: &'a Layout<'_>, trapping: &Trapping) -> Result<Self, Error> {
        let input = module::read(wasm)?;
        let keys = parallel::map(input.bodies.iter().collect(), |(_, code)| {
            fingerprint(code, |_, _, _| Some(())).filter(|it| layout.functions.contains_key(it))
        });
        let meanings = meanings(layout, &keys);
        let first = (input.env.funcs.len() - keys.len()) as u32;
        let rare = RareTable::new(input.has_shared_memory);
        let funcs = parallel::map_funcs(input.bodies, |(validator, code)| {
            let func = Func(validator.index);
            let key = keys[(func.0 - first) as usize];
            let bytes = with_tags(&code, &meanings[&key].tagged);
            let cx = lift::Context {
                wasm: &bytes,
                env: &input.env,
                canonical: &input.canonical,
                rare: &rare,
                recorder: &|_, _| None,
            };
            let code = FunctionBody::new(BinaryReader::new_features(&bytes, 0, module::FEATURES));
            let validator = validator.into_validator(Default::default());
            let (mut body, _) = lift::lift(&cx, func, &code, validator)?;
            let flow_of = |body: &Body| {
                let mut flow = Flow::of(&input.env, body, Func(first));
                flow.retain_constants(|it| meanings[&key].constants.contains_key(&it));
                flow
            };
            let as_lifted = (!trapping.is_applied).then(|| flow_of(&body));
            let is_cut = trapping.cut(&input.env, func, &mut body);
            let (flow, if_trapping) = match as_lifted {
                Some(flow) => (flow, is_cut.then(|| flow_of(&body))),
                None => (flow_of(&body), None),
            };
            Ok((
                func,
                Function {
                    key,
                    flow,
                    if_trapping,
                },
            ))
        });
        let funcs = funcs.into_iter().collect::<Result<_, Error>>()?;
        Ok(Self { funcs, meanings })
    }
}

/// `keys` are those of the input's functions.
fn meanings<'a>(layout: &'a Layout<'_>, keys: &[Key]) -> FxHashMap<Key, Meanings<'a>> {
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    for &key in keys.iter().flatten() {
        *counts.entry(key).or_default() += 1;
    }
    let mut all: FxHashMap<_, Meanings<'a>> = FxHashMap::default();
    for (key, (count, references)) in &layout.functions {
        let is_any_gone = counts.get(key).is_none_or(|found| found < count);
        for key in [Some(*key)].into_iter().chain(is_any_gone.then_some(None)) {
            let meanings = all.entry(key).or_default();
            meanings.others.extend(&references.others);
            for (operator, value, target) in &references.constants {
                let operator = key.and(*operator);
                meanings.tagged.extend(operator);
                let value = operator.map_or(*value, |_| value ^ TAG);
                meanings.constants.entry(value).or_default().push(target);
            }
        }
    }
    let unknown = all.entry(None).or_default();
    for (_, value, target) in &layout.exports {
        unknown.constants.entry(*value).or_default().push(target);
    }
    all
}

/// The bytes of a valid body, with the tag in each `i32.const` whose number is in `tagged`.
fn with_tags(body: &FunctionBody<'_>, tagged: &FxHashSet<usize>) -> Vec<u8> {
    let (old, base) = (body.as_bytes(), body.range().start);
    let (mut new, mut copied) = (Vec::with_capacity(old.len()), 0);
    if !tagged.is_empty() {
        fingerprint(body, |number, place, _| {
            if tagged.contains(&number) {
                let (start, end) = (place.start - base, place.end - base);
                let value = BinaryReader::new(&old[start + 1..], 0)
                    .read_var_i32()
                    .ok()?;
                new.extend(&old[std::mem::replace(&mut copied, end)..start]);
                InstructionSink::new(&mut new).i32_const(value ^ TAG as i32);
            }
            Some(())
        });
    }
    new.extend(&old[copied..]);
    new
}
