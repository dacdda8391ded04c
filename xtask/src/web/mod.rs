//! `cargo xtask playground` and `cargo xtask web`: the npm package, the playground and the viewer.

mod build;
mod library;
mod test;

use std::path::PathBuf;

use anyhow::Result;

pub use self::build::Package;
pub use self::test::run as test;
use crate::corpus::Corpus;
use crate::{cargo, tools};

#[derive(clap::Args)]
pub struct PlaygroundArgs {
    /// The port to serve it on; 0 takes a free one
    #[arg(long, default_value = "8000")]
    port: u16,
}

#[derive(clap::Subcommand)]
pub enum Task {
    /// Build the npm package, its tarball and the playground under target/web
    Build,
    /// Build the checked-in viewer of `--report x.html` again
    Viewer,
    /// Test the npm package, the playground and the HTML report
    Test {
        /// Also check a corpus of published modules, laid out as docs/benchmarks.md says
        #[arg(long, value_name = "DIR")]
        corpus: Option<PathBuf>,
    },
}

/// What building the package needs. Like the rest of `tools`, call it before any thread starts.
pub fn provide_tools() -> Result<()> {
    tools::provide_wasm_target()?;
    tools::provide_node()?;
    tools::provide_wasm_bindgen()
}

pub fn playground(args: &PlaygroundArgs) -> Result<()> {
    provide_tools()?;
    let site = cargo::target_path("web/playground")?;
    Package::build(&cargo::target_path("web/package")?)?.build_playground(&site)?;
    let serve = [site.as_os_str().to_owned(), args.port.to_string().into()];
    build::run_script("serve.ts", serve)
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Build => {
            provide_tools()?;
            let dir = cargo::target_path("web")?;
            let package = Package::build(&dir.join("package"))?;
            package.build_playground(&dir.join("playground"))?;
            println!("{}", package.pack(&dir)?.display());
            println!("{}", dir.join("playground").display());
            Ok(())
        }
        Task::Viewer => {
            tools::provide_node()?;
            build::build_viewer(&cargo::workspace_root().join(build::CHECKED_IN_VIEWER))
        }
        Task::Test { corpus } => {
            provide_tools()?;
            tools::provide_wabt()?;
            tools::provide_browsers()?;
            test(corpus.as_deref().map(Corpus::install).transpose()?.as_ref())
        }
    }
}
