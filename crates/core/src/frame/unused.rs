//! Removes unused frames from a body's frame table, so that they take no stack.

use cranelift_entity::PrimaryMap;

use crate::ir::{Body, Env, Frame, FrameData, Op, STACK_ALIGNMENT, Value, table};

/// `live` marks the instructions that dead code elimination will keep. This adds the `Op::Frame` of
/// each frame that is kept.
///
/// An unused frame is kept with size 0 if a call in it may leave the stack pointer too low, because
/// the input's epilogue restored the pointer.
pub fn drop_unused(env: &Env, body: &mut Body, live: &mut PrimaryMap<Value, bool>) {
    if !body.has_frames() {
        return;
    }
    let mut is_used = table(body.frames.len(), false);
    let mut is_repaired = is_used.clone();
    let mut mentions = Vec::new();
    for (_, inst) in body.all_insts() {
        match body[inst].op {
            Op::Frame(frame) => is_used[frame] |= live[inst],
            Op::Call(callee, frame) if body.frames.is_valid(frame) => {
                is_repaired[frame] |= live[inst] && env.may_leak_stack(callee);
            }
            _ => continue,
        }
        mentions.push(inst);
    }

    // A removed frame's calls and children move to its parent.
    let mut heirs: PrimaryMap<Frame, Frame> = PrimaryMap::new();
    for (frame, data) in std::mem::take(&mut body.frames) {
        let parent = heirs.get(data.parent).copied().unwrap_or(Frame::NONE);
        let (bytes, align) = match is_used[frame] {
            true => (data.bytes, data.align),
            false => (0, STACK_ALIGNMENT),
        };
        heirs.push(match is_used[frame] || is_repaired[frame] {
            true => body.frames.push(FrameData {
                parent,
                bytes,
                align,
                ..data
            }),
            false => parent,
        });
    }
    for inst in mentions {
        match &mut body[inst].op {
            Op::Frame(frame) => {
                // Keep every `Op::Frame` of a kept frame, even an unused one, since calls refer to
                // the frame.
                live[inst] = is_used[*frame] || is_repaired[*frame];
                *frame = heirs[*frame];
            }
            Op::Call(_, frame) => *frame = heirs[*frame],
            _ => {}
        }
    }
}
