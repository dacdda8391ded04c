//! Has what we ship do its main job, on a small crate in a folder outside the checkout.

use std::path::Path;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use super::{PROGRAMS, VERSION};
use crate::cargo::WASM_TARGET;
use crate::checksum::checksums;

const MANIFEST: &str = "[package]\nname = 'app'\nedition = '2024'
[lib]\ncrate-type = ['cdylib']
[workspace]
[package.metadata.inline]\nalways = ['app::mix']\nnames = 'strip'
";

/// Only the optimizer can inline `mix`.
const LIBRARY: &str = r#"
#[inline(never)]
fn mix(x: u32) -> u32 { x.wrapping_mul(0x9e37_79b9).rotate_left(5) }
#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 { mix(seed) ^ mix(seed >> 8) }
"#;

const ORIGINAL: &str = "original.wasm";

/// Tries the programs in the folder `bin`.
pub fn programs(bin: &Path) -> Result<()> {
    let app = App::build()?;
    let sh = &app.sh;
    for name in PROGRAMS {
        let program = bin.join(name);
        let version = cmd!(sh, "{program} --version").read()?;
        ensure!(
            version == format!("{name} {VERSION}"),
            "{} calls itself {version}",
            program.display()
        );
    }
    let [inline_opt, cargo_inline_opt, wasm_pack_inline] = PROGRAMS.map(|name| bin.join(name));
    cmd!(
        sh,
        "{inline_opt} {ORIGINAL} -o cli.wasm --config Cargo.toml"
    )
    .run()?;
    cmd!(sh, "{cargo_inline_opt} inline-opt --release --out-dir out").run()?;
    sh.copy_file(ORIGINAL, sh.create_dir("pkg")?.join("app_bg.wasm"))?;
    cmd!(sh, "{wasm_pack_inline} pkg").run()?;
    app.check(&["cli.wasm", "out/app.wasm", "pkg/app_bg.wasm"])
}

pub fn npm_tarball(tarball: &Path) -> Result<()> {
    let app = App::build()?;
    let sh = &app.sh;
    sh.write_file("package.json", "{}")?;
    cmd!(sh, "npm install --offline --no-audit --silent {tarball}").run()?;
    cmd!(sh, "npx --offline inline-opt {ORIGINAL}")
        .args(["-o", "npm.wasm", "--config", "Cargo.toml"])
        .run()?;
    app.check(&["npm.wasm"])
}

struct App {
    sh: Shell,
    folder: TempDir,
}

impl App {
    fn build() -> Result<Self> {
        let (sh, folder) = (Shell::new()?, tempfile::tempdir()?);
        sh.change_dir(folder.path());
        sh.set_var("CARGO_TARGET_DIR", folder.path().join("target"));
        sh.write_file("Cargo.toml", MANIFEST)?;
        sh.write_file("src/lib.rs", LIBRARY)?;
        cmd!(sh, "cargo build --quiet --release --target {WASM_TARGET}").run()?;
        sh.copy_file(format!("target/{WASM_TARGET}/release/app.wasm"), ORIGINAL)?;
        Ok(Self { sh, folder })
    }

    fn check(&self, outputs: &[&str]) -> Result<()> {
        let run = |name: &str| checksums(&self.folder.path().join(name));
        let original = self.sh.read_binary_file(ORIGINAL)?;
        let first = self.sh.read_binary_file(outputs[0])?;
        ensure!(first.len() < original.len(), "{} is no smaller", outputs[0]);
        for name in outputs {
            ensure!(
                self.sh.read_binary_file(name)? == first,
                "{name} differs from {}",
                outputs[0]
            );
            ensure!(run(name)? == run(ORIGINAL)?, "{name} gives other results");
        }
        Ok(())
    }
}
