//! A module's `if` and `br_if` instructions, and copies of it with other hints or with probes.

use anyhow::{Context, Result, ensure};
use wasmparser::{KnownCustom, Parser, Payload};

use crate::oracle::Trace;

const ANNOTATION: &str = "(@metadata.code.branch_hint";
const PROBE: &str = "hint-probe-";
/// Two bits each, in an `i32` that stays positive.
const BRANCHES_IN_PROBE: usize = 15;

/// Branches are numbered in the order of the code section.
pub struct Branches {
    /// The printed module, without its hints.
    lines: Vec<String>,
    /// The line of each branch.
    positions: Vec<usize>,
    /// Whether each branch is hinted as likely.
    pub hints: Vec<Option<bool>>,
}

/// Which ways one branch went in a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ways {
    pub taken: bool,
    pub not_taken: bool,
}

impl Branches {
    /// Fails if a hint is misplaced.
    pub fn read(wasm: &[u8]) -> Result<Self> {
        let (mut lines, mut positions, mut hints) = (Vec::new(), Vec::new(), Vec::new());
        let mut hint = None;
        for line in wasmprinter::print_bytes(wasm)?.lines().map(str::trim) {
            if let Some(value) = line.strip_prefix(ANNOTATION) {
                hint = Some(value.contains(r"\01"));
                continue;
            }
            if matches!(line.split(' ').next(), Some("if" | "br_if")) {
                positions.push(lines.len());
                hints.push(hint.take());
            }
            ensure!(hint.is_none(), "a hint is on `{line}`");
            lines.push(line.to_owned());
        }
        // The printer shows only the hints that are in order and at an instruction.
        let (shown, declared) = (hints.iter().flatten().count(), declared_hints(wasm)?);
        ensure!(
            shown == declared,
            "of {declared} hints, only {shown} are in order and at a branch"
        );
        Ok(Self {
            lines,
            positions,
            hints,
        })
    }

    /// The module with these hints in place of its own.
    pub fn with_hints(&self, hints: impl IntoIterator<Item = Option<bool>>) -> Result<Vec<u8>> {
        let annotation = |likely| format!(r#"{ANNOTATION} "\0{}")"#, u8::from(likely));
        let annotations = (hints.into_iter()).map(|hint| hint.map_or(String::new(), annotation));
        self.assemble(annotations, "")
    }

    /// The module with exported globals in which each branch notes the ways that it goes.
    pub(super) fn with_probes(&self) -> Result<Vec<u8>> {
        let count = self.positions.len();
        let probes = (0..count).map(|branch| {
            let (probe, shift) = place(branch);
            let (taken, not_taken) = (2 << shift, 1 << shift);
            format!(
                "global.set ${PROBE}condition global.get ${PROBE}{probe} \
                 i32.const {taken} i32.const {not_taken} global.get ${PROBE}condition select \
                 i32.or global.set ${PROBE}{probe} global.get ${PROBE}condition"
            )
        });
        let mut globals = format!("(global ${PROBE}condition (mut i32) (i32.const 0))");
        for probe in 0..count.div_ceil(BRANCHES_IN_PROBE) {
            globals += &format!(
                r#"(global ${PROBE}{probe} (export "{PROBE}{probe}") (mut i32) (i32.const 0))"#
            );
        }
        self.assemble(probes, &globals)
    }

    /// Reads the probes' last values from a run of [`Self::with_probes`].
    pub(super) fn ways(&self, trace: &Trace) -> Result<Vec<Ways>> {
        let count = self.positions.len();
        let mut probes = vec![0_u32; count.div_ceil(BRANCHES_IN_PROBE)];
        let events = trace.steps.iter().flat_map(|step| &step.events);
        for event in events.filter_map(|event| event.strip_prefix(PROBE)) {
            let (probe, value) = event.split_once(" = ").context("a probe has no value")?;
            probes[probe.parse::<usize>()?] = value.parse()?;
        }
        let ways = |(probe, shift): (usize, usize)| Ways {
            taken: probes[probe] & (2 << shift) != 0,
            not_taken: probes[probe] & (1 << shift) != 0,
        };
        Ok((0..count).map(place).map(ways).collect())
    }

    /// The branch's line, after the first line of its function.
    pub(super) fn describe(&self, branch: usize) -> String {
        let position = self.positions[branch];
        let start = (self.lines[..position].iter())
            .rposition(|line| line.starts_with("(func"))
            .unwrap_or(0);
        let (line, function) = (&self.lines[position], &self.lines[start]);
        format!("`{line}`, {} lines into `{function}`", position - start)
    }

    /// Puts some text before each branch, and `items` at the module's end, where they move no index.
    fn assemble(&self, before: impl Iterator<Item = String>, items: &str) -> Result<Vec<u8>> {
        let mut lines = self.lines.clone();
        for (&position, text) in self.positions.iter().zip(before) {
            lines[position] = format!("{text} {}", lines[position]);
        }
        let text = lines.join("\n");
        let open = text.strip_suffix(')').context("the module has no end")?;
        Ok(wat::parse_str(format!("{open} {items})"))?)
    }
}

/// A branch's probe, and the position of its bits there.
fn place(branch: usize) -> (usize, usize) {
    (branch / BRANCHES_IN_PROBE, branch % BRANCHES_IN_PROBE * 2)
}

fn declared_hints(wasm: &[u8]) -> Result<usize> {
    let (mut count, mut is_past_code) = (0, false);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::CodeSectionStart { .. } => is_past_code = true,
            Payload::CustomSection(section) => {
                if let KnownCustom::BranchHints(functions) = section.as_known() {
                    ensure!(!is_past_code, "the hints come after the code");
                    for function in functions {
                        count += function?.hints.count() as usize;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(count)
}
