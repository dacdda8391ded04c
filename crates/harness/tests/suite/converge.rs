//! `converge` ends, is deterministic, and gives nothing worse than an earlier round's result.

use inline_opt_harness::Configuration;

use crate::optimize;
use crate::subject::Subject;

#[test]
fn it_ends_with_the_same_bytes_on_any_number_of_threads() {
    for seed in 200..206 {
        let mut subject = Subject::generated(seed);
        for head in ["size", "balanced", "speed", "speed forced; max-unroll = 2"] {
            let line = format!("{head}; converge = true");
            let settings = Configuration::parse(&line).unwrap().settings;
            let on_three = inline_opt_harness::optimize(&subject.wasm, &settings, 3).unwrap();
            let is_same = subject.optimize(&line).wasm == on_three.wasm;
            assert!(is_same, "seed {seed}, under `{line}`");
        }
    }
}

#[test]
fn under_size_no_count_of_rounds_gives_fewer_bytes() {
    const SIZE: &str = "size; names = 'strip'";
    let (mut gains, mut losses) = (0, Vec::new());
    for seed in 200..230 {
        let mut subject = Subject::generated(seed);
        let converged = subject.optimize(&format!("{SIZE}; converge = true"));
        for rounds in 1..=6 {
            let fixed = optimize(&subject.wasm, &format!("{SIZE}; rounds = {rounds}"));
            let (converged, fixed) = (converged.wasm.len(), fixed.wasm.len());
            gains += usize::from(converged < fixed);
            if converged > fixed {
                losses.push(format!(
                    "seed {seed}: {converged}, but {fixed} in {rounds} rounds"
                ));
            }
        }
    }
    assert!(losses.is_empty(), "{}", losses.join("\n"));
    assert!(gains > 0, "no module needs a second round");
}
