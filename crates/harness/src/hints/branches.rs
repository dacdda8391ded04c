//! A module's `if` and `br_if` instructions, and copies of it with other hints or with probes.

use std::fmt;

use anyhow::{Context, Result, ensure};
use inline_opt_edit::{Editor, sections};
use inline_opt_verify::interface::Interface;
use wasm_encoder::{BranchHint, BranchHints, ExportKind, SectionId, ValType};
use wasmparser::{KnownCustom, Operator};

use crate::oracle::Trace;

const SECTION: &str = "metadata.code.branch_hint";
const PROBE: &str = "hint-probe-";
/// Two bits each, in an `i32` that stays positive.
const BRANCHES_IN_PROBE: usize = 15;

/// Branches are numbered in the order of the code section.
pub struct Branches {
    wasm: Vec<u8>,
    positions: Vec<Position>,
    /// How many globals the module has.
    globals: u32,
    /// Whether each branch is hinted as likely.
    pub hints: Vec<Option<bool>>,
}

/// How a hint names its branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    function: u32,
    /// From the start of the body.
    offset: u32,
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
        let types = Interface::validator().validate_all(wasm)?;
        let bodies = Editor::new(wasm)?.bodies()?;
        let first = types.as_ref().function_count() - bodies.len() as u32;
        let mut positions = Vec::new();
        for (function, body) in (first..).zip(bodies) {
            for operator in body.get_operators_reader()?.into_iter_with_offsets() {
                let (operator, offset) = operator?;
                let offset = (offset - body.range().start) as u32;
                positions.extend(is_branch(&operator).then_some(Position { function, offset }));
            }
        }
        let declared = declared_hints(wasm)?;
        let is_in_order = declared.is_sorted_by(|a, b| a.0 < b.0);
        ensure!(is_in_order, "the hints are not in order");
        let mut hints = vec![None; positions.len()];
        for (position, is_likely) in declared {
            let branch = positions.binary_search(&position).ok();
            hints[branch.with_context(|| format!("a hint is on no branch, {position}"))?] =
                Some(is_likely);
        }
        Ok(Self {
            wasm: wasm.to_vec(),
            positions,
            globals: types.as_ref().global_count(),
            hints,
        })
    }

    /// The module with these hints in place of its own.
    pub fn with_hints(&self, hints: impl IntoIterator<Item = Option<bool>>) -> Result<Vec<u8>> {
        let hinted = (self.positions.iter().zip(hints)).filter_map(|(at, it)| Some((at, it?)));
        let mut section = BranchHints::new();
        for group in Vec::from_iter(hinted).chunk_by(|a, b| a.0.function == b.0.function) {
            let hints = group.iter().map(|&(position, is_likely)| BranchHint {
                branch_func_offset: position.offset,
                branch_hint_value: is_likely.into(),
            });
            section.function_hints(group[0].0.function, hints);
        }
        let mut editor = Editor::new(&self.wasm)?;
        editor.remove_customs(&|name| name == SECTION);
        if !section.is_empty() {
            editor.insert_before_code(&section);
        }
        Ok(editor.finish())
    }

    /// The module with exported globals in which each branch notes the ways that it goes.
    pub(super) fn with_probes(&self) -> Result<Vec<u8>> {
        let (condition, first_probe) = (self.globals, self.globals + 1);
        let (mut editor, mut count) = (Editor::new(&self.wasm)?, 0);
        editor.instrument(|site| {
            if is_branch(site.operator) {
                let (probe, shift) = place(count);
                let probe = first_probe + probe as u32;
                let mut code = site.before();
                code.global_set(condition).global_get(probe);
                code.i32_const(2 << shift).i32_const(1 << shift);
                code.global_get(condition).select();
                code.i32_or().global_set(probe).global_get(condition);
                count += 1;
            }
        })?;
        editor.add_global(ValType::I32);
        for probe in 0..count.div_ceil(BRANCHES_IN_PROBE) as u32 {
            editor.add_global(ValType::I32);
            let name = format!("{PROBE}{probe}");
            editor.add_export(&name, ExportKind::Global, first_probe + probe);
        }
        Ok(editor.finish())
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

    pub(super) fn describe(&self, branch: usize) -> String {
        format!("the branch {}", self.positions[branch])
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes into function #{}", self.offset, self.function)
    }
}

fn is_branch(operator: &Operator<'_>) -> bool {
    matches!(operator, Operator::If { .. } | Operator::BrIf { .. })
}

/// A branch's probe, and the position of its bits there.
fn place(branch: usize) -> (usize, usize) {
    (branch / BRANCHES_IN_PROBE, branch % BRANCHES_IN_PROBE * 2)
}

/// Each with whether it says that its branch is likely.
fn declared_hints(wasm: &[u8]) -> Result<Vec<(Position, bool)>> {
    let (mut hints, mut is_past_code) = (Vec::new(), false);
    for section in sections(wasm) {
        let section = section?;
        is_past_code |= section.is(SectionId::Code);
        let known = section.custom().map(|it| it.as_known());
        let Some(KnownCustom::BranchHints(functions)) = known else {
            continue;
        };
        ensure!(!is_past_code, "the hints come after the code");
        for listed in functions {
            let listed = listed?;
            for hint in listed.hints {
                let hint = hint?;
                let (function, offset) = (listed.func, hint.func_offset);
                hints.push((Position { function, offset }, hint.taken));
            }
        }
    }
    Ok(hints)
}
