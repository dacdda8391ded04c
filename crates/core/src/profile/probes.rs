//! Copies one body with counting probes inserted. They use no locals and leave the operand stack
//! unchanged.

use wasm_encoder::{BlockType, InstructionSink};
use wasmparser::FunctionBody;

use super::counters::Counters;
use super::identity::Identity;
use super::steps::{self, Kind, Switch};
use crate::Error;

/// What one body's probes refer to.
#[derive(Clone, Copy)]
pub struct Probes {
    pub counters: Counters,
    /// An `i32` global, which holds the operand of a `br_table` for a moment.
    pub scratch: u32,
    pub next_counter: u32,
    /// The function that records the next indirect call.
    pub next_recorder: u32,
}

/// Whether the body is sure to stay within what engines accept, with its probes.
pub fn fit(body: &FunctionBody<'_>, identity: &Identity) -> bool {
    const MAX_BODY_BYTES: usize = 7_654_321;
    /// An increment in memory, with the block and branch that a `br_table` adds to it.
    const MAX_PROBE_BYTES: usize = 48;
    let probes = (identity.counters + identity.sites) as usize;
    // A `br_table` may be emitted twice, with labels of up to three bytes.
    4 * body.range().len() + probes * MAX_PROBE_BYTES <= MAX_BODY_BYTES
}

impl Probes {
    /// Gives the new body, and the table of each indirect call.
    pub fn insert(mut self, body: &FunctionBody<'_>) -> Result<(Vec<u8>, Vec<u32>), Error> {
        let mut steps = steps::walk(body, |_, _| {})?.into_iter().peekable();
        // The function's entry is counted, and most steps have their counter behind them.
        let (mut is_count_due, mut tables) = (true, Vec::new());
        let probed = inline_opt_edit::instrument(body, &mut |site| {
            if std::mem::take(&mut is_count_due) {
                self.count(&mut site.before());
            }
            let Some(step) = steps.next_if(|step| step.at == site.offset) else {
                return;
            };
            if let Kind::BrTable(switch) = &step.kind {
                self.switch(&mut site.before(), switch);
                if !switch.carries_values {
                    site.remove();
                }
                return;
            }
            if let Kind::CallIndirect { table, .. } = step.kind {
                site.before().call(self.next_recorder);
                self.next_recorder += 1;
                tables.push(table);
            }
            is_count_due = step.kind.counters() > 0;
        })?;
        Ok((probed, tables))
    }

    fn count(&mut self, code: &mut InstructionSink<'_>) {
        self.counters.increment(code, self.next_counter);
        self.next_counter += 1;
    }

    /// Instruments a `br_table`: each target gets a block that counts it and then branches to the
    /// real label. Values on the operand stack are not accessible inside those blocks, so if the
    /// labels take any, the caller emits the original `br_table` afterwards instead.
    fn switch(&mut self, code: &mut InstructionSink<'_>, switch: &Switch) {
        let count = switch.labels.len() as u32;
        code.global_set(self.scratch);
        for _ in 0..count + u32::from(switch.carries_values) {
            code.block(BlockType::Empty);
        }
        let (&default, cases) = switch.cases.split_last().expect("a table has a default");
        code.global_get(self.scratch);
        code.br_table(cases.iter().copied(), default);
        for (still_open, &label) in (0..count).rev().zip(&switch.labels) {
            self.count(code.end());
            code.br(still_open + if switch.carries_values { 0 } else { label });
        }
        if switch.carries_values {
            code.end().global_get(self.scratch);
        }
    }
}
