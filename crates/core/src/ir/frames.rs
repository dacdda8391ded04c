//! A body's frames on the shadow stack, the stack that C and Rust keep in linear memory.
//!
//! Frames form a tree: an inlined callee's frame is a child of the frame that was live at the call.
//! A frame begins at its [`Op::Frame`], and is live during every [`Op::Call`] that names it or one
//! of its descendants.

use super::{Body, Frame, IntOp, Op, Value};

/// The stack pointer and every frame are aligned to this.
pub const STACK_ALIGNMENT: u32 = 16;

impl Frame {
    /// No frame of the body is live.
    pub const NONE: Self = Self(u32::MAX - 1);
    /// Unknown which frames are live. Only valid on a call whose callee does not use the stack.
    pub const ANY: Self = Self(u32::MAX - 2);
}

impl Body {
    pub fn has_frames(&self) -> bool {
        !self.frames.is_empty()
    }

    pub fn frame_begun_by(&self, value: Value) -> Option<Frame> {
        match self[value].op {
            Op::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    /// The frame's size, if `value` is an [`Op::Frame`].
    pub fn frame_bytes(&self, value: Value) -> Option<u32> {
        Some(self.frames[self.frame_begun_by(value)?].bytes)
    }

    /// Whether `value` is a frame's address, or that plus one offset.
    pub fn is_frame_address(&self, value: Value) -> bool {
        let base = match self[value].op {
            Op::Int(IntOp::Add, _) => self.args(value)[0],
            _ => value,
        };
        self.frame_begun_by(base).is_some()
    }

    /// `innermost` and its ancestors.
    pub fn frames_round(&self, innermost: Frame) -> impl Iterator<Item = Frame> {
        let real = |frame: Frame| self.frames.is_valid(frame).then_some(frame);
        std::iter::successors(real(innermost), move |&it| real(self.frames[it].parent))
    }
}
