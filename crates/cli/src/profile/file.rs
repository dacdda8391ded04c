//! Profiles as files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use inline_opt_core::{Profile, Settings};

use crate::Failure;

/// Reads the profile that the settings name into them, unless they have one.
pub fn supply(settings: &mut Settings) -> Result<(), Failure> {
    if let (Some(path), None) = (&settings.pgo, &settings.pgo_bytes) {
        let bytes = read_bytes(path).map_err(|error| {
            let path = path.display();
            Failure::WrongCall(format!("cannot read the profile {path}: {error}"))
        })?;
        settings.pgo_bytes = Some(bytes.into());
    }
    Ok(())
}

/// Stops just past the limit, which is enough for the core to refuse it.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(Profile::MAX_BYTES as u64 + 1);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
