//! Decides, from the settings and the `producers` section, whether the shadow-stack assumptions may
//! be made.
//!
//! They fail for a conservative garbage collector that scans the stack. No analysis can detect
//! every such collector, so `auto` trusts only modules from rustc, which has none.

use inline_opt_config::{Preset, Settings, ShadowStack};

use crate::StackAssumptions;
use crate::module::Producer;

/// Tools that rewrite or wrap a module, and bring in no compiled code. Any other may be a compiler.
const POST_PROCESSORS: [&str; 9] = [
    "cargo-component",
    "walrus",
    "wasm-bindgen",
    "wasm-metadata",
    "wasm-opt",
    "wasm-snip",
    "wasm-tools",
    "wit-bindgen-rust",
    "wit-component",
];

pub fn weigh(settings: &Settings, producers: &[Producer<'_>]) -> StackAssumptions {
    if settings.shadow_stack == ShadowStack::Assume {
        StackAssumptions::Vouched
    } else if settings.preset == Preset::Size {
        StackAssumptions::SizePreset
    } else if let Some(other) = producers.iter().find(|it| !goes_with_rust(it)) {
        StackAssumptions::OtherProducer(other.name.to_owned())
    } else if producers.iter().any(|it| it.name == "rustc") {
        StackAssumptions::Rustc
    } else if settings.built_from_rust {
        StackAssumptions::OwnBuild
    } else {
        StackAssumptions::NoEvidence
    }
}

fn goes_with_rust(producer: &Producer<'_>) -> bool {
    match (producer.field, producer.name) {
        ("language", "Rust") | ("processed-by", "rustc") => true,
        ("processed-by", name) => POST_PROCESSORS.contains(&name),
        _ => false,
    }
}
