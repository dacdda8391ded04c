//! Builds the package and the playground once, and runs `integrations/web/tests` on them.

use std::fs;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::build::{self, CHECKED_IN_VIEWER, Package};
use crate::cargo;
use crate::corpus::Corpus;

/// Needs [`super::provide_tools`], wabt and the browsers.
pub fn run(corpus: Option<&Corpus>) -> Result<()> {
    let dir = cargo::target_path("web")?;
    let fresh = dir.join("viewer.html");
    fs::create_dir_all(&dir)?;
    build::build_viewer(&fresh)?;
    let checked_in = fs::read_to_string(cargo::workspace_root().join(CHECKED_IN_VIEWER))?;
    ensure!(
        fs::read_to_string(fresh)?.lines().eq(checked_in.lines()),
        "{CHECKED_IN_VIEWER} is out of date: run `cargo xtask web viewer`"
    );

    let package = Package::build(&dir.join("package"))?;
    package.build_playground(&dir.join("playground"))?;
    let published = corpus.iter().flat_map(|corpus| &corpus.modules);
    let setup = serde_json::json!({
        "native": cargo::dev_binary("inline-opt")?,
        "tarball": package.pack(&dir)?,
        "package": package.dir,
        "playground": dir.join("playground"),
        "corpus": published.map(|module| &module.wasm).collect::<Vec<_>>(),
    });
    let sh = build::sources()?;
    let tests = "tests/*.test.ts";
    cmd!(sh, "node --test --test-reporter=spec {tests}")
        .env("INLINE_OPT_WEB_TESTS", setup.to_string())
        .run()?;
    Ok(())
}
