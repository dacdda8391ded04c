//! Sets the probes of one instance, and reads them.

use std::ops::Range;

use anyhow::{Context, Result};
use wasmtime::{Extern, Func, Global, Instance, Memory, Val};

use super::{Flag, MARKS, POINTER, PREFIX, STACK_MEMORY, START};
use crate::host::{Cx, Watcher, with_bytes};
use crate::stack::Stack;

/// A run with a different stack layout. Whatever this changes, the optimizer may change too.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    /// Moves every frame down by this many bytes.
    pub shift: u32,
    /// Fills each new frame, and the bytes that the shift leaves vacant.
    pub filler: u8,
    pub follows_accesses: bool,
}

#[derive(Default)]
pub struct Readings {
    /// The blocks that ran since the last reading.
    pub blocks: Vec<u32>,
    pub waited: bool,
    /// Bytes of the stack that have been in use so far.
    pub depth: u32,
    /// Bytes that the probes have filled so far, wrapping on overflow.
    pub filled: u32,
    pub trail: u32,
    /// The stack pointer is not where it began.
    pub is_unbalanced: bool,
    /// The stack pointer has left the stack, or stack bytes outside every frame were accessed.
    pub is_wild: bool,
}

#[derive(Clone)]
pub struct Probes {
    pub start: Option<Func>,
    blocks: usize,
    marks: Memory,
    flags: [Global; Flag::ALL.len()],
    stack: Option<StackProbes>,
}

#[derive(Clone)]
struct StackProbes {
    pointer: Global,
    memory: Extern,
    vacant: Range<usize>,
    filler: u8,
}

impl Probes {
    pub fn new(
        cx: &mut Cx<'_, impl Watcher>,
        instance: Instance,
        stack: Option<&Stack>,
        blocks: usize,
        variant: Option<Variant>,
    ) -> Result<Self> {
        const PRESENT: &str = "the probes have added it";
        let mut get = |name: &str| instance.get_export(&mut *cx, &format!("{PREFIX}{name}"));
        let Variant { shift, filler, .. } = variant.unwrap_or_default();
        let stack = stack.map(|stack| StackProbes {
            pointer: get(POINTER).and_then(Extern::into_global).expect(PRESENT),
            memory: get(STACK_MEMORY).expect(PRESENT),
            vacant: (stack.top - shift) as usize..stack.top as usize,
            filler,
        });
        let probes = Self {
            start: get(START).and_then(Extern::into_func),
            blocks,
            marks: get(MARKS).and_then(Extern::into_memory).expect(PRESENT),
            flags: Flag::ALL.map(|it| {
                get(&it.name())
                    .and_then(Extern::into_global)
                    .expect(PRESENT)
            }),
            stack,
        };
        if let (Some(stack), Some(_)) = (&probes.stack, variant) {
            let vacant = stack.vacant.clone();
            (stack.pointer).set(&mut *cx, Val::I32(vacant.start as i32))?;
            let flags = [
                (Flag::Fills, 1),
                (Flag::Filler, filler.into()),
                (Flag::Shift, shift),
            ];
            for (flag, value) in flags {
                probes.flags[flag as usize].set(&mut *cx, Val::I32(value as i32))?;
            }
            let fill = |bytes: &mut [u8]| bytes.get_mut(vacant).map(|it| it.fill(filler));
            (with_bytes(cx, &stack.memory, fill).flatten())
                .context("its stack is out of bounds")?;
        }
        Ok(probes)
    }

    pub fn read(&self, cx: &mut Cx<'_, impl Watcher>) -> Readings {
        let marks = &mut self.marks.data_mut(&mut *cx)[..self.blocks];
        let blocks = (0..).zip(&*marks).filter(|(_, mark)| **mark != 0);
        let blocks = blocks.map(|(block, _)| block).collect();
        marks.fill(0);
        let mut flag = |flag: Flag| value(cx, self.flags[flag as usize]);
        let mut readings = Readings {
            blocks,
            waited: flag(Flag::Waited) != 0,
            depth: flag(Flag::Depth),
            filled: flag(Flag::Filled),
            trail: flag(Flag::Trail),
            is_unbalanced: false,
            is_wild: flag(Flag::Escaped) != 0,
        };
        if let Some(stack) = &self.stack {
            readings.is_unbalanced = value(cx, stack.pointer) as usize != stack.vacant.start;
            let is_touched = |bytes: &mut [u8]| {
                let vacant = bytes.get(stack.vacant.clone()).unwrap_or_default();
                vacant.iter().any(|&byte| byte != stack.filler)
            };
            readings.is_wild |= with_bytes(cx, &stack.memory, is_touched) == Some(true);
        }
        readings
    }

    /// How many bytes from `address` on belong to one live frame.
    pub fn rest_of_frame(&self, cx: &mut Cx<'_, impl Watcher>, address: u32) -> usize {
        let Some(stack) = &self.stack else { return 0 };
        if address < value(cx, stack.pointer) {
            return 0;
        }
        let marks = self.marks.data(&*cx);
        let above =
            marks.get(self.blocks + address as usize + 1..=self.blocks + stack.vacant.start);
        let end = above.and_then(|marks| marks.iter().position(|&mark| mark != 0));
        end.map_or(0, |end| end + 1)
    }
}

fn value(cx: &mut Cx<'_, impl Watcher>, global: Global) -> u32 {
    global.get(cx).unwrap_i32().cast_unsigned()
}
