//! Lists every function with its bytes before and after.

use rustc_hash::FxHashMap;
use wasmparser::{Parser, Payload};

use crate::ir::{Func, Item};
use crate::module::FuncNames;
use crate::program::Program;
use crate::shrink::Usage;

/// A function of the input, or a new one that holds the code of several similar ones.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionSizes {
    /// As the decisions call it. A new function has the name of the first one that it serves.
    pub name: String,
    /// The most readable of its names that no other function has; at worst `#INDEX`.
    pub unique_name: String,
    /// `None` for a new function.
    pub input_index: Option<u32>,
    /// `None` if it was inlined everywhere, merged with another, or unused.
    pub output_index: Option<u32>,
    /// Bytes of its body. An import has none.
    pub before: usize,
    pub after: usize,
}

/// What must be noted before the program is written, and gone.
pub struct Census {
    /// The output's functions by index, each with the one whose name it takes.
    survivors: Vec<(Func, Func)>,
}

impl Census {
    /// `order` lists the defined functions as they are to be written.
    pub fn new(program: &Program, usage: &Usage, order: &[Func]) -> Self {
        let imports = (program.funcs.iter())
            .filter(|&(func, body)| body.is_none() && usage.live.contains(&Item::Func(func)))
            .map(|(func, _)| (func, func));
        let named = |&func: &Func| (func, program[func].origin.named_after.unwrap_or(func));
        Self {
            survivors: imports.chain(order.iter().map(named)).collect(),
        }
    }

    /// The input's functions by index, then the new ones.
    pub fn list(&self, names: &FuncNames<'_>, input: &[u8], output: &[u8]) -> Vec<FunctionSizes> {
        let all_names: Vec<Vec<String>> = (0..names.count() as u32)
            .map(|index| names.all(Func(index)).collect())
            .collect();
        let owners = sole_owners(&all_names);
        let before = body_sizes(input, all_names.len());
        let describe = |index: usize| {
            let own = &all_names[index];
            let unique = own.iter().find(|name| owners[name.as_str()].is_some());
            FunctionSizes {
                name: own[0].clone(),
                unique_name: unique.cloned().unwrap_or_else(|| format!("#{index}")),
                input_index: Some(index as u32),
                output_index: None,
                before: before[index],
                after: 0,
            }
        };
        let mut list: Vec<_> = (0..all_names.len()).map(describe).collect();
        let after = body_sizes(output, self.survivors.len());
        for (index, &(func, named_after)) in self.survivors.iter().enumerate() {
            let mut place = func.0 as usize;
            if place >= all_names.len() {
                place = list.len();
                list.push(FunctionSizes {
                    name: names.display(named_after),
                    unique_name: format!("#{}", func.0),
                    input_index: None,
                    output_index: None,
                    before: 0,
                    after: 0,
                });
            }
            (list[place].output_index, list[place].after) = (Some(index as u32), after[index]);
        }
        list
    }
}

/// The function that has each name, or `None` if several have it.
fn sole_owners(all_names: &[Vec<String>]) -> FxHashMap<&str, Option<usize>> {
    let mut owners = FxHashMap::default();
    for (index, names) in all_names.iter().enumerate() {
        for name in names {
            let owner = owners.entry(name.as_str()).or_insert(Some(index));
            owner.take_if(|&mut owner| owner != index);
        }
    }
    owners
}

/// By index, for a valid module with `count` functions.
fn body_sizes(wasm: &[u8], count: usize) -> Vec<usize> {
    let size = |payload| match payload {
        Ok(Payload::CodeSectionEntry(body)) => Some(body.range().len()),
        _ => None,
    };
    let bodies: Vec<usize> = Parser::new(0).parse_all(wasm).filter_map(size).collect();
    let mut sizes = vec![0; count - bodies.len()];
    sizes.extend(bodies);
    sizes
}
