//! Counter placement: finds the instructions at which the execution count can change.
//!
//! Counts that can be derived from others get no counter: the `else` arm, a taken branch, the end
//! of a block. Each call is followed by one, so that counts stay exact if the callee throws or
//! exits.
//!
//! Stored profiles depend on this order of counters: a change here is a new format version.

use rustc_hash::FxHashMap;
use wasmparser::{BlockType, BrTable, Catch, FunctionBody, Operator};

use crate::Error;

pub struct Step {
    /// The instruction's offset in the module.
    pub at: usize,
    /// The next instruction's offset.
    pub next: usize,
    pub kind: Kind,
}

/// Labels are depths, as in the binary format.
pub enum Kind {
    Block,
    Loop,
    If,
    Else,
    /// The start of a legacy handler.
    Catch,
    End {
        /// A `try_table` branches here on an exception, which no other counter sees.
        catches: bool,
    },
    Br(u32),
    BrIf(u32),
    /// `br_on_null` and its kin.
    BrOn(u32),
    BrTable(Switch),
    /// A return, tail call, throw or trap.
    Leave,
    Call,
    CallIndirect {
        table: u32,
        is_tail: bool,
    },
}

pub struct Switch {
    /// The distinct labels, in order of first appearance.
    pub labels: Vec<u32>,
    /// An index into `labels` for each case; the default is last.
    pub cases: Vec<u32>,
    /// The labels may take values from the stack.
    pub carries_values: bool,
}

impl Kind {
    pub fn counters(&self) -> usize {
        match self {
            Self::Loop | Self::If | Self::Catch | Self::BrIf(_) | Self::BrOn(_) | Self::Call => 1,
            Self::End { catches } => usize::from(*catches),
            Self::CallIndirect { is_tail, .. } => usize::from(!is_tail),
            Self::BrTable(switch) => switch.labels.len(),
            Self::Block | Self::Else | Self::Br(_) | Self::Leave => 0,
        }
    }
}

struct Frame {
    is_loop: bool,
    /// A branch to it is known to take no values.
    is_bare: bool,
    catches: bool,
}

/// The body need not be valid. `each` sees every instruction, with its bytes.
pub fn walk(
    body: &FunctionBody<'_>,
    mut each: impl FnMut(&Operator<'_>, &[u8]),
) -> Result<Vec<Step>, Error> {
    let start = body.range().start;
    let mut operators = body.get_operators_reader()?;
    // The function's own label gets no entry: there is nothing after it to count.
    let (mut frames, mut steps) = (Vec::new(), Vec::new());
    while !operators.eof() {
        let (operator, at) = operators.read_with_offset()?;
        let next = operators.original_position();
        each(&operator, &body.as_bytes()[at - start..next - start]);
        steps.extend(kind(&operator, &mut frames)?.map(|kind| Step { at, next, kind }));
    }
    Ok(steps)
}

fn kind(operator: &Operator<'_>, frames: &mut Vec<Frame>) -> Result<Option<Kind>, Error> {
    let open = |frames: &mut Vec<Frame>, ty: BlockType, kind: Kind| {
        let is_loop = matches!(kind, Kind::Loop);
        frames.push(Frame {
            is_loop,
            is_bare: ty == BlockType::Empty,
            catches: false,
        });
        kind
    };
    Ok(Some(match *operator {
        Operator::Block { blockty } | Operator::Try { blockty } => {
            open(frames, blockty, Kind::Block)
        }
        Operator::Loop { blockty } => open(frames, blockty, Kind::Loop),
        Operator::If { blockty } => open(frames, blockty, Kind::If),
        Operator::TryTable { ref try_table } => {
            for &(Catch::One { label, .. }
            | Catch::OneRef { label, .. }
            | Catch::All { label }
            | Catch::AllRef { label }) in &try_table.catches
            {
                if let Some(frame) = frames.iter_mut().nth_back(label as usize) {
                    frame.catches = !frame.is_loop;
                }
            }
            open(frames, try_table.ty, Kind::Block)
        }
        Operator::Else => Kind::Else,
        Operator::Catch { .. } | Operator::CatchAll => Kind::Catch,
        Operator::End | Operator::Delegate { .. } => Kind::End {
            catches: frames.pop().is_some_and(|frame| frame.catches),
        },
        Operator::Br { relative_depth } => Kind::Br(relative_depth),
        Operator::BrIf { relative_depth } => Kind::BrIf(relative_depth),
        Operator::BrOnNull { relative_depth }
        | Operator::BrOnNonNull { relative_depth }
        | Operator::BrOnCast { relative_depth, .. }
        | Operator::BrOnCastFail { relative_depth, .. } => Kind::BrOn(relative_depth),
        Operator::BrTable { ref targets } => Kind::BrTable(switch(targets, frames)?),
        Operator::Return
        | Operator::Unreachable
        | Operator::Throw { .. }
        | Operator::ThrowRef
        | Operator::Rethrow { .. }
        | Operator::ReturnCall { .. }
        | Operator::ReturnCallRef { .. } => Kind::Leave,
        Operator::Call { .. } | Operator::CallRef { .. } => Kind::Call,
        Operator::CallIndirect { table_index, .. }
        | Operator::ReturnCallIndirect { table_index, .. } => Kind::CallIndirect {
            table: table_index,
            is_tail: matches!(operator, Operator::ReturnCallIndirect { .. }),
        },
        _ => return Ok(None),
    }))
}

fn switch(table: &BrTable<'_>, frames: &[Frame]) -> Result<Switch, Error> {
    let (mut labels, mut cases, mut places) = (Vec::new(), Vec::new(), FxHashMap::default());
    for label in table.targets().chain([Ok(table.default())]) {
        let label = label?;
        cases.push(*places.entry(label).or_insert_with(|| {
            labels.push(label);
            labels.len() as u32 - 1
        }));
    }
    // All the labels of one table take equally many values.
    let is_bare = |&label: &u32| {
        let frame = frames.iter().nth_back(label as usize);
        frame.is_some_and(|frame| frame.is_bare)
    };
    Ok(Switch {
        carries_values: !labels.iter().any(is_bare),
        labels,
        cases,
    })
}
