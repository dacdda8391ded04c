//! Programs with a global that is used much as a stack pointer is, but marks the end of a list of
//! records in the heap. The records below it are live.

use fastrand::Rng;

use super::module::{FP, H, HEAP, Module, NULL, P, X, call, gather, int, plus};
use crate::fuzz::frames::optional;
use crate::oracle::Call;

const END: u32 = HEAP + 3072;
/// Holds the address of the list's start.
const START_CELL: u32 = HEAP;
const LIST_BYTES: u32 = 256;

pub(in crate::fuzz) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    let about = module.pick(&["no", "a named", "an unnamed"]);
    module.has_names = about == "a named";
    let has_stack = about != "no";
    let mut steps = Vec::new();
    if has_stack {
        // First, since the oracle takes the first global that it sees lowered for the stack pointer.
        let code = format!("(i32.store {FP} {X}) (call $read {FP} (i32.const 4))");
        steps.push(module.function(16, &code));
    } else {
        module.globals.clear();
    }
    let export = module.pick(&["", "(export \"end\")"]);
    let global = format!("(global $end {export} (mut i32) {})", int(END));
    let position = module.rng.usize(..=module.globals.len());
    module.globals.insert(position, global);

    // Code that hands records on by address is just like code with frames. Only the data, or the
    // real stack pointer, then tells that this is no stack.
    let has_data = module.chance(40);
    if has_data {
        let records = "r".repeat(LIST_BYTES as usize);
        let data = format!("(data {} \"{records}\")", int(END - LIST_BYTES));
        module.items.push(data);
    }
    let passes_addresses = (has_data || has_stack) && module.rng.bool();

    let record = module.pick(&[16, 32]);
    for index in 0..module.rng.u8(2..=5) {
        let callee = module.rng.choice(&steps).cloned();
        let step = operation(&mut module, record, passes_addresses, callee);
        if module.chance(40) {
            module.export(&format!("step{index}"), &step);
        }
        steps.push(step);
    }
    let reader = module.rng.u8(..3);
    for _ in 0..module.rng.u8(1..=2) {
        let mut code = format!(
            "(i32.store {} {})\n",
            int(START_CELL),
            int(END - LIST_BYTES)
        );
        for _ in 0..module.rng.u8(1..=4) {
            let step = module.pick(&steps);
            code += &optional(&module.call(&step, &format!("(i32.add {X} {H})"), NULL));
            code += &optional(&read_list(&mut module, record, reader));
        }
        let frame = if has_stack { module.pick(&[0, 16]) } else { 0 };
        let entry = module.function_round(frame, &code);
        module.enter(&entry);
    }
    module.finish(&format!(
        "A global looks like a stack pointer, beside {about} real one."
    ))
}

/// A function that looks as if it had a frame of `record` bytes.
fn operation(
    module: &mut Module<'_>,
    record: u32,
    passes_addresses: bool,
    callee: Option<String>,
) -> String {
    let last = format!("(i32.sub (global.get $end) {})", int(record));
    let mut field = || plus("(local.get $at)", module.rng.u32(..2) * 4);
    let mut write = format!("(i32.store {} {X})", field());
    let read = gather(&format!("(i32.load {})", field()));
    if passes_addresses {
        let helper = module.function(0, &gather(&format!("(i32.load {P})")));
        write = module.call(&helper, X, "(local.get $at)") + &write;
    }
    let code = match module.rng.u8(..6) {
        0 | 1 => format!("(local.set $at {last}) {write}"),
        2 => format!("(local.set $at {last}) {read} {write}"),
        // Pushes a record and pops it, each in a function of its own, as an interpreter does.
        3 if module.chance(30) => {
            let pushed = plus("(global.get $end)", record);
            let push =
                format!("(local.set $at (global.get $end)) {write} (global.set $end {pushed})");
            let pop = format!("(global.set $end (local.tee $at {last})) {read}");
            let [push, pop] = [push, pop].map(|code| module.function(0, &code));
            call(&push, X, NULL) + &call(&pop, X, NULL)
        }
        // Takes the last record off the list for a while.
        _ => format!(
            "(global.set $end (local.tee $at {last})) {write}\n{}\n(global.set $end {})",
            callee.map_or(read, |callee| module.call(&callee, X, NULL)),
            plus("(local.get $at)", record)
        ),
    };
    module.function(0, &code)
}

/// Reads the last records, without the global: at a fixed address, from the list's start, or by the host.
fn read_list(module: &mut Module<'_>, record: u32, reader: u8) -> String {
    let back = record * module.rng.u32(1..=2) - module.rng.u32(..2) * 4;
    match reader {
        0 => gather(&format!("(i32.load {})", int(END - back))),
        1 => gather(&format!(
            "(i32.load offset={} (i32.load {}))",
            LIST_BYTES - back,
            int(START_CELL)
        )),
        _ => format!("(call $read {} {})", int(END - 2 * record), int(2 * record)),
    }
}
