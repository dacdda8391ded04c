//! What a pass over one function may know about the rest of the module.

use cranelift_entity::PrimaryMap;
use inline_opt_config::Goal;
use rustc_hash::FxHashMap;

use super::{Callee, Effects, Func, Op, Reach, ReadOnly, Steer, Type};

#[derive(Default)]
pub struct Env {
    pub goal: Goal,
    /// By type index; `None` for struct and array types. New signatures are appended.
    pub types: Vec<Option<Signature>>,
    pub funcs: PrimaryMap<Func, FuncInfo>,
    pub globals: Vec<GlobalInfo>,
    /// Memory 0, the only one whose accesses are analysed.
    pub memory: MemoryInfo,
    /// Empty unless the linker has said which data is read-only.
    pub read_only: ReadOnly,
    /// The global that points into the shadow stack, once frames have been recovered.
    pub stack_pointer: Option<u32>,
    /// The module has frames and can call the host. The host may catch an exception that skipped
    /// some epilogues, and then return with the stack pointer too low.
    pub host_may_leak_stack: bool,
    /// The type index of each tag.
    pub tags: Vec<u32>,
    /// Maps (table, table index) to the function there, for tables that can never change.
    pub fixed_entries: FxHashMap<(u32, u64), Func>,
    /// Maps the input offset of an indirect call or a switch to the index that the profile saw most
    /// often, and that index's share of the runs.
    pub dominant_targets: FxHashMap<u32, (u32, f32)>,
    /// The operators behind [`Op::Rare`]. Their order depends on thread timing, so no decision may
    /// depend on their indices.
    pub rare: Vec<Rare>,
    /// Bytes that a function's index is expected to take.
    pub func_index_size: u32,
    /// The input uses the sign-extension operators, so the output may.
    pub has_sign_extension: bool,
    /// The same for `return_call`. `return_call_ref` belongs to another feature.
    pub has_tail_calls: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Type>,
    pub results: Vec<Type>,
}

#[derive(Clone, Debug)]
pub struct FuncInfo {
    /// A canonical type index: equal types have the same one.
    pub ty: u32,
    pub summary: Summary,
    /// How it accesses memory through each parameter. Parameters with no entry count as captured.
    pub reach: Box<[Reach]>,
    /// What the `always` and `never` settings ask for calls to it.
    pub steer: Steer,
}

/// What callers may rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub effects: Effects,
    pub returns: bool,
    /// The constant that every return gives, for a function with one numeric result.
    pub result: Option<u64>,
    /// It may call the host while no frame is live, so no epilogue would restore a stack pointer
    /// that the host left too low.
    pub leaks_stack: bool,
}

impl Summary {
    pub const UNKNOWN: Self = Self {
        effects: Effects::UNKNOWN_CALL,
        returns: true,
        result: None,
        leaks_stack: true,
    };
}

#[derive(Clone, Debug)]
pub struct GlobalInfo {
    pub mutable: bool,
    /// Two imported globals may alias.
    pub imported: bool,
    /// Its numeric value, when that can never change.
    pub constant: Option<u64>,
    /// It is never read, so writes to it are dead.
    pub unread: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryInfo {
    pub is_64: bool,
    pub shared: bool,
    /// A memory never shrinks below its initial size.
    pub min_bytes: u64,
}

/// An operator that no rewrite rule inspects, kept in encoded form.
#[derive(Clone, Debug)]
pub struct Rare {
    /// With the input's indices.
    pub bytes: Vec<u8>,
    pub effects: Effects,
    pub items: Vec<Item>,
    /// It makes a struct or an array.
    pub allocates: bool,
}

/// An entry in one of the module's index spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    Func(Func),
    Type(u32),
    Global(u32),
    Table(u32),
    Memory(u32),
    Tag(u32),
    Data(u32),
    Element(u32),
}

/// `memory.copy` or `memory.fill`, within memory 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bulk {
    Copy,
    Fill,
}

impl Env {
    pub fn bulk(&self, op: Op) -> Option<Bulk> {
        let Op::Rare(id) = op else { return None };
        match self.rare[id as usize].bytes[..] {
            [0xfc, 10, 0, 0] => Some(Bulk::Copy),
            [0xfc, 11, 0] => Some(Bulk::Fill),
            _ => None,
        }
    }

    pub fn func_type(&self, ty: u32) -> &Signature {
        self.types[ty as usize].as_ref().expect("a function type")
    }

    pub fn signature(&self, func: Func) -> &Signature {
        self.func_type(self.funcs[func].ty)
    }

    pub fn callee_signature(&self, callee: Callee) -> &Signature {
        match callee {
            Callee::Direct(func) => self.signature(func),
            Callee::Indirect { ty, .. } | Callee::Ref { ty } => self.func_type(ty),
        }
    }

    pub fn summary(&self, callee: Callee) -> Summary {
        match callee {
            Callee::Direct(func) => self.funcs[func].summary,
            _ => Summary::UNKNOWN,
        }
    }

    pub fn may_use_stack(&self, callee: Callee) -> bool {
        self.summary(callee).effects.contains(Effects::READS_GLOBAL)
    }

    /// Whether a call may return with the stack pointer lower than it found it.
    pub fn may_leak_stack(&self, callee: Callee) -> bool {
        let summary = self.summary(callee);
        self.host_may_leak_stack && summary.leaks_stack && summary.returns
    }

    /// The target of an indirect call whose last operand is `operand`, if the target is known and
    /// has exactly the call's type.
    pub fn certain_target(&self, callee: Callee, operand: Op) -> Option<Func> {
        let (ty, func) = match (callee, operand) {
            (Callee::Indirect { ty, table }, Op::Const(index)) => {
                (ty, *self.fixed_entries.get(&(table, index))?)
            }
            (Callee::Ref { ty }, Op::RefFunc(func)) => (ty, func),
            _ => return None,
        };
        (self.funcs[func].ty == ty).then_some(func)
    }

    pub fn allocates(&self, op: Op) -> bool {
        matches!(op, Op::Rare(id) if self.rare[id as usize].allocates)
    }

    /// A type index for a function that is only ever called directly.
    pub fn intern_signature(&mut self, signature: Signature) -> u32 {
        let signature = Some(signature);
        let known = self.types.iter().position(|other| *other == signature);
        known.unwrap_or_else(|| {
            self.types.push(signature);
            self.types.len() - 1
        }) as u32
    }
}
