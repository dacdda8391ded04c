//! Divides code into basic blocks, for measuring coverage.

use wasmparser::{FunctionBody, Operator};

/// A run of instructions that is entered only at its start.
pub struct Block {
    pub bytes: usize,
    pub starts_function: bool,
}

/// A body's operators, and the offset of each and of the body's end.
pub fn decode<'a>(body: &FunctionBody<'a>) -> wasmparser::Result<(Vec<Operator<'a>>, Vec<usize>)> {
    let code = body.get_operators_reader()?.into_iter_with_offsets();
    let (code, mut offsets): (Vec<_>, Vec<_>) = code.collect::<Result<_, _>>()?;
    offsets.push(body.range().end);
    Ok((code, offsets))
}

/// Adds `code[index]`, which takes `bytes`, to the last block or to a new one. Returns whether it
/// started a new one.
pub fn add(blocks: &mut Vec<Block>, code: &[Operator<'_>], index: usize, bytes: usize) -> bool {
    // An `end` by itself is not worth a probe.
    let is_new = index == 0 || (is_join_or_fork(&code[index - 1]) && !ends_arm(&code[index]));
    if is_new {
        blocks.push(Block {
            bytes: 0,
            starts_function: index == 0,
        });
    }
    blocks.last_mut().expect("pushed at index 0").bytes += bytes;
    is_new
}

fn ends_arm(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(
        operator,
        End | Else | Catch { .. } | CatchAll | Delegate { .. }
    )
}

fn is_join_or_fork(operator: &Operator<'_>) -> bool {
    use Operator::*;
    ends_arm(operator)
        || matches!(
            operator,
            Loop { .. }
                | If { .. }
                | BrIf { .. }
                | BrOnNull { .. }
                | BrOnNonNull { .. }
                | BrOnCast { .. }
                | BrOnCastFail { .. }
        )
}
