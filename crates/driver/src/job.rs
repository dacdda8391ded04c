//! Optimizes one module and writes it, with caching, verification and size limits.

use std::path::Path;
use std::time::Instant;

use indicatif::HumanCount;
use inline_opt_config::{Limit, Settings};
use inline_opt_core::Optimized;

use crate::cache::{Recipe, Remarks};
use crate::extras::Product;
use crate::optimize::optimize_silently;
use crate::sections::{self, TOOL_SECTIONS};
use crate::size_limits;
use crate::{
    Cache, Check, Console, Extras, Failure, Input, Output, ReportFile, RunFlags, Summary, Written,
    create_folder_of, debug_file, shown, summary, verify,
};

/// The work on one module. Its files must have been added to a [`Files`](crate::Files).
pub struct Job<'a> {
    pub input: &'a Input,
    pub output: &'a Path,
    pub extras: &'a Extras,
    pub settings: &'a Settings,
    pub run: &'a RunFlags,
    pub report: Option<&'a Path>,
    pub cache: Option<&'a Cache>,
    /// How to verify the output before it is written. See [`Written::accepted`].
    pub check: Option<&'a Check>,
    /// Cargo's profile asks to strip, but we overrode that to keep names, so the stripping is left
    /// to us.
    pub finishes_strip: bool,
}

impl Job<'_> {
    pub fn run(&self, console: &Console) -> Result<Written, Failure> {
        self.run_with(console, |settings, run, report| {
            optimize_silently(self.input, &self.extras.map, settings, run, report)
        })
    }

    /// Like [`Self::run`], with a custom `optimize` that makes the output.
    pub(crate) fn run_with(
        &self,
        console: &Console,
        optimize: impl FnOnce(&Settings, &RunFlags, Option<&ReportFile>) -> Result<Optimized, Failure>,
    ) -> Result<Written, Failure> {
        if let Some(file) = self.extras.debug_file() {
            debug_file::check_replaceable(file, self.input)?;
        }
        let dropped = if self.finishes_strip {
            TOOL_SECTIONS
        } else {
            &[]
        };
        // Load the profile first: the cache key must cover its contents, not only its name.
        let mut settings = self.settings.clone();
        crate::profile::supply(&mut settings)?;
        let cache = self.cache.zip(Recipe::new(&settings, dropped, self.extras));
        // Some flags need the core's report or a real run, which the cache can't supply.
        if self.report.is_none()
            && self.check.is_none()
            && !self.run.timings
            && self.settings.bisect.is_none()
            && let Some((cache, recipe)) = &cache
            && let Some((product, remarks)) = cache.find(&self.input.wasm, recipe)
        {
            return self.reuse(&product, &remarks, console);
        }

        let started = Instant::now();
        let output = Output::new(self.output)?;
        let report = self.report_file()?;
        let mut run = self.run.clone();
        run.debug_copy = self.extras.debug_file().is_some();
        run.quiet |= !console.is_terminal();
        let mut optimized = optimize(&settings, &run, report.as_ref())?;
        sections::remove(&mut optimized.wasm, |name| dropped.contains(&name));
        let product = &self.product(&mut optimized, &settings)?;
        let wasm = &product.wasm;
        let remarks = &Remarks {
            warnings: optimized.report.warnings.clone(),
            has_unmatched_glob: optimized.report.has_unmatched_glob(),
            liberties: summary::liberties(&optimized.report),
        };
        let time = started.elapsed();
        let mut written = self.conclude(product, remarks, console);
        self.check_warnings(console)?;
        if let Some(check) = self.check {
            match verify::own_output(self.input, &optimized, &settings, &run, check) {
                Err(Failure::Inconclusive(why)) => written.doubt = Some(why),
                result => result?,
            }
        }
        if let Some((cache, recipe)) = &cache
            && let Err(error) = cache.store(&self.input.wasm, self.extras, recipe, product, remarks)
        {
            let folder = shown(cache.folder());
            console.warning(&format!(
                "cannot write to {folder}, so the next run will optimize again: {error}"
            ));
            self.check_warnings(console)?;
        }
        Output::write_all(&Vec::from_iter(self.extras.files(&output, product)))?;
        if !run.quiet {
            let before = written.size_before;
            Summary::new(&output, before, &optimized, self.settings, time).print();
            self.name_debug_file(product, console);
            if let Some(path) = self.report {
                console.line(&format!("  report: {}", path.display()));
            }
        }
        written.excess = self.excess(&output, wasm)?;
        Ok(written)
    }

    /// Takes the other files out of `optimized`, and gives the module its `build_id`.
    fn product(&self, optimized: &mut Optimized, settings: &Settings) -> Result<Product, Failure> {
        let (mut debug_file, map) = (optimized.debug_copy.take(), optimized.source_map.take());
        if let Some(debug_file) = &mut debug_file {
            let name = self.input.name.clone();
            debug_file::pair(&mut optimized.wasm, debug_file, map.as_deref())
                .map_err(|error| Failure::Module { name, error })?;
            let limit = settings.limit(Limit::FileBytes);
            if let Some(limit) = limit.filter(|&it| optimized.wasm.len() > it as usize) {
                return Err(Failure::Job(format!(
                    "{}: the `build_id` of `--debug-out` takes the output past the host's {limit} bytes",
                    self.input.name
                )));
            }
        }
        Ok(Product {
            wasm: optimized.wasm.clone(),
            debug_file,
            map: map.map(String::into_bytes),
        })
    }

    fn reuse(
        &self,
        product: &Product,
        remarks: &Remarks,
        console: &Console,
    ) -> Result<Written, Failure> {
        let (wasm, output) = (&product.wasm, Output::new(self.output)?);
        let written = self.conclude(product, remarks, console);
        self.check_warnings(console)?;
        // A needless write would wake whatever watches the file.
        let files = self.extras.files(&output, product);
        Output::write_all(&Vec::from_iter(
            files.filter(|(file, bytes)| !file.holds(bytes)),
        ))?;
        if !self.run.quiet {
            console.line(&format!(
                "{}: {} bytes, up to date",
                self.output.display(),
                HumanCount(wasm.len() as u64)
            ));
            remarks.liberties.iter().for_each(|line| console.line(line));
            self.name_debug_file(product, console);
        }
        Ok(Written {
            reused: true,
            excess: self.excess(&output, wasm)?,
            ..written
        })
    }

    fn check_warnings(&self, console: &Console) -> Result<(), Failure> {
        let spared = format!("{} was not written", shown(self.output));
        self.extras.flags().check_warnings(console, &spared)
    }

    fn name_debug_file(&self, product: &Product, console: &Console) {
        if let Some((file, wasm)) = self.extras.debug_file().zip(product.debug_file.as_ref()) {
            console.line(&format!(
                "  debug file: {}, with {}; build_id {}",
                file.name(),
                debug_file::contents(wasm).unwrap_or("no names or DWARF"),
                debug_file::build_id(wasm).unwrap_or_default(),
            ));
        }
    }

    fn excess(&self, output: &Output, wasm: &[u8]) -> Result<Option<String>, Failure> {
        size_limits::excess(
            &shown(Path::new(output.name())),
            wasm,
            self.input,
            self.settings,
            self.run,
        )
    }

    fn report_file(&self) -> Result<Option<ReportFile>, Failure> {
        let Some(path) = self.report else {
            return Ok(None);
        };
        create_folder_of(path)?;
        ReportFile::new(path).map(Some)
    }

    fn conclude(&self, product: &Product, remarks: &Remarks, console: &Console) -> Written {
        for warning in &remarks.warnings {
            console.warning(&format!("{}: {warning}", self.input.name));
        }
        let is_bare = |wasm: &Vec<u8>| debug_file::contents(wasm).is_none();
        if product.map.is_none() && product.debug_file.as_ref().is_some_and(is_bare) {
            console.warning(&format!(
                "{}: it has no names or DWARF for the debug file; don't strip it before optimizing",
                self.input.name
            ));
        }
        let size_before = self.input.size_as_built(self.finishes_strip);
        Written {
            has_unmatched_glob: remarks.has_unmatched_glob,
            ..Written::new(self.output, size_before, product.wasm.len())
        }
    }
}

/// Collects every result, so that one bad module doesn't stop the others.
pub fn attempt_all<T>(
    results: impl Iterator<Item = Result<T, Failure>>,
) -> Result<Vec<T>, Failure> {
    let (mut done, mut failures) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => done.push(value),
            Err(failure) => failures.push(failure),
        }
    }
    if failures.len() > 1 {
        let messages: Vec<_> = failures.iter().map(ToString::to_string).collect();
        let (count, messages) = (messages.len(), messages.join("\n"));
        if (failures.iter()).all(|it| matches!(it, Failure::Inconclusive(_))) {
            return Err(Failure::Inconclusive(messages));
        }
        return Err(Failure::Job(format!("{count} modules failed:\n{messages}")));
    }
    failures.pop().map_or(Ok(done), Err)
}
