//! A function body: flat tables of instructions, blocks and regions.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::trace_tree::Trace;
use super::{Block, Frame, Func, Note, Op, Region, Type, Value, Width, table};

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Body {
    /// Also holds instructions that no block lists any more.
    pub insts: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub regions: PrimaryMap<Region, RegionData>,
    /// For each switch, the edge that each case takes; the default comes last.
    pub cases: Vec<Arc<[u32]>>,
    pub try_vars: Vec<Type>,
    /// Disables value numbering, because reusing values made this function need too many locals.
    pub skips_value_numbering: bool,
    /// The function's shadow-stack frame and those of inlined callees. Parents come first.
    pub frames: PrimaryMap<Frame, FrameData>,
    /// Frame optimizations may have moved slots or removed stores, so the input's debug info no
    /// longer describes the frame.
    pub frame_is_edited: bool,
    /// The body manipulates the stack pointer explicitly, so `frames` must be empty.
    pub moves_stack_pointer: bool,
    /// Blocks whose `runs` is at least this are hot: they give up no speed for size.
    pub hot_runs: f32,
    /// Hot blocks may also grow for speed. Whoever sets this checks the result against the limits.
    pub may_grow: bool,
    /// `None` unless there is debug info to keep.
    pub trace: Option<Box<Trace>>,
    operands: Vec<Value>,
    constants: FxHashMap<Constant, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Constant(Op, Type);

// Nearly all constants are numbers, and few have the same bits in two types.
impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Self(Op::Const(bits), _) => state.write_u64(bits),
            Self(op, ty) => (op, ty).hash(state),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// `None` for no result, and for several: those follow as [`Op::Result`] values.
    pub ty: Option<Type>,
    pub note: Note,
    /// The offset in the input of the instruction that this one came from.
    pub loc: u32,
    first_operand: u32,
    operand_count: u16,
    several_results: u16,
}

#[derive(Debug, Default)]
pub struct BlockData {
    /// For the entry block, the function's parameters; for a landing block (the start of an
    /// exception handler), the caught values.
    pub params: Values,
    /// Ends with the terminator.
    pub insts: Values,
    pub edges: SmallVec<[Edge; 2]>,
    pub region: Region,
    /// The block's frequency per call of the function, if a profile or an estimate has set it.
    pub runs: f32,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
}

/// An exception-handling region. It is entered only by the edges of an [`Op::Try`], but any edge
/// may leave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegionData {
    pub parent: Region,
    pub kind: RegionKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Root,
    TryTable(Vec<Clause>),
    LegacyTry(Vec<Clause>),
    /// What is thrown here counts as thrown directly in the given enclosing region.
    Delegate(Region),
    /// The body of a legacy `catch`. It has the same parent as its try body.
    Catch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clause {
    /// `None` catches everything.
    pub tag: Option<u32>,
    /// Whether the handler also receives the `exnref`, after the payload.
    pub with_ref: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameData {
    /// The innermost frame that is live whenever this one is.
    pub parent: Frame,
    /// 0 for a frame that is kept only because its epilogue restores the stack pointer.
    pub bytes: u32,
    /// Its address is rounded down to a multiple of this, if that is above the stack's alignment.
    pub align: u32,
    /// The input function wrote the frame and never read it. Programs do that to wipe secrets that
    /// earlier calls left on the stack.
    pub is_write_only: bool,
}

impl Edge {
    pub fn new(target: Block, args: &[Value]) -> Self {
        Self {
            target,
            args: Values::from_slice(args),
        }
    }
}

// Not derived: `SmallVec::clone` copies element by element.
impl Clone for Edge {
    fn clone(&self) -> Self {
        Self::new(self.target, &self.args)
    }
}

impl Clone for BlockData {
    fn clone(&self) -> Self {
        let edges = match &self.edges[..] {
            [] => SmallVec::new(),
            [a, b] => SmallVec::from_buf([a.clone(), b.clone()]),
            _ => self.edges.clone(),
        };
        Self {
            params: Values::from_slice(&self.params),
            insts: Values::from_slice(&self.insts),
            edges,
            ..*self
        }
    }
}

impl Default for Body {
    fn default() -> Self {
        let root = RegionData {
            parent: Region::ROOT,
            kind: RegionKind::Root,
        };
        Self {
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            regions: vec![root].into(),
            cases: Vec::new(),
            try_vars: Vec::new(),
            skips_value_numbering: false,
            frames: PrimaryMap::new(),
            frame_is_edited: false,
            moves_stack_pointer: false,
            hot_runs: f32::INFINITY,
            may_grow: false,
            trace: None,
            operands: Vec::new(),
            constants: FxHashMap::default(),
        }
    }
}

impl Body {
    /// An empty body with room for one about as large as `other`.
    pub fn sized_like(other: &Self) -> Self {
        let mut body = Self {
            skips_value_numbering: other.skips_value_numbering,
            hot_runs: other.hot_runs,
            may_grow: other.may_grow,
            frame_is_edited: other.frame_is_edited,
            ..Self::default()
        };
        body.insts.reserve(other.insts.len());
        body.blocks.reserve(other.blocks.len());
        body.operands.reserve(other.operands.len());
        body.constants.reserve(other.constants.len());
        body
    }

    /// A body that takes `params` and has an entry block with nothing in it yet.
    pub fn with_params(params: &[Type]) -> Self {
        let mut body = Self::default();
        let entry = body.add_block(Region::ROOT);
        body[entry].runs = 1.0;
        for &ty in params {
            body.add_param(entry, ty);
        }
        body
    }

    /// A body that takes `params` and traps at once.
    pub fn trapping(params: &[Type]) -> Self {
        let mut body = Self::with_params(params);
        body.append(Block::ENTRY, Op::Unreachable, &[], &[]);
        body
    }

    /// Makes room for the body of a function that has this many bytes of code.
    pub fn reserve_for_code(&mut self, bytes: usize) {
        self.insts.reserve(bytes / 3);
        self.operands.reserve(bytes / 3);
        self.blocks.reserve(bytes / 20);
        self.constants.reserve((bytes / 24).min(256));
    }

    pub fn shrink_to_fit(&mut self) {
        self.insts.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.operands.shrink_to_fit();
        // Constants created after this may duplicate existing ones, which is harmless.
        self.constants = FxHashMap::default();
    }

    pub fn add_block(&mut self, region: Region) -> Block {
        self.blocks.push(BlockData {
            region,
            ..BlockData::default()
        })
    }

    pub fn has_hot_code(&self) -> bool {
        self.hot_runs.is_finite()
    }

    pub fn is_hot(&self, block: Block) -> bool {
        self[block].runs >= self.hot_runs
    }

    pub fn grows_for_speed(&self, block: Block) -> bool {
        self.may_grow && self.is_hot(block)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.make(Op::Param, &[], &[ty]);
        self[block].params.push(param);
        param
    }

    /// Creates an instruction that is in no block yet.
    pub fn make(&mut self, op: Op, args: &[Value], results: &[Type]) -> Value {
        let several = if results.len() > 1 { results } else { &[] };
        let inst = self.insts.push(Inst {
            op,
            ty: results.first().copied().filter(|_| several.is_empty()),
            note: Note::default(),
            loc: 0,
            first_operand: self.operands.len() as u32,
            operand_count: args.len() as u16,
            several_results: several.len() as u16,
        });
        // Calling `memcpy` would take longer than copying one or two operands.
        match *args {
            [] => {}
            [a] => self.operands.push(a),
            [a, b] => self.operands.extend([a, b]),
            _ => self.operands.extend_from_slice(args),
        }
        for &ty in several {
            self.make(Op::Result, &[inst], &[ty]);
        }
        inst
    }

    /// Adds an instruction at the end of `block`.
    pub fn append(&mut self, block: Block, op: Op, args: &[Value], results: &[Type]) -> Value {
        let inst = self.make(op, args, results);
        self[block].insts.push(inst);
        inst
    }

    /// Adds an instruction just before the terminator of `block`.
    pub fn insert_last(&mut self, block: Block, inst: Value) {
        let insts = &mut self[block].insts;
        insts.insert(insts.len() - 1, inst);
    }

    /// Ends `block` with a jump.
    pub fn append_jump(&mut self, block: Block, edge: Edge) {
        self.append(block, Op::Jump, &[], &[]);
        self[block].edges = smallvec::smallvec![edge];
    }

    /// Turns the terminator of `block` into a jump.
    pub fn replace_with_jump(&mut self, block: Block, edge: Edge) {
        self[block].insts.pop();
        self.append_jump(block, edge);
    }

    /// Turns the terminator of `block` into a branch on a new comparison.
    pub fn replace_with_branch(
        &mut self,
        block: Block,
        op: Op,
        args: [Value; 2],
        edges: [Edge; 2],
    ) {
        let (branch, test) = (self.terminator(block), self.make(op, &args, &[Type::I32]));
        self.inherit_place(test, branch);
        self.insert_last(block, test);
        self[branch].op = Op::Branch;
        self.set_args(branch, &[test]);
        self[block].edges = edges.into();
    }

    /// Interns a constant.
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&value) = self.constants.get(&Constant(op, ty)) {
            return value;
        }
        let value = self.make(op, &[], &[ty]);
        self.constants.insert(Constant(op, ty), value);
        value
    }

    /// How many values are not constants, in a body that is being built.
    pub fn computed_values(&self) -> usize {
        self.insts.len() - self.constants.len()
    }

    pub fn int(&mut self, width: Width, bits: u64) -> Value {
        self.constant(Op::Const(bits & width.mask()), width.ty())
    }

    /// The initial value of a local of this type. For a non-null reference it is never read.
    pub fn zero(&mut self, ty: Type) -> Value {
        match ty {
            Type::Ref(reference) => self.constant(Op::Zero, Type::Ref(reference.nullable())),
            Type::V128 => self.constant(Op::Zero, ty),
            _ => self.constant(Op::Const(0), ty),
        }
    }

    pub fn args(&self, inst: Value) -> &[Value] {
        let inst = &self.insts[inst];
        &self.operands[inst.first_operand as usize..][..inst.operand_count.into()]
    }

    pub fn args_mut(&mut self, inst: Value) -> &mut [Value] {
        let inst = &self.insts[inst];
        &mut self.operands[inst.first_operand as usize..][..inst.operand_count.into()]
    }

    pub fn set_args(&mut self, inst: Value, args: &[Value]) {
        let inst = &mut self.insts[inst];
        inst.first_operand = self.operands.len() as u32;
        inst.operand_count = args.len() as u16;
        self.operands.extend_from_slice(args);
    }

    pub fn results(
        &self,
        inst: Value,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + use<> {
        let data = &self.insts[inst];
        let ids = match data.ty {
            Some(_) => inst.0..inst.0 + 1,
            None => inst.0 + 1..inst.0 + 1 + u32::from(data.several_results),
        };
        ids.map(Value)
    }

    pub fn result_types(&self, inst: Value) -> SmallVec<[Type; 4]> {
        self.results(inst).map(|result| self.ty(result)).collect()
    }

    /// Removes a call's results, which must be unused.
    pub fn drop_results(&mut self, inst: Value) {
        self[inst].ty = None;
        self[inst].several_results = 0;
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty.expect("an operand has one result")
    }

    /// The bits of a numeric constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].insts.last().expect("a block has a terminator")
    }

    pub fn terminator_op(&self, block: Block) -> Op {
        self[self.terminator(block)].op
    }

    /// The instructions of `block` before its terminator.
    pub fn straight(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[..insts.len() - 1]
    }

    pub fn params(&self) -> &[Value] {
        &self[Block::ENTRY].params
    }

    /// Every instruction with its block, in order.
    pub fn all_insts(&self) -> impl Iterator<Item = (Block, Value)> {
        (self.blocks.iter())
            .flat_map(|(block, data)| data.insts.iter().map(move |&inst| (block, inst)))
    }

    /// Every direct call with its block and callee, in order.
    pub fn direct_calls(&self) -> impl Iterator<Item = (Block, Value, Func)> {
        (self.all_insts())
            .filter_map(|(block, inst)| Some((block, inst, self[inst].op.direct_callee()?)))
    }

    /// Like [`Self::direct_calls`], with each call's index among the calls to the same callee.
    pub fn numbered_calls(&self) -> impl Iterator<Item = (Block, Value, Func, u32)> {
        let mut seen: FxHashMap<Func, u32> = FxHashMap::default();
        self.direct_calls().map(move |(block, call, callee)| {
            let ordinal = seen.entry(callee).and_modify(|it| *it += 1).or_insert(0);
            (block, call, callee, *ordinal)
        })
    }

    /// Calls `visit` for each operand and each edge argument in `block`.
    pub fn for_each_use(&self, block: Block, mut visit: impl FnMut(Value)) {
        let data = &self[block];
        for &inst in &data.insts {
            self.args(inst).iter().copied().for_each(&mut visit);
        }
        for edge in &data.edges {
            edge.args.iter().copied().for_each(&mut visit);
        }
    }

    /// Rewrites each operand and each edge argument in `block`.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block];
        for &inst in &data.insts {
            let inst = &self.insts[inst];
            let args = &mut self.operands[inst.first_operand as usize..];
            for arg in &mut args[..inst.operand_count.into()] {
                *arg = map(*arg);
            }
        }
        for arg in data.edges.iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }

    pub fn use_counts(&self) -> PrimaryMap<Value, u32> {
        let mut counts = table(self.insts.len(), 0);
        for block in self.blocks.keys() {
            self.for_each_use(block, |value| counts[value] += 1);
        }
        counts
    }

    /// The block that defines each value; the entry block for constants.
    pub fn defining_blocks(&self) -> PrimaryMap<Value, Block> {
        let mut blocks = table(self.insts.len(), Block::ENTRY);
        for (block, data) in self.blocks.iter() {
            for &value in data.params.iter().chain(&data.insts) {
                blocks[value] = block;
                if self[value].several_results > 0 {
                    (self.results(value)).for_each(|result| blocks[result] = block);
                }
            }
        }
        blocks
    }

    /// `region` and its ancestors, innermost first.
    pub fn enclosing(&self, region: Region) -> impl Iterator<Item = Region> {
        std::iter::successors(Some(region), |&inner| {
            (inner != Region::ROOT).then(|| self.regions[inner].parent)
        })
    }

    /// The innermost try body whose clauses apply to an exception thrown in `region`, or the root.
    pub fn catcher(&self, mut region: Region) -> Region {
        loop {
            match self.regions[region].kind {
                RegionKind::Catch => region = self.regions[region].parent,
                RegionKind::Delegate(to) => region = to,
                _ => return region,
            }
        }
    }
}

macro_rules! index_by {
    ($id:ty, $data:ty, $field:ident) => {
        impl Index<$id> for Body {
            type Output = $data;
            fn index(&self, id: $id) -> &$data {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for Body {
            fn index_mut(&mut self, id: $id) -> &mut $data {
                &mut self.$field[id]
            }
        }
    };
}

index_by!(Value, Inst, insts);
index_by!(Block, BlockData, blocks);

impl std::fmt::Display for Body {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let list = |values: &[Value]| {
            let show = |&value: &Value| match self.bits(value) {
                Some(bits) => bits.to_string(),
                None => value.to_string(),
            };
            values.iter().map(show).collect::<Vec<_>>().join(", ")
        };
        for (block, data) in self.blocks.iter() {
            writeln!(f, "{block}({}) in {}:", list(&data.params), data.region)?;
            for &inst in &data.insts {
                writeln!(
                    f,
                    "  {inst} = {:?} {}",
                    self[inst].op,
                    list(self.args(inst))
                )?;
            }
            for edge in &data.edges {
                writeln!(f, "  -> {}({})", edge.target, list(&edge.args))?;
            }
        }
        Ok(())
    }
}
