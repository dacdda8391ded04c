//! Where each frame of a body lies in the stack.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Body, Frame, STACK_ALIGNMENT};

/// A place in the stack: this many bytes below an anchor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Depth {
    /// A realigned frame, whose distance from its parent is known only at run time. With
    /// [`Frame::NONE`], the stack pointer on entry.
    pub anchor: Frame,
    pub bytes: u32,
}

impl Depth {
    pub const ON_ENTRY: Self = Self::at(Frame::NONE);

    const fn at(anchor: Frame) -> Self {
        Self { anchor, bytes: 0 }
    }

    pub fn lowered(self, bytes: u32) -> Self {
        Self {
            bytes: self.bytes.wrapping_add(bytes),
            ..self
        }
    }
}

pub struct Depths {
    /// The lowest address of each frame, which lies just below its parent.
    frames: PrimaryMap<Frame, Depth>,
    greatest: FxHashMap<Frame, u32>,
}

impl Depths {
    pub fn new(body: &Body) -> Self {
        let mut depths = Self {
            frames: PrimaryMap::with_capacity(body.frames.len()),
            greatest: FxHashMap::default(),
        };
        for (frame, data) in body.frames.iter() {
            let depth = match data.align > STACK_ALIGNMENT {
                true => Depth::at(frame),
                false => depths.of(data.parent).lowered(data.bytes),
            };
            depths.frames.push(depth);
            let greatest = depths.greatest.entry(depth.anchor).or_default();
            *greatest = depth.bytes.max(*greatest);
        }
        depths
    }

    pub fn of(&self, frame: Frame) -> Depth {
        self.frames.get(frame).copied().unwrap_or(Depth::ON_ENTRY)
    }

    /// How far the frames reach below `anchor`.
    pub fn greatest(&self, anchor: Frame) -> u32 {
        self.greatest.get(&anchor).copied().unwrap_or(0)
    }
}
