//! The one settings format of inline-opt: parse, check, merge. It reads no files.
//!
//! ```
//! use inline_opt_config::{Config, Names, Preset};
//!
//! let mut config = Config::default();
//! config.add_file("inline.toml", "[profile.release]\npreset = 'size'")?;
//! config.set("names=strip")?;
//! let settings = config.settings(Some("release"));
//! assert_eq!((settings.preset, settings.names), (Preset::Size, Names::Strip));
//! # Ok::<(), inline_opt_config::Error>(())
//! ```

mod config;
mod demands;
mod entry;
mod error;
mod features;
mod glob;
mod hosts;
mod include;
mod keys;
mod manifest;
mod misplaced;
mod presets;
mod profiles;
mod rule;
mod settings;
mod source;
mod suggest;
mod write;

pub use config::Config;
pub use error::{Error, MAX_FILE_BYTES};
pub use features::FEATURES;
pub use glob::{Glob, InvalidGlob};
pub use hosts::{HOSTS, Host, Limit};
pub use include::{IncludeReader, Included};
pub use profiles::Profiles;
pub use settings::{
    ColdOptLevel, DebugInfo, Goal, HintConflict, Inline, Names, Panics, PerRound, Preset, Rule,
    Settings, ShadowStack, UnusedImports,
};
