//! Programs in which inlined frames could add up: along a path, or on each level of a recursion.

use fastrand::Rng;

use super::module::{Module, NULL, X, call, gather, int, plus, repeat};
use crate::fuzz::frames::optional;
use crate::oracle::Call;

/// Round the 1,024 bytes by which a path may grow, and far to either side.
const FRAMES: [u32; 12] = [0, 0, 16, 16, 48, 256, 512, 752, 1008, 1040, 2048, 6000];

/// A function, and the most calls that one call of it makes.
type Worker = (String, u32);

/// Large frames that are never live together, as siblings and at different depths.
pub(in crate::fuzz) fn nesting(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    let mut workers = Vec::new();
    // Each link of a chain has a frame beside the path, which the next link must not lie below.
    let mut top = worker(&mut module, &mut workers, 0);
    for _ in 0..module.rng.u8(1..=6) {
        let depth = module.rng.u8(..3);
        let beside = worker(&mut module, &mut workers, depth);
        let mut callees = [top.0, beside.0];
        module.rng.shuffle(&mut callees);
        let code = call_each(&mut module, &callees);
        let frame = module.pick(&FRAMES[..6]);
        top = (module.function_round(frame, &code), top.1 + beside.1);
        if module.chance(25) {
            module.enter(&top.0);
        }
    }
    module.enter(&top.0);
    module.finish("Frames that are never live together.")
}

/// A ring of functions with small frames, which call others with large ones on the way.
pub(in crate::fuzz) fn recursion(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    let mut workers = Vec::new();
    let first = module.new_name();
    let less = format!("(i32.sub {X} (i32.const 1))");
    let (route, mut onward) = match module.rng.u8(..3) {
        0 => ("by direct calls", call(&first, &less, NULL)),
        1 => (
            "through a table",
            module.call_through_table(&first, &less, NULL),
        ),
        _ => {
            let callback = module.wrap(&first, 1);
            module.set_callback(&callback);
            let import = module.pick(&["$call_back", "$attempt"]);
            let import = module.wrap(import, 1);
            ("through the host", call(&import, &less, NULL))
        }
    };
    let mut work = |module: &mut Module<'_>, percent| match module.chance(percent) {
        true => {
            let depth = module.rng.u8(..2);
            let (callee, _) = worker(module, &mut workers, depth);
            optional(&call_each(module, &[callee]))
        }
        false => String::new(),
    };
    for _ in 0..module.rng.u8(..3) {
        let code = work(&mut module, 40) + &onward + &work(&mut module, 30);
        let frame = module.pick(&FRAMES[..5]);
        onward = call(&module.function_round(frame, &code), X, NULL);
    }
    let code = format!(
        "{}(if {X} (then {onward}) (else {})){}",
        work(&mut module, 50),
        work(&mut module, 70),
        work(&mut module, 30),
    );
    let frame = module.pick(&FRAMES[..5]);
    let (write, read) = module.use_frame(frame);
    module.define(&first, frame, &(write + &code + &read));

    // Deep enough that 16 more bytes on each level come to more than 1,024.
    let levels = plus(&format!("(i32.and {X} {})", int(15)), 70);
    let entry = module.function_round(16, &call(&first, &levels, NULL));
    module.enter(&entry);
    module.finish(&format!("Recursion {route}."))
}

/// A function with callees `depth` deep. Some are earlier ones, so not every call is the only one.
fn worker(module: &mut Module<'_>, earlier: &mut Vec<Worker>, depth: u8) -> Worker {
    const MOST_CALLS: u32 = 12;
    let again = module.rng.choice(earlier.iter()).cloned();
    if let Some(again) = again.filter(|it| it.1 <= MOST_CALLS && module.chance(20)) {
        return again;
    }
    let count = if depth == 0 { 0 } else { module.rng.u8(1..=2) };
    let (callees, calls): (Vec<_>, Vec<_>) = (0..count)
        .map(|_| {
            let depth = module.rng.u8(..depth);
            worker(module, earlier, depth)
        })
        .unzip();
    let mut code = call_each(module, &callees);
    if module.chance(30) {
        code += &optional(&format!("(call $log {X})"));
    }
    let frame = module.pick(&FRAMES);
    let name = module.function_round(frame, &code);
    earlier.push((name, 1 + 2 * calls.iter().sum::<u32>()));
    earlier[earlier.len() - 1].clone()
}

/// In turn, as alternatives, or in a loop.
fn call_each(module: &mut Module<'_>, callees: &[String]) -> String {
    let calls = callees.iter().map(|callee| module.call(callee, X, NULL));
    let calls: Vec<_> = calls.map(|call| optional(&call)).collect();
    match (module.rng.u8(..6), &calls[..]) {
        (_, []) => gather(X),
        (0, [first, rest @ ..]) => format!(
            "(if {} (then {first}) (else {}))",
            module.condition(),
            rest.concat()
        ),
        (1, _) if callees.len() == 1 => repeat(2, 1, &calls.concat()),
        _ => calls.concat(),
    }
}
