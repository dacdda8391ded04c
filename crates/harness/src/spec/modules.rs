//! Puts one script's modules through the optimizer, and keeps the score.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::tally::Tally;
use crate::oracle::{check_contract, is_valid};
use crate::{Configuration, FailureKind, optimize};

pub(super) struct Modules<'a> {
    file: &'a Path,
    configuration: &'a Configuration,
    out: &'a Path,
    tally: &'a mut Tally,
}

/// A module of a script, before and after.
pub(super) struct Subject {
    line: usize,
    pub input: Vec<u8>,
    pub output: Vec<u8>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(
        file: &'a Path,
        configuration: &'a Configuration,
        out: &'a Path,
        tally: &'a mut Tally,
    ) -> Self {
        Self {
            file,
            configuration,
            out,
            tally,
        }
    }

    /// After a failure the input stands in as the output, so that it is reported only once.
    pub(super) fn optimize(&mut self, line: usize, input: Vec<u8>) -> Rc<Subject> {
        let settings = &self.configuration.settings;
        let mut subject = Subject {
            line,
            input,
            output: Vec::new(),
        };
        let result = optimize(&subject.input, settings, 1).and_then(|optimized| {
            self.tally
                .add("calls inlined", optimized.report.calls_inlined);
            subject.output = optimized.wasm;
            check_contract(&subject.input, &subject.output, settings.unused_imports)
        });
        match result {
            Ok(()) => self.count("modules optimized"),
            Err(failure) => {
                self.fail(line, Some(&subject), failure);
                subject.output = subject.input.clone();
            }
        }
        Rc::new(subject)
    }

    pub(super) fn expect_refusal(&mut self, line: usize, wasm: Vec<u8>, why: &str) {
        // A proposal's tests date from its fork of the spec: several memories were invalid then.
        if self.file.starts_with("proposals") && is_valid(&wasm) {
            self.list(
                line,
                "invalid for a proposal, but valid in Wasm 3.0 and so optimized",
            );
            self.optimize(line, wasm);
            return;
        }
        match optimize(&wasm, &self.configuration.settings, 1) {
            Err(failure) if failure.kind == FailureKind::Refused => {
                self.count("invalid or malformed binaries refused");
            }
            Err(failure) => self.fail(line, None, failure),
            Ok(_) => self.fail(line, None, format!("accepted a bad module ({why})")),
        }
    }

    pub(super) fn count(&mut self, what: &'static str) {
        self.tally.add(what, 1);
    }

    pub(super) fn count_assertion(&mut self) {
        self.count("assertions passed");
    }

    pub(super) fn count_malformed_text(&mut self) {
        self.count("malformed texts, which have no binary form");
    }

    pub(super) fn leave_out_exhaustion(&mut self, line: usize) {
        self.list(line, "left out: stack exhaustion");
    }

    pub(super) fn list(&mut self, line: usize, reason: &str) {
        self.tally.list(reason, &self.file.to_string_lossy(), line);
    }

    pub(super) fn fail(&mut self, line: usize, subject: Option<&Subject>, message: impl Display) {
        let saved = match subject.map(|subject| self.save(subject)) {
            Some(Ok(path)) => format!("\n  module: {}", path.display()),
            Some(Err(error)) => format!("\n  could not save the module: {error}"),
            None => String::new(),
        };
        let file = self.file.display().to_string();
        (self.tally.failures).push((file, line, format!("{message:#}{saved}")));
    }

    /// Writes the input as a fixture, and the output beside it.
    fn save(&self, subject: &Subject) -> anyhow::Result<PathBuf> {
        let script = self.file.with_extension("");
        let name = format!(
            "{}-{}-{}",
            script.display(),
            subject.line,
            self.configuration
        );
        let path = (self.out).join(name.replace(['/', '\\', ' '], "-") + ".wat");
        fs::create_dir_all(self.out)?;
        let input = wasmprinter::print_bytes(&subject.input)?;
        fs::write(&path, format!(";;! under {}\n{input}", self.configuration))?;
        if let Ok(output) = wasmprinter::print_bytes(&subject.output) {
            fs::write(path.with_extension("after.wat"), output)?;
        }
        Ok(path)
    }
}
