//! Runs a module and its optimized form, and compares all that a host can see: with generated
//! calls on Wasmtime, or under a user's own [`workload`].
//! `docs/verify.md` has the method.
//!
//! Generated calls run in sessions. Each is a fresh instance and up to 12 calls, begins with the exported
//! initializers, and ends at the first trap. Imports are stubs that return small numbers, and a side
//! module gets what its `dylink.0` asks for. Any quiet NaN may stand for a computed one.
//!
//! Where the modules differ outside the stack, the first is run again in up to six variants, with its
//! frames moved and filled with other bytes:
//!
//! | Among the variants | Then |
//! |---|---|
//! | A value or a byte is always the same | The second module must have it too |
//! | It varies | It may differ, but an address in the stack must still be one |
//! | The instructions that run, or the addresses that they use, vary | Only the call's outcome is compared |
//! | The outcome varies too, or a stray pointer reaches into the stack | The call is inconclusive |
//!
//! When an import is given an address in a frame, up to 256 bytes from there are compared. An address that
//! is returned or stored is not followed, since its frame may be gone.

// What inline-opt's own test harness shares. These are not stable.
#[doc(hidden)]
pub mod arguments;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod interface;
#[doc(hidden)]
pub mod stack;

pub mod reference;
pub mod workload;

mod blocks;
mod call;
mod calls;
mod compare;
mod component;
mod error;
mod judgement;
mod options;
mod pair;
mod probes;
mod removed;
mod report;
mod run;
mod state;
mod subject;

use std::sync::OnceLock;

use component::Parts;
pub use error::Error;
use error::differs;
pub use options::Options;
use pair::Pair;
use removed::Removed;
pub use report::{Difference, Report, Tally, Verdict};
use subject::Subject;

/// An original module or component to compare others with. It is compiled once, when first needed.
pub struct Verifier<'a> {
    parts: Parts<'a>,
    subjects: Vec<OnceLock<Result<Subject, String>>>,
    options: Options,
}

impl<'a> Verifier<'a> {
    pub fn new(before: &'a [u8], options: Options) -> Result<Self, Error> {
        let parts = Parts::of(before).map_err(Error::InvalidBefore)?;
        Ok(Self {
            subjects: parts.modules.iter().map(|_| OnceLock::new()).collect(),
            parts,
            options,
        })
    }

    /// Stops at the first difference.
    pub fn check(&self, after: &[u8]) -> Result<Report, Error> {
        let after = Parts::of(after).map_err(Error::InvalidAfter)?;
        let mut report = Report::default();
        if let Some(what) = self.parts.difference(&after) {
            report.verdict = Verdict::Different(Difference::new(Vec::new(), what));
            return Ok(report);
        }
        for (index, module) in after.modules.iter().enumerate() {
            let module_in_component = self.parts.is_component.then_some(index);
            let verdict = self.with_pairs(index, module, |pair| match pair.is_plain() {
                true => pair.explore(&mut Tally::default()),
                false => pair.explore(&mut report.tally),
            })?;
            match verdict.in_module(module_in_component) {
                Verdict::Same => {}
                different @ Verdict::Different(_) => {
                    report.verdict = different;
                    break;
                }
                open if matches!(report.verdict, Verdict::Same) => report.verdict = open,
                _ => {}
            }
        }
        let doubt = report.tally.doubt(self.options.min_reach);
        if let (Verdict::Same, Some(why)) = (&report.verdict, doubt) {
            report.verdict = Verdict::Inconclusive(why);
        }
        Ok(report)
    }

    /// Whether replaying the calls that showed `difference` also shows one in `after`. Quicker than
    /// a full check.
    pub fn recurs(&self, difference: &Difference, after: &[u8]) -> Result<bool, Error> {
        let after = Parts::of(after).map_err(Error::InvalidAfter)?;
        let index = difference.module.unwrap_or(0);
        let (None, Some(module)) = (self.parts.difference(&after), after.modules.get(index)) else {
            return Ok(true);
        };
        let verdict = self.with_pairs(index, module, |pair| pair.replay(&difference.session))?;
        Ok(matches!(verdict, Verdict::Different(_)))
    }

    /// Runs `job` on one pair, or on two if data was removed: see [`removed`].
    fn with_pairs(
        &self,
        index: usize,
        after: &[u8],
        mut job: impl FnMut(&Pair<'_>) -> anyhow::Result<Verdict> + Send,
    ) -> Result<Verdict, Error> {
        let before = self.parts.modules[index];
        if let Some(what) = interface::difference(before, after, self.options.imports_may_go)? {
            return Ok(Verdict::Different(Difference::new(Vec::new(), what)));
        }
        if [before, after]
            .into_iter()
            .any(interface::needs_legacy_exceptions)
        {
            let why =
                "it uses legacy exceptions, which Wasmtime cannot run; `verify` with a command can";
            return Ok(Verdict::Inconclusive(why.to_owned()));
        }
        if !host::has_room_to_compile(before.len() + after.len()) {
            let why = format!("there is too little room to compile it{}", note_on_cap());
            return Ok(Verdict::Inconclusive(why));
        }
        let subject = || {
            let compile = || Subject::new(before, &self.options).map_err(cannot_run);
            self.subjects[index].get_or_init(compile).as_ref()
        };
        let verdict = host::try_on_large_stack(|| {
            let module = std::thread::scope(|scope| {
                // If no thread can start, this one compiles it below.
                let _ = std::thread::Builder::new().spawn_scoped(scope, subject);
                Pair::compile(after).map_err(cannot_run)
            });
            let (subject, module) = (subject()?, module?);
            let mut run = || -> anyhow::Result<Verdict> {
                let removed = self
                    .options
                    .data_may_go
                    .then(|| Removed::between(before, after));
                let removed = removed.transpose()?.flatten();
                let verdict = job(&Pair::new(
                    subject,
                    &module,
                    &self.options,
                    removed.as_ref(),
                ))?;
                let Some(removed) = removed.filter(|_| !matches!(verdict, Verdict::Different(_)))
                else {
                    return Ok(verdict);
                };
                let subject = Subject::new(&removed.reference, &self.options)?;
                job(&Pair::new(&subject, &module, &self.options, None))
            };
            run().map_err(cannot_run)
        });
        let verdict = verdict.unwrap_or_else(|error| Err(cannot_run(error.into())));
        Ok(verdict.unwrap_or_else(Verdict::Inconclusive))
    }
}

fn cannot_run(error: anyhow::Error) -> String {
    format!("Wasmtime cannot run it: {error:#}{}", note_on_cap())
}

/// A hint to append to a failure to run, if the address space is capped.
fn note_on_cap() -> &'static str {
    match host::is_address_space_capped() {
        true => {
            "\n  the address space is capped, as by `ulimit -v`; raise the cap if memory ran out"
        }
        false => "",
    }
}
