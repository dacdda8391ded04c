//! Runs the user's command on one module after another, always at the same path.

use std::ffi::OsString;
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use inline_opt_core::Profile;
use tempfile::TempDir;

use super::{Built, GlueFiles, write_beside};
use crate::compiler::Counters;
use crate::profile::{self, add_profile, collect, outlive_interrupt};
use crate::stdin::Stdin;
use crate::{Console, Failure, Output, create_folder_of, fill_in, node, shown};

pub struct Stage<'a> {
    words: Vec<OsString>,
    /// Absolute, since the command may change its folder.
    path: PathBuf,
    plain: &'a Built,
    console: &'a Console,
    stdin: Stdin,
    scratch: TempDir,
}

impl<'a> Stage<'a> {
    pub fn new(
        command: &[OsString],
        path: &Path,
        plain: &'a Built,
        console: &'a Console,
    ) -> Result<Self, Failure> {
        create_folder_of(path)?;
        let prepare = || -> io::Result<Self> {
            let (path, scratch) = (path::absolute(path)?, tempfile::tempdir()?);
            Ok(Self {
                words: command.iter().map(|it| fill_in(it, &path)).collect(),
                stdin: Stdin::keep_in(scratch.path().join("stdin"))?,
                path,
                plain,
                console,
                scratch,
            })
        };
        prepare().map_err(|error| {
            Failure::Job(format!(
                "cannot run the command on {}: {error}",
                shown(path)
            ))
        })
    }

    /// Instruments the module, and returns its profile.
    pub fn record(&self, built: &Built) -> Result<Profile, Failure> {
        self.collect(
            &profile::instrument(&built.input)?,
            &built.glue,
            false,
            add_profile,
        )
    }

    /// Adds the counts of a counting build to its `counters`.
    pub fn count(&self, built: &Built, counters: &mut Counters) -> Result<(), Failure> {
        let mut has_run = false;
        self.collect(&built.input.wasm, &built.glue, true, |_, bytes| {
            has_run |= counters.add(bytes);
            Ok(())
        })?;
        let message = || format!("the command did not load {}", shown(&self.path));
        has_run.then_some(()).ok_or_else(|| Failure::Job(message()))
    }

    /// How long the command takes, and how it ends.
    pub fn time(&self, built: &Built, is_shown: bool) -> Result<(Duration, ExitStatus), Failure> {
        self.place(&built.input.wasm, &built.glue)?;
        let run = || {
            let mut command = node::unwatched_command(&self.words[0], self.scratch.path())?;
            command.args(&self.words[1..]);
            if !is_shown {
                command.stdout(Stdio::null()).stderr(Stdio::null());
            }
            let started = Instant::now();
            let status = outlive_interrupt(|| self.run(&mut command))?;
            Ok((started.elapsed(), status))
        };
        let program = self.words[0].display();
        run().map_err(|error: io::Error| Failure::Job(format!("cannot run `{program}`: {error}")))
    }

    pub fn place(&self, wasm: &[u8], glue: &GlueFiles) -> Result<(), Failure> {
        Output::new(&self.path)?.write(wasm)?;
        write_beside(&self.path, glue)
    }

    fn collect(
        &self,
        wasm: &[u8],
        glue: &GlueFiles,
        is_counting: bool,
        add: impl FnMut(&mut Profile, &[u8]) -> Result<(), Failure>,
    ) -> Result<Profile, Failure> {
        self.place(wasm, glue)?;
        let variable = is_counting.then_some(("INLINE_OPT_COUNTING", "1"));
        let run = |command: &mut Command| self.run(command.envs(variable));
        let recording = collect(&self.words[0], &self.words[1..], run, add);
        // The folder may be one that gets published, so no module that counts stays there.
        self.place(&self.plain.input.wasm, &self.plain.glue)?;
        let recording = recording?;
        recording.check_status("nothing was optimized")?;
        recording.warning().inspect(|it| self.console.warning(it));
        Ok(recording.profile)
    }

    fn run(&self, command: &mut Command) -> io::Result<ExitStatus> {
        self.stdin.run(command.env("INLINE_OPT_WASM", &self.path))
    }
}
