//! The tools of the whole test suite.

use std::ffi::OsString;
use std::{env, fs};

use anyhow::Result;

use super::system::{self, BROWSERS, GIT, PIP, PS};
use super::{conda, llvm, web};
use crate::cargo;

/// Fails if the machine lacks something that xtask can't install, and names one command that
/// installs all of it.
pub fn check_system() -> Result<()> {
    // Without a client this installs nothing, and succeeds if the programs are there already.
    let needs_conda = conda::client().is_none() && provide_from_conda().is_err();
    system::require(&[&BROWSERS[..], &[GIT, PIP, PS]].concat(), needs_conda)
}

pub fn provide() -> Result<()> {
    super::provide_wasm_target()?;
    super::provide_target("wasm32-wasip1")?;
    web::provide_wasm_bindgen()?;
    provide_from_conda()?;
    super::wasi::provide()?;
    super::provide_z3()
}

fn provide_from_conda() -> Result<()> {
    super::provide_node()?;
    super::provide_wabt()?;
    web::provide_geckodriver()?;
    web::provide_wasm_pack()?;
    web::provide_binaryen()?;
    web::provide_trunk()?;
    super::provide_earlier_rust()?;
    llvm::provide_llvm()
}

/// A `PATH` on which the tools fail, so that a test which needs one and does not say so fails on
/// every machine.
pub fn path_without_tools() -> Result<OsString> {
    const TOOLS: &str = "node python3 wast2json z3 wasm-ld wasm-bindgen wasm-pack trunk chromium";
    const SCRIPT: &str = r#"#!/bin/sh
echo "a test ran ${0##*/}: mark it #[ignore = \"needs ...\"], as docs/testing.md says" >&2
exit 127
"#;
    let dir = cargo::target_path("tools/absent")?;
    fs::create_dir_all(&dir)?;
    for tool in TOOLS.split(' ') {
        fs::write(dir.join(tool), SCRIPT)?;
        #[cfg(unix)]
        fs::set_permissions(
            dir.join(tool),
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )?;
    }
    let old = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(
        [dir].into_iter().chain(env::split_paths(&old)),
    )?)
}
