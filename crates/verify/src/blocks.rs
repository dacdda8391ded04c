//! Divides code into basic blocks, for measuring coverage.

use inline_opt_edit::Site;
use wasmparser::Operator;

/// A run of instructions that is entered only at its start.
pub struct Block {
    pub bytes: usize,
    pub starts_function: bool,
}

/// Adds an operator to the last block or to a new one. Returns whether it starts a new one.
pub fn add(blocks: &mut Vec<Block>, site: &Site<'_>) -> bool {
    // An `end` by itself is not worth a probe.
    let is_new = (site.previous).is_none_or(|it| is_join_or_fork(it) && !ends_arm(site.operator));
    if is_new {
        blocks.push(Block {
            bytes: 0,
            starts_function: site.previous.is_none(),
        });
    }
    blocks.last_mut().expect("a body starts a block").bytes += site.size;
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
