//! Source maps. However damaged one is, the module is still optimized, and a map that comes out can be read again.

#![no_main]

use std::sync::LazyLock;

use inline_opt_fuzz::{SUBJECT, optimize_mapped, preset};
use wasm_encoder::{CustomSection, Encode, Section};

static LINKED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (mut wasm, mut url) = (SUBJECT.clone(), Vec::new());
    "subject.wasm.map".encode(&mut url);
    let section = CustomSection {
        name: "sourceMappingURL".into(),
        data: url.into(),
    };
    section.append_to(&mut wasm);
    wasm
});

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let settings = preset(json.len());
    let once = optimize_mapped(&LINKED, &settings, Some(json)).expect("the module is valid");
    if let Some(map) = &once.source_map {
        let twice = optimize_mapped(&once.wasm, &settings, Some(map.as_bytes()));
        assert!(twice.expect("an output is valid").source_map.is_some());
    }
});
