//! Gives each run of a command the same standard input: ours, unless that is a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

const MAX_BYTES: u64 = 256 << 20;
/// Input that ends within this time is given as a file, whose reads are never short. Other input is
/// streamed through a pipe, since it may never end.
const SOON: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(2);

pub struct Stdin {
    copy: PathBuf,
    /// Set when copying has ended, to the number of bytes.
    copied: Arc<OnceLock<u64>>,
    is_file: bool,
}

/// Keeps feeding one run's input until it is dropped.
pub struct Feeding(Arc<OnceLock<u64>>, #[expect(dead_code)] Arc<()>);

impl Stdin {
    pub fn keep_in(copy: PathBuf) -> io::Result<Self> {
        let mut file = File::create(&copy)?;
        let copied = Arc::new(OnceLock::new());
        let result = Arc::clone(&copied);
        thread::Builder::new().spawn(move || {
            let limit = if io::stdin().is_terminal() {
                0
            } else {
                MAX_BYTES + 1
            };
            // An input that can't be read ends there, as it would for the command.
            let bytes = io::copy(&mut io::stdin().take(limit), &mut file);
            result.set(bytes.unwrap_or(0))
        })?;
        let started = Instant::now();
        while copied.get().is_none() && started.elapsed() < SOON {
            thread::sleep(POLL);
        }
        Ok(Self {
            is_file: copied.get().is_some(),
            copy,
            copied,
        })
    }

    /// Runs `command` to its end. If our input is a terminal, the command reads that.
    pub fn run(&self, command: &mut Command) -> io::Result<ExitStatus> {
        if !io::stdin().is_terminal() {
            command.stdin(self.source()?);
        }
        let mut child = command.spawn()?;
        let feeding = self.feed(child.stdin.take());
        let status = child.wait()?;
        feeding.finish().map(|()| status)
    }

    pub fn source(&self) -> io::Result<Stdio> {
        match self.is_file {
            true => File::open(&self.copy).map(Stdio::from),
            false => Ok(Stdio::piped()),
        }
    }

    /// `pipe` is what the command got for [`Self::source`], if that was a pipe.
    pub fn feed(&self, pipe: Option<ChildStdin>) -> Feeding {
        let run = Arc::new(());
        if let Some(mut pipe) = pipe {
            let (copy, copied) = (self.copy.clone(), Arc::clone(&self.copied));
            let run = Arc::downgrade(&run);
            // This fails if the command ends without reading it all, which it may.
            thread::spawn(move || -> io::Result<()> {
                let mut copy = File::open(copy)?;
                loop {
                    let is_last = copied.get().is_some() || Weak::upgrade(&run).is_none();
                    io::copy(&mut copy, &mut pipe)?;
                    if is_last {
                        return Ok(());
                    }
                    thread::sleep(POLL);
                }
            });
        }
        Feeding(Arc::clone(&self.copied), run)
    }
}

impl Feeding {
    pub fn finish(self) -> io::Result<()> {
        match self.0.get() {
            Some(&bytes) if bytes > MAX_BYTES => Err(io::Error::other(format!(
                "its standard input has more than {} MiB",
                MAX_BYTES >> 20
            ))),
            _ => Ok(()),
        }
    }
}
