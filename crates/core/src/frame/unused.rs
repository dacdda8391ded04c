//! Takes the frames that nothing needs out of a body's table, so that they take no stack.

use cranelift_entity::PrimaryMap;

use crate::ir::{Body, Env, Frame, FrameData, Op, Value, table};

/// `live` marks the instructions that will stay. The beginnings of the frames that must stay are added.
///
/// A frame with no use for its bytes stays, with none, if a call in it may leak stack: the
/// input's epilogue repaired that.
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

    // A frame that goes hands its calls and its children to its parent.
    let mut heirs: PrimaryMap<Frame, Frame> = PrimaryMap::new();
    for (frame, data) in std::mem::take(&mut body.frames) {
        let parent = heirs.get(data.parent).copied().unwrap_or(Frame::NONE);
        let bytes = if is_used[frame] { data.bytes } else { 0 };
        heirs.push(match is_used[frame] || is_repaired[frame] {
            true => body.frames.push(FrameData {
                parent,
                bytes,
                ..data
            }),
            false => parent,
        });
    }
    for inst in mentions {
        match &mut body[inst].op {
            Op::Frame(frame) => {
                // A used frame's beginning stays even where this copy of it has no use, since calls name it.
                live[inst] = is_used[*frame] || is_repaired[*frame];
                *frame = heirs[*frame];
            }
            Op::Call(_, frame) => *frame = heirs[*frame],
            _ => {}
        }
    }
}
