//! Lists every function with its bytes before and after.

use wasmparser::{Parser, Payload};

use crate::hot;
use crate::ir::{Func, Item};
use crate::module::FuncNames;
use crate::program::{Program, Usage};
use crate::report::FunctionSizes;

/// The functions in the output, for the report. Recorded before writing, which consumes the
/// `Program`.
pub struct Survivors {
    /// The output's functions by index, each with the one whose name it takes.
    survivors: Vec<(Func, Func)>,
    /// With a profile, the operations that each of them runs.
    operations: Option<Vec<f64>>,
}

impl Survivors {
    /// `order` lists the defined functions as they are to be written.
    pub fn new(program: &Program, usage: &Usage, order: &[Func]) -> Self {
        let imports = (program.funcs.iter())
            .filter(|&(func, body)| body.is_none() && usage.live.contains(&Item::Func(func)))
            .map(|(func, _)| (func, func));
        let named = |&func: &Func| (func, program[func].origin.named_after.unwrap_or(func));
        let survivors: Vec<_> = imports.chain(order.iter().map(named)).collect();
        let operations =
            |it: &(Func, Func)| program.funcs[it.0].as_ref().map_or(0.0, hot::operations);
        Self {
            operations: (program.is_profiled).then(|| survivors.iter().map(operations).collect()),
            survivors,
        }
    }

    /// The input's functions by index, then the new ones.
    pub fn list(&self, names: &FuncNames<'_>, input: &[u8], output: &[u8]) -> Vec<FunctionSizes> {
        let before = body_sizes(input, names.count());
        let describe = |func: Func| FunctionSizes {
            name: names.display(func),
            id: func.0,
            module: None,
            exports: names.exports(func).to_vec(),
            symbol: names.symbol(func),
            input_index: Some(func.0),
            output_index: None,
            before: before[func.0 as usize],
            after: 0,
            heat: None,
        };
        let mut list: Vec<_> = (0..names.count() as u32).map(Func).map(describe).collect();
        let after = body_sizes(output, self.survivors.len());
        let total: f64 = self.operations.iter().flatten().sum();
        for (index, &(func, named_after)) in self.survivors.iter().enumerate() {
            let mut place = func.0 as usize;
            if place >= names.count() {
                place = list.len();
                list.push(FunctionSizes {
                    name: names.display(named_after),
                    id: func.0,
                    module: None,
                    exports: Vec::new(),
                    symbol: None,
                    input_index: None,
                    output_index: None,
                    before: 0,
                    after: 0,
                    heat: None,
                });
            }
            (list[place].output_index, list[place].after) = (Some(index as u32), after[index]);
            list[place].heat =
                (self.operations.as_ref()).map(|it| it[index] / total.max(f64::MIN_POSITIVE));
        }
        list
    }
}

/// Each function's body size by index, 0 for imports. `count` is the number of functions.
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
