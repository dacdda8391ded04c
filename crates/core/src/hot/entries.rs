//! Function entry counts, from a profile or from an estimate.

use crate::ir::{Body, table};
use crate::program::{CallGraph, Entries, Function, Program};

/// Without a profile, the cap on a function's estimated entries per call from the host.
const MAX_ESTIMATE: f64 = 1e6;
/// A profile's counts are scaled so that the whole run has this many operations for each byte of code.
/// With the default costs, 1% of the time is then worth about 12% of the code.
const OPERATIONS_PER_BYTE: f64 = 4.0;
/// The same where the profile has steered the compiler. That has bought all the speed that is cheap,
/// and what is left must be as good a buy as what it turned down.
const STEERED_OPERATIONS_PER_BYTE: f64 = 0.75;

/// How many instructions a function runs in all.
pub fn operations(function: &Function) -> f64 {
    let blocks = function.body.blocks.values();
    let each = blocks.map(|it| f64::from(it.runs) * it.insts.len() as f64);
    function.entries.now * each.sum::<f64>()
}

/// Makes the recorded counts independent of how long the run was.
pub fn scale_entries(program: &mut Program, code_bytes: usize, is_steered: bool) {
    let per_byte = if is_steered {
        STEERED_OPERATIONS_PER_BYTE
    } else {
        OPERATIONS_PER_BYTE
    };
    let each = program.defined().map(|(_, it)| operations(it));
    let scale = per_byte * code_bytes as f64 / each.sum::<f64>().max(1.0);
    program.hot_count *= scale;
    for function in program.funcs.values_mut().flatten() {
        if let Some(count) = function.entries.recorded {
            function.entries = Entries::recorded(count * scale);
        }
    }
}

/// Works out each function's entries from the calls that remain, callers first.
pub fn count_entries(program: &mut Program, graph: &CallGraph) {
    let mut incoming = table(program.funcs.len(), 0.0);
    // Calls that close a cycle are seen too late below, so use the caller's previous count, if it
    // is from a profile.
    for (caller, function) in program
        .defined()
        .filter(|(_, it)| it.entries.recorded.is_some())
    {
        for (block, _, callee) in function.body.direct_calls() {
            if graph.closes_cycle(caller, callee) {
                incoming[callee] += function.entries.now * f64::from(function.body[block].runs);
            }
        }
    }
    let from_outside = if program.is_profiled { 0.0 } else { 1.0 };
    for &func in graph.layers().iter().rev().flatten() {
        let function = &mut program[func];
        let now = match (function.entries.recorded, function.is_pinned) {
            (Some(recorded), true) => recorded,
            (Some(recorded), false) => recorded.min(incoming[func]),
            (None, true) => MAX_ESTIMATE.min(incoming[func] + from_outside),
            (None, false) => MAX_ESTIMATE.min(incoming[func]),
        };
        function.entries.now = now;
        for (block, _, callee) in function.body.direct_calls() {
            incoming[callee] += now * f64::from(function.body[block].runs);
        }
    }
}

/// Merges the entry count and block frequencies of `other` into `body`, which replaces it.
pub fn absorb((body, own): (&mut Body, &mut Entries), (other, added): (&Body, Entries)) {
    let Some(second) = added.recorded else {
        return;
    };
    let total = own.recorded.unwrap_or(0.0) + second;
    *own = Entries::recorded(total);
    if second == 0.0 {
        return;
    }
    let share = (second / total) as f32;
    body.hot_runs = other.hot_runs * share;
    if body.blocks.len() == other.blocks.len() {
        for (data, twin) in body.blocks.values_mut().zip(other.blocks.values()) {
            data.runs += (twin.runs - data.runs) * share;
        }
    }
}
