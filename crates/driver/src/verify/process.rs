//! A child process that can be killed with all its descendants: a miscompiled module may loop
//! forever in a grandchild, as under `npm test`.

use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::flag;

use crate::Failure;

const POLL: Duration = Duration::from_millis(5);

/// The command has its own process group, which the terminal's signals don't reach. So while it
/// runs, they only set a flag here, and we kill it before exiting.
struct Signals {
    are_fatal: Arc<AtomicBool>,
    came: Arc<AtomicBool>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let (are_fatal, came) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for &signal in signal_hook::consts::TERM_SIGNALS {
        flag::register_conditional_default(signal, Arc::clone(&are_fatal))
            .and_then(|_| flag::register(signal, Arc::clone(&came)))
            .expect("these signals may be handled");
    }
    Signals { are_fatal, came }
});

pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Result<Self, Failure> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        SIGNALS.are_fatal.store(false, Ordering::SeqCst);
        command.spawn().map(Self).map_err(|error| {
            SIGNALS.are_fatal.store(true, Ordering::SeqCst);
            let program = command.get_program().display();
            Failure::Job(format!("cannot run `{program}`: {error}"))
        })
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.0.stdin.take()
    }

    /// Waits for the command to exit. Kills it and returns `None` once `has_had_enough` returns
    /// true.
    pub fn wait(
        mut self,
        has_had_enough: impl Fn() -> bool,
    ) -> Result<Option<ExitStatus>, Failure> {
        let failed = |error| Failure::Job(format!("cannot wait for the command: {error}"));
        loop {
            if SIGNALS.came.load(Ordering::SeqCst) {
                return Err(Failure::Job("interrupted".to_owned()));
            }
            let status = self.0.try_wait().map_err(failed)?;
            if status.is_some() || has_had_enough() {
                return Ok(status);
            }
            thread::sleep(POLL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // The standard library signals one process only.
            let id = self.0.id().to_string();
            let (program, args) = match cfg!(windows) {
                true => ("taskkill", ["/f", "/t", "/pid", &id]),
                false => ("sh", ["-c", r#"kill -s KILL -- "-$1""#, "sh", &id]),
            };
            // Either fails if the command has just ended.
            let _ = Command::new(program).args(args).output();
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
        SIGNALS.are_fatal.store(true, Ordering::SeqCst);
    }
}
