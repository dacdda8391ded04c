//! Gets an optimized module under `wasm-bindgen-test-runner`.
//!
//! That program runs wasm-bindgen itself, into a temporary folder, and then starts Node, Deno or a
//! browser's driver. An optimizer must come between the two, so we stand in for what it starts. It
//! kills a driver that takes ten seconds to listen. So it runs twice: once to yield the module, and
//! once to have that replaced.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use inline_opt_driver::{Failure, holds};
use serde::{Deserialize, Serialize};

use super::Errand;
use super::hook::{
    self, Called, Hook, JAVASCRIPT_ENGINES, WEB_DRIVER, cannot_prepare, variable_of,
};

const PROGRAM: &str = "wasm-bindgen-test-runner";
const MODULE: &str = "wasm-bindgen-test_bg.wasm";
/// In the order in which the runner prefers them. Each one's variable is its name in capitals.
const DRIVERS: [&str; 4] = [
    "geckodriver",
    "safaridriver",
    "chromedriver",
    "msedgedriver",
];

/// The errand of the stand-in for an engine or a driver.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Swap {
    /// The runner makes its folder in here.
    temporary: PathBuf,
    /// Where the first run leaves the module.
    original: PathBuf,
    /// Set in the second run.
    optimized: Option<PathBuf>,
    /// The browser's driver, with the variable that names it.
    driver: Option<(String, OsString)>,
}

/// The command that runs wasm-bindgen's tests, unless the `configured` runner is another program.
pub(super) fn runner(configured: &[OsString]) -> Option<Vec<OsString>> {
    let is_it = |word: &OsString| Path::new(word).file_stem() == Some(PROGRAM.as_ref());
    match configured {
        [] => Some(vec![PROGRAM.into()]),
        words => words.iter().any(is_it).then(|| words.to_vec()),
    }
}

/// `optimize` takes the module that wasm-bindgen has made, and returns the file to test instead.
pub(super) fn run(
    runner: impl Fn() -> Command,
    optimize: impl FnOnce(Vec<u8>) -> Result<PathBuf, Failure>,
) -> Result<(), Failure> {
    refuse_outside_browsers()?;
    let hook = Hook::new(&[&JAVASCRIPT_ENGINES[..], &[WEB_DRIVER]].concat())?;
    let mut swap = Swap {
        temporary: hook.path("temporary"),
        original: hook.path("original.wasm"),
        optimized: None,
        driver: driver(&runner()),
    };
    fs::create_dir(&swap.temporary).map_err(cannot_prepare)?;

    let mut first = swap.attach(&hook, runner())?;
    // It would start a driver again and again.
    first.env("WASM_BINDGEN_TEST_DRIVER_TIMEOUT", "1");
    first.env_remove("WASM_BINDGEN_KEEP_TEST_BUILD");
    let output = first.output().map_err(|error| {
        Failure::Job(format!(
            "cannot run {PROGRAM}: {error}; install it with `cargo install wasm-bindgen-cli`"
        ))
    })?;
    let Ok(original) = fs::read(&swap.original) else {
        // It has no tests to run, lists them, or has failed. That is all it has to say.
        io::copy(&mut &*output.stdout, &mut io::stdout()).ok();
        io::copy(&mut &*output.stderr, &mut io::stderr()).ok();
        return hook::conclude(&first, Ok(output.status));
    };
    let optimized = fs::canonicalize(optimize(original)?).map_err(cannot_prepare)?;
    swap.optimized = Some(optimized);
    let mut second = swap.attach(&hook, runner())?;
    let ended = second.status();
    hook::conclude(&second, ended)
}

/// With these the runner starts nothing, and the tests would run on the module as it was.
fn refuse_outside_browsers() -> Result<(), Failure> {
    let remotes = DRIVERS.map(|it| format!("{}_REMOTE", it.to_uppercase()));
    let mut names = remotes.iter().map(String::as_str).chain(["NO_HEADLESS"]);
    match names.find(|name| env::var_os(name).is_some()) {
        Some(name) => Err(Failure::WrongCall(format!(
            "with {name}, the optimized module can't reach the browser; unset it, or use `cargo test`"
        ))),
        None => Ok(()),
    }
}

/// The one that `runner` would choose.
fn driver(runner: &Command) -> Option<(String, OsString)> {
    let named = DRIVERS.iter().find_map(|name| {
        let variable = name.to_uppercase();
        variable_of(runner, &variable).map(|program| (variable, program))
    });
    named.or_else(|| {
        env::split_paths(&variable_of(runner, "PATH")?).find_map(|folder| {
            let path = |name| folder.join(format!("{name}{EXE_SUFFIX}"));
            let name = DRIVERS.into_iter().find(|&name| path(name).exists())?;
            Some((name.to_uppercase(), path(name).into()))
        })
    })
}

impl Swap {
    fn attach(&self, hook: &Hook, mut runner: Command) -> Result<Command, Failure> {
        let stand_in = hook.path(&format!("{WEB_DRIVER}{EXE_SUFFIX}"));
        let driver = (self.driver.clone()).map(|(variable, _)| (variable, stand_in.into()));
        let folders = ["TMPDIR", "TMP"].map(|it| (it.to_owned(), self.temporary.clone().into()));
        let variables = folders.into_iter().chain(driver).collect();
        hook.attach(&mut runner, variables, &Errand::Engine(self.clone()))?;
        Ok(runner)
    }

    /// In the callback. The runner starts a driver again if it fails, so this may run repeatedly.
    pub fn run(&self, called: &Called<'_>) -> Result<(), Failure> {
        let folders = fs::read_dir(&self.temporary).map_err(cannot_prepare)?;
        let mut modules = folders.flatten().map(|it| it.path().join(MODULE));
        let module = (modules.find(|it| it.is_file()))
            .ok_or_else(|| Failure::Job(format!("{PROGRAM} has not written {MODULE}")))?;
        let Some(optimized) = &self.optimized else {
            fs::rename(module, &self.original).map_err(cannot_prepare)?;
            return Err(Failure::Job("the first run ends here".to_owned()));
        };
        let [original, optimized] = [&self.original, optimized].map(fs::read);
        let optimized = optimized.map_err(cannot_prepare)?;
        if !holds(&module, &original.map_err(cannot_prepare)?) && !holds(&module, &optimized) {
            return Err(Failure::Job(format!(
                "{PROGRAM} made another module on its second run"
            )));
        }
        fs::write(module, optimized).map_err(cannot_prepare)?;
        let program = match &self.driver {
            Some((_, program)) if called.name == WEB_DRIVER => program,
            _ => called.name,
        };
        hook::hand_over(called.command(program).args(called.args))
    }
}
