//! Makes a failing case smaller, for as long as it fails in the same way.
//!
//! Edits work on printed text, one instruction a line. Any edit may be tried: those that leave the
//! module invalid are cheap to reject. A program with a shadow stack must go on keeping the
//! assumptions about it, so it loses only the parts that its generator marked as optional.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use wasmparser::{Parser, ValType, ValidPayload};

use super::case::Case;
use super::frames::OPTIONAL;
use crate::Failure;
use crate::oracle::{Interface, Oracle, is_valid};

/// Cuts that start at one instruction: the longest, and this many of the shortest.
const SHORT_CUTS: usize = 2;

pub(super) fn shrink(
    case: Case,
    failure: Failure,
    oracle: &mut Oracle,
    time: Duration,
) -> (Case, Failure) {
    let mut shrinker = Shrinker {
        case,
        failure,
        oracle,
        deadline: Instant::now() + time,
    };
    shrinker.attempt(|case| case.thorough = false);
    shrinker.attempt(|case| case.checks_hints = false);
    loop {
        let size = shrinker.case.wat.len();
        shrinker.drop_calls();
        if shrinker.case.generator.has_stack() {
            shrinker.cut_optional_parts();
        } else if shrinker.cut_lines().is_err() {
            return (shrinker.case, shrinker.failure);
        }
        if shrinker.case.wat.len() == size {
            shrinker.case.wat = without_marks(&shrinker.case.wat);
            return (shrinker.case, shrinker.failure);
        }
    }
}

struct Shrinker<'a> {
    case: Case,
    failure: Failure,
    oracle: &'a mut Oracle,
    deadline: Instant,
}

/// Replaces some lines with one.
struct Cut {
    lines: Range<usize>,
    replacement: String,
}

impl Shrinker<'_> {
    fn attempt(&mut self, edit: impl FnOnce(&mut Case)) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        let mut candidate = self.case.clone();
        edit(&mut candidate);
        if !wat::parse_str(&candidate.wat).is_ok_and(|wasm| is_valid(&wasm)) {
            return false;
        }
        match candidate.check(self.oracle) {
            Err(failure) if failure.kind == self.failure.kind => {
                (self.case, self.failure) = (candidate, failure);
                true
            }
            _ => false,
        }
    }

    fn drop_calls(&mut self) {
        let mut width = self.case.calls.len();
        while width > 0 {
            let mut end = self.case.calls.len();
            while end >= width {
                self.attempt(|case| drop(case.calls.drain(end - width..end)));
                end -= width;
            }
            width /= 2;
        }
    }

    /// One pass, longest first. What is cut is blanked, so that the other parts stay in place.
    fn cut_optional_parts(&mut self) {
        for part in optional_parts(&self.case.wat) {
            if self.case.wat[part.clone()].starts_with(OPTIONAL.0) {
                let blank = "\t".repeat(part.len());
                self.attempt(|case| case.wat.replace_range(part, &blank));
            }
        }
        self.case.wat.retain(|letter| letter != '\t');
    }

    /// One pass over the cuts, longest first.
    fn cut_lines(&mut self) -> Result<()> {
        let wasm = wat::parse_str(&self.case.wat)?;
        let mut storage = String::new();
        let (offsets, mut lines): (Vec<_>, Vec<_>) = wasmprinter::Config::new()
            .offsets_and_lines(&wasm, &mut storage)?
            .map(|(offset, line)| (offset, line.to_owned()))
            .unzip();
        let line_at = (offsets.iter().enumerate())
            .filter_map(|(line, offset)| Some(((*offset)?, line)))
            .collect();
        let mut cuts = item_cuts(&lines);
        cuts.extend(code_cuts(&wasm, &line_at)?);
        cuts.sort_by_key(|cut| Reverse(cut.lines.len()));

        let mut is_cut = vec![false; lines.len()];
        for Cut {
            lines: range,
            replacement,
        } in cuts
        {
            if is_cut[range.start] || is_cut[range.end - 1] {
                continue;
            }
            let indent = lines[range.start].len() - lines[range.start].trim_start().len();
            let replacement = match replacement.is_empty() {
                true => replacement,
                false => format!("{:indent$}{replacement}\n", ""),
            };
            let is_kept = self.attempt(|case| {
                case.wat =
                    lines[..range.start].concat() + &replacement + &lines[range.end..].concat();
            });
            if is_kept {
                lines[range.clone()].fill(String::new());
                lines[range.start] = replacement;
                is_cut[range].fill(true);
            }
        }
        Ok(())
    }
}

fn optional_parts(text: &str) -> Vec<Range<usize>> {
    let (mut starts, mut parts) = (Vec::new(), Vec::new());
    for (at, _) in text.match_indices("(;") {
        if text[at..].starts_with(OPTIONAL.0) {
            starts.push(at);
        } else if text[at..].starts_with(OPTIONAL.1) {
            parts.extend(starts.pop().map(|start| start..at + OPTIONAL.1.len()));
        }
    }
    parts.sort_by_key(|part| Reverse(part.len()));
    parts
}

fn without_marks(text: &str) -> String {
    let text = text.replace(OPTIONAL.0, "").replace(OPTIONAL.1, "");
    let lines = text.split_inclusive('\n');
    lines.filter(|line| !line.trim().is_empty()).collect()
}

/// Removes a whole function, export, segment or the like.
fn item_cuts(lines: &[String]) -> Vec<Cut> {
    let starts =
        (0..lines.len()).filter(|&i| lines[i].starts_with("  (") || lines[i].starts_with(')'));
    let starts: Vec<_> = starts.collect();
    let cut = |pair: &[usize]| Cut {
        lines: pair[0]..pair[1],
        replacement: String::new(),
    };
    starts.windows(2).map(cut).collect()
}

/// The validator's state before an instruction.
struct Point {
    line: usize,
    depth: u32,
    height: u32,
    top: Option<ValType>,
}

/// Removes code that leaves the stack as it was, and puts a constant for code that adds one value.
fn code_cuts(wasm: &[u8], line_at: &HashMap<usize, usize>) -> Result<Vec<Cut>> {
    let mut validator = Interface::validator();
    let mut cuts = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let ValidPayload::Func(function, body) = validator.payload(&payload?)? else {
            continue;
        };
        let mut function = function.into_validator(Default::default());
        function.read_locals(&mut body.get_binary_reader())?;
        let mut points = Vec::new();
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            points.extend(line_at.get(&offset).map(|&line| Point {
                line,
                depth: function.control_stack_height(),
                height: function.operand_stack_height(),
                top: function.get_operand_type(0).flatten(),
            }));
            function.op(offset, &operator)?;
        }
        for start in 0..points.len() {
            let mut from_here = cuts_from(&points[start], &points[start + 1..]);
            cuts.extend(from_here.pop());
            cuts.extend(from_here.into_iter().take(SHORT_CUTS));
        }
    }
    Ok(cuts)
}

fn cuts_from(start: &Point, rest: &[Point]) -> Vec<Cut> {
    (rest.iter())
        .take_while(|end| end.depth >= start.depth && end.height >= start.height)
        .filter(|end| end.depth == start.depth && end.line > start.line)
        .filter_map(|end| {
            let lines = start.line..end.line;
            let replacement = match (end.height - start.height, end.top) {
                (0, _) => String::new(),
                (1, _) if lines.len() == 1 => return None,
                (1, Some(ValType::V128)) => "v128.const i64x2 1 1".to_owned(),
                (1, Some(ty)) if !ty.is_reference_type() => format!("{ty}.const 1"),
                _ => return None,
            };
            Some(Cut { lines, replacement })
        })
        .collect()
}
