//! A progress bar on stderr, which clears itself when dropped.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use inline_opt_core::Progress;

pub(crate) struct Bar(ProgressBar);

impl Bar {
    /// `None` when stderr is a file or a pipe.
    pub fn on_terminal() -> Option<Self> {
        io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{msg:>12} [{bar:30}] {pos}/{len} {elapsed}")
                .expect("the template is well formed")
                .progress_chars("=> ");
            let bar = ProgressBar::no_length().with_style(style);
            Self(bar.with_finish(ProgressFinish::AndClear))
        })
    }

    pub fn show(&self, progress: Progress) {
        self.0.update(|state| {
            state.set_len(progress.total as u64);
            state.set_pos(progress.done as u64);
        });
        self.0.set_message(progress.stage);
    }
}
