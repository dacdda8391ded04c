//! The one settings format of inline-opt.

mod presets;
mod settings;

pub use settings::{HintConflict, Inline, Names, PerRound, Preset, Rule, Settings, UnusedImports};
