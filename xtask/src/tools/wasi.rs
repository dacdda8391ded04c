//! What the test of a real component needs: Rust's wasip2 target, and a Wasmtime with WASI.

use std::env;

use anyhow::{Context, Result};
use xshell::cmd;

use super::{install_once, provide_target};

const PYPI_WASMTIME: &str = "wasmtime==49.0.0";

pub fn provide() -> Result<()> {
    provide_target("wasm32-wasip2")?;
    let packages = install_once(&format!("pip-{PYPI_WASMTIME}"), |sh, dir| {
        let pip = cmd!(
            sh,
            "python3 -m pip install --quiet --target {dir} {PYPI_WASMTIME}"
        );
        pip.run().context("the tests need Python 3, with pip")
    })?;
    // SAFETY: there is one thread so far; see the top of the parent module.
    #[expect(unsafe_code)]
    unsafe {
        env::set_var("PYTHONPATH", packages);
    }
    Ok(())
}
