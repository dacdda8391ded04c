//! Debug info that is damaged costs a warning at most, and never the module.

use super::builds::{BUILDS, CONFIGURATIONS};
use super::{code, custom_sections, has_dwarf};
use crate::optimize;

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn damaged_dwarf_is_kept_or_dropped_with_a_warning() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut dropped = 0;
    for build in BUILDS.iter().filter(|it| it.name.starts_with("clang")) {
        let sections = custom_sections(&build.wasm).filter(|it| it.name().starts_with(".debug_"));
        let offsets: Vec<usize> =
            (sections.flat_map(|it| it.data_offset()..it.range().end)).collect();
        for _ in 0..400 {
            let mut wasm = build.wasm.clone();
            for _ in 0..rng.u8(1..4) {
                wasm[offsets[rng.usize(..offsets.len())]] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            }
            let output = optimize(&wasm, CONFIGURATIONS[1]);
            assert!(code(&output.wasm) == code(&build.outputs[1].wasm));
            let warns = output
                .report
                .warnings
                .iter()
                .any(|it| it.contains("dropped the DWARF"));
            assert_ne!(has_dwarf(&output.wasm), warns);
            dropped += usize::from(warns);
        }
    }
    assert!(dropped > 100, "only {dropped} were unreadable");
}
