//! Looks at the file that an output would replace.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use inline_opt_core::{Profile, ProfileError};

use super::{Role, resolve};
use crate::input::has_text_extension;
use crate::output::is_stdout;
use crate::{Failure, shown};

/// Enough to get past the comments that open a text module.
const HEAD_BYTES: u64 = 1 << 20;

enum Contents {
    BinaryModule,
    TextModule,
    Profile,
    Other,
}

/// Refuses to overwrite a module or a profile with another kind of file, or another kind of file
/// with a profile.
pub(crate) fn check_replaceable(role: Role, path: &Path) -> Result<(), Failure> {
    let place = resolve(path);
    let Some(contents) = Contents::of(&place).filter(|_| !is_stdout(path)) else {
        return Ok(());
    };
    let is_named = |extension: &str| place.extension().is_some_and(|it| it == extension);
    let writes_module = matches!(role, Role::Output | Role::DebugFile | Role::Instrumented);
    let writes_profile = role == Role::OutputProfile;
    let what = match contents {
        Contents::BinaryModule if !writes_module => "a WebAssembly module",
        Contents::TextModule if !(writes_module && is_named("wasm")) => "a module's text",
        Contents::Profile if !writes_profile => "a profile",
        // A file named `*.profile` is taken for a profile whose header is damaged.
        Contents::Other if writes_profile && !is_named("profile") => "not a profile",
        _ => return Ok(()),
    };
    Err(Failure::WrongCall(format!(
        "{role} would replace {}, which is {what}; choose another file, or delete that one first",
        shown(path)
    )))
}

impl Contents {
    /// `None` if the file is missing, empty or not a regular file.
    fn of(path: &Path) -> Option<Self> {
        path.metadata()
            .ok()
            .filter(|it| it.is_file() && it.len() > 0)?;
        let mut head = Vec::new();
        let read = File::open(path).and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head));
        if wat::Detect::from_bytes(&head[..head.len().min(8)]) == wat::Detect::WasmBinary {
            return Some(Self::BinaryModule);
        }
        // The head may end within a character.
        let text = String::from_utf8_lossy(&head);
        let detected = wat::Detect::from_bytes(text.trim_start_matches('\u{feff}'));
        // `wat` detects any text that starts with a parenthesis, which a report may do too.
        let is_text = detected == wat::Detect::WasmText
            && ["(module", "(component", "(func"]
                .iter()
                .any(|it| text.contains(it));
        Some(if is_text || has_text_extension(path) {
            Self::TextModule
        } else if read.is_ok() && starts_profile(&head) {
            Self::Profile
        } else {
            Self::Other
        })
    }
}

/// Whether a profile, whole or damaged, can start with these bytes.
pub(crate) fn starts_profile(head: &[u8]) -> bool {
    let first_word = &head[..head.len().min(8)];
    !matches!(
        Profile::from_bytes(first_word),
        Err(ProfileError::NotAProfile)
    )
}
