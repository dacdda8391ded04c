//! Code annotations and names. However damaged they are, the module is still optimized.
//!
//! An input is a list of sections: a byte for the kind, a byte for the length, and the contents.

#![no_main]

use inline_opt_fuzz::{SUBJECT, optimize, preset};
use wasm_encoder::{CustomSection, Section};

const SECTIONS: [&str; 6] = [
    "metadata.code.branch_hint",
    "metadata.code.instr_freq",
    "metadata.code.call_targets",
    "metadata.code.compilation_priority",
    "binaryen.inline",
    "name",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Before the subject's own sections, since only the first `name` section is read.
    let (header, rest) = SUBJECT.split_at(8);
    let mut wasm = header.to_vec();
    let mut unread = input;
    while let [kind, length, tail @ ..] = unread {
        let data;
        (data, unread) = tail.split_at(tail.len().min(usize::from(*length)));
        let section = CustomSection {
            name: SECTIONS[usize::from(*kind) % SECTIONS.len()].into(),
            data: data.into(),
        };
        section.append_to(&mut wasm);
    }
    wasm.extend(rest);
    optimize(&wasm, &preset(input.len())).expect("a custom section makes no module invalid");
});
