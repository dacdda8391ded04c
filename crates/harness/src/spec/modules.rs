//! Puts one script's modules through the optimizer, and keeps the score.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use inline_opt_core::{Optimized, Settings, instrument};
use wasmparser::WasmFeatures;

use super::tally::Tally;
use crate::optimizer::guarded;
use crate::oracle::{check_contract, is_valid};
use crate::{Configuration, Failure, FailureKind, optimize};

pub(super) struct Modules<'a> {
    file: &'a Path,
    configuration: &'a Configuration,
    out: &'a Path,
    tally: &'a mut Tally,
    /// Modules are instrumented, not optimized.
    pub is_recording: bool,
    /// By the module's bytes.
    profiles: HashMap<Vec<u8>, Vec<u8>>,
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
            is_recording: false,
            profiles: HashMap::new(),
        }
    }

    /// After a failure the input stands in as the output, so that it is reported only once.
    pub(super) fn optimize(&mut self, line: usize, input: Vec<u8>) -> Rc<Subject> {
        let mut subject = Subject {
            line,
            input,
            output: Vec::new(),
        };
        match self.transform(&mut subject) {
            Ok(()) => self.count("modules optimized"),
            Err(failure) => {
                self.fail(line, Some(&subject), failure);
                subject.output = subject.input.clone();
            }
        }
        Rc::new(subject)
    }

    fn transform(&mut self, subject: &mut Subject) -> Result<(), Failure> {
        let input = &subject.input;
        if self.is_recording {
            subject.output = guarded(|| instrument(input))?;
            return Ok(());
        }
        let recorded = || Ok(self.profiles.get(input).cloned());
        let settings = self.configuration.settings_with(input, recorded)?;
        let optimized = match settings.features {
            Some(_) => self.lower(input, settings.clone())?,
            None => optimize(input, &settings, 1)?,
        };
        (self.tally).add("calls inlined", optimized.report.calls_inlined);
        if self.profiles.contains_key(input) {
            self.count("modules with a recorded profile");
        }
        subject.output = optimized.wasm;
        check_contract(input, &subject.output, settings.unused_imports)
    }

    /// Many scripts export functions with several results, or use `memory.init`. Such a module gets
    /// that one feature back, so that its others are still lowered.
    fn lower(&mut self, input: &[u8], mut settings: Settings) -> Result<Optimized, Failure> {
        let strictest = settings.features;
        let (several, bulk) = (WasmFeatures::MULTI_VALUE, WasmFeatures::BULK_MEMORY);
        for (kept, what) in [
            (WasmFeatures::empty(), "modules lowered in full"),
            (several, "modules that keep multi-value"),
            (bulk, "modules that keep bulk memory"),
        ] {
            settings.features = strictest.map(|it| it | kept);
            match optimize(input, &settings, 1) {
                Err(failure) if failure.kind == FailureKind::Refused => {}
                result => {
                    self.count(what);
                    return result;
                }
            }
        }
        self.count("modules that keep both");
        settings.features = strictest.map(|it| it | several | bulk);
        optimize(input, &settings, 1)
    }

    /// Profiles merge by concatenation.
    pub(super) fn add_profile(&mut self, subject: &Subject, bytes: &[u8]) {
        let profile = self.profiles.entry(subject.input.clone()).or_default();
        profile.extend(bytes);
    }

    pub(super) fn expect_refusal(&mut self, line: usize, wasm: Vec<u8>, why: &str) {
        if self.is_recording {
            return;
        }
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
        if !self.is_recording {
            self.tally.add(what, 1);
        }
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
        if !self.is_recording {
            self.tally.list(reason, &self.file.to_string_lossy(), line);
        }
    }

    pub(super) fn fail(&mut self, line: usize, subject: Option<&Subject>, message: impl Display) {
        let saved = match subject.map(|subject| self.save(subject)) {
            Some(Ok(path)) => format!("\n  module: {}", path.display()),
            Some(Err(error)) => format!("\n  could not save the module: {error}"),
            None => String::new(),
        };
        let file = self.file.display().to_string();
        let pass = if self.is_recording {
            "instrumented: "
        } else {
            ""
        };
        (self.tally.failures).push((file, line, format!("{pass}{message:#}{saved}")));
    }

    /// Writes the input as a fixture, and the output beside it.
    fn save(&self, subject: &Subject) -> anyhow::Result<PathBuf> {
        let script = self.file.with_extension("");
        let name = format!(
            "{}-{}-{}",
            script.display(),
            subject.line,
            self.configuration
                .to_string()
                .split(';')
                .next()
                .unwrap_or_default()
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
