//! SSA construction for variables that are assigned in several places.

use cranelift_entity::PrimaryMap;

use super::{Block, Body, Op, Preds, Type, Value, loop_ends, table};

/// The reads and writes of a set of variables. The user of this type picks their numbers.
#[derive(Default)]
pub struct Variables {
    reads: Vec<(u32, Block, Value)>,
    writes: Vec<(u32, Block, Value)>,
}

/// A variable that is live into an exception handler: the variable, the block that opens the try,
/// and the landing block.
pub type Landing = (u32, Block, Block);

impl Variables {
    /// Returns a placeholder for the variable's value on entry to `block`.
    pub fn read(&mut self, body: &mut Body, variable: u32, block: Block, ty: Type) -> Value {
        let stand_in = body.make(Op::Param, &[], &[ty]);
        self.reads.push((variable, block, stand_in));
        stand_in
    }

    /// Replaces each use in `block` of a chosen value with a read of a variable, whose number is
    /// that value's id.
    pub fn read_uses(&mut self, body: &mut Body, block: Block, is_chosen: impl Fn(Value) -> bool) {
        let mut read = Vec::new();
        body.for_each_use(block, |value| {
            read.extend(is_chosen(value).then_some(value))
        });
        read.sort_unstable();
        read.dedup();
        let stand_ins: Vec<Value> = (read.iter())
            .map(|&value| self.read(body, value.0, block, body.ty(value)))
            .collect();
        if !read.is_empty() {
            body.map_uses(block, |value| {
                read.binary_search(&value)
                    .map_or(value, |place| stand_ins[place])
            });
        }
    }

    /// Records the variable's value on leaving `block`. The last write wins.
    pub fn write(&mut self, variable: u32, block: Block, value: Value) {
        self.writes.push((variable, block, value));
    }

    /// Adds block parameters where definitions meet, and replaces every placeholder. A variable
    /// that was never written is zero. `enter_landing` maps the value before a try to the value in
    /// its handler.
    ///
    /// The work for each variable is the size of its live range.
    pub fn resolve(
        mut self,
        body: &mut Body,
        mut enter_landing: impl FnMut(&mut Body, Landing, Value) -> Value,
    ) -> Resolved {
        let preds = Preds::new(body);
        let loop_end = loop_ends(body);
        let key = |it: &(u32, Block, Value)| u64::from(it.0) << 32 | u64::from(it.1.0);
        self.reads.sort_by_key(key);
        self.writes.sort_by_key(key);
        let mut aliases = Aliases(body.insts.keys().collect());
        let mut added = Vec::new();
        let mut range = LiveRange::new(body.blocks.len());

        for reads in self.reads.chunk_by(|a, b| a.0 == b.0) {
            let (variable, _, first) = reads[0];
            let ty = body.ty(first);
            let writes = &self.writes[self.writes.partition_point(|it| it.0 < variable)..];
            let writes = &writes[..writes.partition_point(|it| it.0 == variable)];
            range.find(variable, reads, writes, &preds);

            let mut merges = Vec::new();
            for index in 0..range.live_in.len() {
                let block = range.live_in[index];
                let next_write = || writes.get(writes.partition_point(|it| it.1 < block));
                let changes_in_loop =
                    loop_end[block] > 0 && next_write().is_some_and(|it| it.1.0 < loop_end[block]);
                let mut incoming = (preds.of(block).iter())
                    .filter(|pred| pred.block < block)
                    .map(|pred| aliases.root(range.on_exit(variable, pred.block)));
                let value = match incoming.next() {
                    None => body.zero(ty),
                    Some(value) if changes_in_loop || incoming.any(|other| other != value) => {
                        merges.push(block);
                        body.add_param(block, ty)
                    }
                    Some(value) => match preds.of(block)[0] {
                        pred if pred.edge > 0 && body.terminator_op(pred.block) == Op::Try => {
                            enter_landing(body, (variable, pred.block, block), value)
                        }
                        _ => value,
                    },
                };
                range.on_entry[block] = value;
            }
            for &(_, block, stand_in) in reads {
                aliases.0[stand_in] = range.on_entry[block];
            }
            added.extend((merges.iter()).map(|&it| (variable, it, range.on_entry[it])));
            for &pred in merges.iter().flat_map(|&block| preds.of(block)) {
                let value = range.on_exit(variable, pred.block);
                body[pred].args.push(value);
            }
        }
        for block in body.blocks.keys() {
            body.map_uses(block, |value| aliases.root(value));
        }
        Resolved {
            merges: added,
            aliases,
        }
    }
}

pub struct Resolved {
    /// Each new parameter, with its variable and its block.
    pub merges: Vec<(u32, Block, Value)>,
    aliases: Aliases,
}

impl Resolved {
    /// The value that replaced a placeholder. Any other value maps to itself.
    pub fn value(&mut self, value: Value) -> Value {
        self.aliases.root(value)
    }
}

struct Aliases(PrimaryMap<Value, Value>);

impl Aliases {
    fn root(&mut self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value).filter(|&&next| next != value) {
            self.0[value] = self.0.get(next).copied().unwrap_or(next);
            value = next;
        }
        value
    }
}

/// One variable's live range. Entries are tagged with the variable, so that the tables can be
/// reused without clearing.
struct LiveRange {
    live_in: Vec<Block>,
    live_stamp: PrimaryMap<Block, Option<u32>>,
    written: PrimaryMap<Block, Option<(u32, Value)>>,
    on_entry: PrimaryMap<Block, Value>,
}

impl LiveRange {
    fn new(blocks: usize) -> Self {
        Self {
            live_in: Vec::new(),
            live_stamp: table(blocks, None),
            written: table(blocks, None),
            on_entry: table(blocks, Value(0)),
        }
    }

    fn find(
        &mut self,
        variable: u32,
        reads: &[(u32, Block, Value)],
        writes: &[(u32, Block, Value)],
        preds: &Preds,
    ) {
        for &(_, block, value) in writes {
            self.written[block] = Some((variable, value));
        }
        self.live_in.clear();
        for &(_, block, _) in reads {
            self.mark(variable, block);
        }
        let mut next = 0;
        while let Some(&block) = self.live_in.get(next) {
            next += 1;
            for pred in preds.of(block) {
                if self.written_in(variable, pred.block).is_none() {
                    self.mark(variable, pred.block);
                }
            }
        }
        // A live range is mostly dense, and then listing it anew is quicker than sorting it.
        let bounds = self.live_in.iter().min().zip(self.live_in.iter().max());
        let span = bounds.map_or(0..0, |(first, last)| first.0..last.0 + 1);
        if span.len() <= 4 * self.live_in.len() {
            self.live_in.clear();
            let is_live = |it: &Block| self.live_stamp[*it] == Some(variable);
            self.live_in.extend(span.map(Block).filter(is_live));
        } else {
            self.live_in.sort_unstable();
        }
    }

    fn mark(&mut self, variable: u32, block: Block) {
        if self.live_stamp[block].replace(variable) != Some(variable) {
            self.live_in.push(block);
        }
    }

    fn written_in(&self, variable: u32, block: Block) -> Option<Value> {
        self.written[block].and_then(|(owner, value)| (owner == variable).then_some(value))
    }

    fn on_exit(&self, variable: u32, block: Block) -> Value {
        (self.written_in(variable, block)).unwrap_or(self.on_entry[block])
    }
}
