//! What the test of a real component needs: Rust's wasip2 target, and a Wasmtime with WASI.

use std::env;

use anyhow::Result;

use super::{provide_target, pypi};

const PYPI_WASMTIME: &str = "wasmtime==49.0.0";

pub fn provide() -> Result<()> {
    provide_target("wasm32-wasip2")?;
    let packages = pypi::install(PYPI_WASMTIME)?;
    // SAFETY: there is one thread so far; see the top of the parent module.
    #[expect(unsafe_code)]
    unsafe {
        env::set_var("PYTHONPATH", packages);
    }
    Ok(())
}
