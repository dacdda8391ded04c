//! Where a trained profile is kept when the settings name no file.

use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};

use crate::shortened;

/// The target that cargo and wasm-pack build for unless told otherwise.
pub const DEFAULT_TRIPLE: &str = "wasm32-unknown-unknown";

/// `pgo/[TRIPLE/]PROFILE/[examples/]NAME.profile`, beside the package's manifest. Each module of
/// each cargo profile has its own, since a profile fits only the build that it was trained on.
pub fn default_path(
    package: &Package,
    unit: &Target,
    triple: &str,
    cargo_profile: &str,
) -> PathBuf {
    let mut path = package.manifest_path.as_std_path().with_file_name("pgo");
    path.extend(
        Path::new(triple)
            .file_stem()
            .filter(|_| triple != DEFAULT_TRIPLE),
    );
    path.push(cargo_profile);
    path.extend(unit.is_example().then_some("examples"));
    path.push(format!("{}.profile", unit.name));
    shortened(&path).to_owned()
}
