//! An encoded function body. Module-level indices are not final yet, so they are left as holes.

use super::DebugMap;
use super::token::Hint;
use crate::ir::{Body, Callee, Env, Func, Item, Op, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// From the local declarations to the final `end`, with nothing in place of the holes.
    pub bytes: Vec<u8>,
    /// The holes with their offsets in `bytes`, in order.
    pub holes: Vec<(u32, Hole)>,
    /// Annotations on instructions, such as branch hints, with their offsets in `bytes`, in order.
    pub marks: Vec<(u32, Mark)>,
    pub global_accesses: Vec<Value>,
    /// The call instructions, in the order of their bytes.
    pub calls: Vec<Value>,
    /// The number of locals, including parameters.
    pub locals: u32,
    /// Bytes of the locals' declaration.
    pub locals_size: u32,
    pub uses_memory: bool,
    /// Bytes once the holes are filled: exact but for the widths of indices.
    pub size: u32,
    /// Present only if debug info is being kept.
    pub debug_map: Option<Box<DebugMap>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hole {
    /// The target of a direct call.
    Callee(Func),
    /// The type and the table of an indirect call.
    Indirect {
        ty: u32,
        table: u32,
    },
    Index(Item),
    HeapType(u32),
    /// The type of a block with several results.
    BlockType(Box<[Type]>),
    /// A whole pre-encoded operator: an index into [`Env::rare`].
    Rare(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Hint(Hint),
    Frequency(u8),
    /// `loc` is the call's offset in the input.
    IndirectCall {
        loc: u32,
    },
}

impl Hole {
    pub(super) fn of_call(callee: Callee) -> Self {
        match callee {
            Callee::Direct(func) => Self::Callee(func),
            Callee::Indirect { ty, table } => Self::Indirect { ty, table },
            Callee::Ref { ty } => Self::Index(Item::Type(ty)),
        }
    }

    pub fn size(&self, env: &Env) -> u32 {
        match self {
            Self::Callee(_) | Self::Index(Item::Func(_)) => env.func_index_size,
            Self::Indirect { .. } => 2,
            Self::Rare(id) => env.rare[*id as usize].bytes.len() as u32,
            _ => 1,
        }
    }
}

impl Code {
    /// Lists what `body` refers to, without encoding it: there are no bytes, and all offsets are 0.
    /// Types and the stack pointer are left out.
    pub fn references_of(body: &Body) -> Self {
        let mut code = Self::default();
        let mut holes = Vec::new();
        for (_, inst) in body.all_insts() {
            match body[inst].op {
                Op::Call(callee, _) | Op::TailCall(callee) => {
                    code.calls.push(inst);
                    holes.push(Hole::of_call(callee));
                }
                Op::GlobalGet(global) | Op::GlobalSet(global) => {
                    code.global_accesses.push(inst);
                    holes.push(Hole::Index(Item::Global(global)));
                }
                Op::Rare(id) => holes.push(Hole::Rare(id)),
                _ => {}
            }
        }
        // Constants are in no block.
        holes.extend(body.insts.values().filter_map(|inst| match inst.op {
            Op::RefFunc(func) => Some(Hole::Index(Item::Func(func))),
            _ => None,
        }));
        code.holes = holes.into_iter().map(|hole| (0, hole)).collect();
        code
    }

    pub fn hints(&self) -> impl Iterator<Item = (u32, Hint)> {
        self.marks.iter().filter_map(|&(offset, mark)| match mark {
            Mark::Hint(hint) => Some((offset, hint)),
            _ => None,
        })
    }

    /// The target of each direct call.
    pub fn callees(&self) -> impl Iterator<Item = Func> {
        self.holes.iter().filter_map(|(_, hole)| match hole {
            Hole::Callee(func) => Some(*func),
            _ => None,
        })
    }

    /// Bytes that the function takes in the module, with its length and its type index.
    pub fn footprint(&self) -> u32 {
        self.size + crate::ir::size::unsigned(self.size.into()) + 1
    }
}
