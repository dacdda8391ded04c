//! Hashes of a function's names and structure, which identify it in a later build.
//!
//! The hashes leave out module-level indices and constants, since those shift whenever anything is
//! linked in. Stored profiles depend on them: a change here is a new format version.

use std::hash::Hasher;

use fnv::FnvHasher;
use wasmparser::{FunctionBody, Operator};

use super::steps::{self, Kind, Step};
use crate::Error;
use crate::ir::Func;
use crate::module::FuncNames;
use crate::support::parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// A hash of all its names, verbatim; 0 if it has none.
    pub symbol: u64,
    /// A hash of its demangled name, without Rust's hash suffix; 0 if it has none.
    pub name: u64,
    /// A hash of its branches and calls. If this matches, the counters have the same meaning.
    pub control: u64,
    /// A hash of `control` and of every opcode and local index.
    pub code: u64,
    /// A hash of its own `code` and that of each direct callee.
    pub context: u64,
    /// Its number of counters; 0 if it is not instrumented.
    pub counters: u32,
    /// Its number of indirect call sites.
    pub sites: u32,
}

/// FNV-1a over little-endian words, so that it is the same on every machine.
pub fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    let mut hasher = FnvHasher::default();
    words
        .into_iter()
        .for_each(|word| hasher.write(&word.to_le_bytes()));
    hasher.finish()
}

/// `bodies` are those of the functions from `first` on.
pub fn identify(
    bodies: &[&FunctionBody<'_>],
    first: u32,
    names: &FuncNames<'_>,
) -> Result<Vec<Identity>, Error> {
    let work = (first..).zip(bodies).collect();
    let alone = parallel::map(work, |(index, body)| one(body, names.all(Func(index))));
    let alone = alone.into_iter().collect::<Result<Vec<_>, Error>>()?;
    let code_of = |callee: &u32| {
        let defined = callee.checked_sub(first);
        let callee = defined.and_then(|place| alone.get(place as usize));
        callee.map_or(0, |(identity, _)| identity.code)
    };
    let in_context = |(identity, callees): &(Identity, Vec<u32>)| Identity {
        context: hash(callees.iter().map(code_of).chain([identity.code])),
        ..*identity
    };
    Ok(alone.iter().map(in_context).collect())
}

/// Hashes one function, except for `context`. Also returns its direct callees.
fn one(
    body: &FunctionBody<'_>,
    names: impl Iterator<Item = String>,
) -> Result<(Identity, Vec<u32>), Error> {
    const FIRST_PREFIX: u8 = 0xfb;
    let (mut code, mut callees) = (FnvHasher::default(), Vec::new());
    let steps = steps::walk(body, |operator, bytes| {
        code.write(match operator {
            Operator::LocalGet { .. } | Operator::LocalSet { .. } | Operator::LocalTee { .. } => {
                bytes
            }
            _ if bytes[0] >= FIRST_PREFIX => &bytes[..2],
            _ => &bytes[..1],
        });
        if let Operator::Call { function_index } | Operator::ReturnCall { function_index } =
            *operator
        {
            callees.push(function_index);
        }
    })?;
    let mut names: Vec<String> = names.collect();
    // The last name is just `#INDEX`.
    names.pop();
    let control = control(&steps);
    let kinds = || steps.iter().map(|step| &step.kind);
    let is_site = |kind: &&Kind| matches!(kind, Kind::CallIndirect { .. });
    let identity = Identity {
        symbol: hash_of_names(&names),
        name: hash_of_names(&names[..names.len().min(1)]),
        control,
        code: hash([control, code.finish()]),
        context: 0,
        counters: 1 + kinds().map(Kind::counters).sum::<usize>() as u32,
        sites: kinds().filter(is_site).count() as u32,
    };
    Ok((identity, callees))
}

fn hash_of_names(names: &[String]) -> u64 {
    if names.is_empty() {
        return 0;
    }
    let mut hasher = FnvHasher::default();
    hasher.write(names.join("\0").as_bytes());
    hasher.finish()
}

fn control(steps: &[Step]) -> u64 {
    let word = |step: &Step| {
        let (tag, detail): (u64, u64) = match &step.kind {
            Kind::Block => (1, 0),
            Kind::Loop => (2, 0),
            Kind::If => (3, 0),
            Kind::Else => (4, 0),
            Kind::Catch => (5, 0),
            Kind::End { catches } => (6, (*catches).into()),
            Kind::Br(label) => (7, (*label).into()),
            Kind::BrIf(label) => (8, (*label).into()),
            Kind::BrOn(label) => (9, (*label).into()),
            Kind::BrTable(switch) => {
                let label = |&case: &u32| switch.labels[case as usize].into();
                (10, hash(switch.cases.iter().map(label)))
            }
            Kind::Leave => (11, 0),
            Kind::Call => (12, 0),
            Kind::CallIndirect { is_tail, .. } => (13, (*is_tail).into()),
        };
        detail << 8 | tag
    };
    hash(steps.iter().map(word))
}
