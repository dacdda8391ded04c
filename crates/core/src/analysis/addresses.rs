//! Pointer provenance: which values derive from which of a given set of base addresses, the roots.

use cranelift_entity::PrimaryMap;

use crate::ir::{Body, Env, IntOp, Op, Reach, Value, Width, table};
use crate::support::members;

/// Each level of loop nesting can need another iteration. Real code takes two or three.
const MAX_TURNS: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Derivation {
    /// A bit for each root that the value may derive from.
    pub roots: u64,
    /// If set, the value is exactly its single root plus this offset.
    pub offset: Option<i32>,
}

impl Derivation {
    fn each_root(self) -> impl Iterator<Item = usize> {
        members(self.roots)
    }

    /// The root and the offset, if both are certain.
    pub fn exact(self) -> Option<(usize, i32)> {
        Some((self.roots.trailing_zeros() as usize, self.offset?))
    }
}

pub struct Addresses(PrimaryMap<Value, Derivation>);

impl std::ops::Index<Value> for Addresses {
    type Output = Derivation;
    fn index(&self, value: Value) -> &Derivation {
        &self.0[value]
    }
}

impl Addresses {
    pub const MAX_ROOTS: usize = 64;

    /// `None` if the analysis does not converge within `MAX_TURNS` iterations.
    pub fn new(body: &Body, roots: &[Value]) -> Option<Self> {
        let mut of = table(body.insts.len(), Derivation::default());
        for (index, &root) in roots.iter().enumerate() {
            of[root] = Derivation {
                roots: 1 << index,
                offset: Some(0),
            };
        }
        for _ in 0..MAX_TURNS {
            let mut is_settled = true;
            for (block, data) in body.blocks.iter() {
                for &inst in &data.insts {
                    let args = body.args(inst);
                    let (args, offset) = match (body[inst].op, args) {
                        (Op::Int(op @ (IntOp::Add | IntOp::Sub), Width::W32), &[base, other]) => {
                            let signed = |it: u64| {
                                if op == IntOp::Sub {
                                    it.wrapping_neg()
                                } else {
                                    it
                                }
                            };
                            let both = of[base].offset.zip(body.bits(other).map(signed));
                            (
                                args,
                                both.map(|(own, added)| own.wrapping_add(added as i32)),
                            )
                        }
                        (Op::Int(op, _), _) if op.is_test() => continue,
                        (Op::Int(..) | Op::Numeric(_), _) => (args, None),
                        (Op::Select, _) => (&args[..2], None),
                        _ => continue,
                    };
                    let roots = args.iter().fold(0, |roots, &arg| roots | of[arg].roots);
                    of[inst] = Derivation { roots, offset };
                }
                for edge in &data.edges {
                    for (&param, &arg) in body[edge.target].params.iter().zip(&edge.args) {
                        let new = of[arg].roots & !of[param].roots;
                        of[param].roots |= new;
                        is_settled &= new == 0 || edge.target > block;
                    }
                }
            }
            if is_settled {
                return Some(Self(of));
            }
        }
        None
    }

    /// The addresses whose roots are the body's reads of `global`, and those reads. `None` also if
    /// there are too many.
    pub fn from_global(body: &Body, global: u32) -> Option<(Self, Vec<Value>)> {
        let insts = body.all_insts().map(|(_, inst)| inst);
        let reads = Vec::from_iter(insts.filter(|&inst| body[inst].op == Op::GlobalGet(global)));
        let addresses = (reads.len() <= Self::MAX_ROOTS).then(|| Self::new(body, &reads))??;
        Some((addresses, reads))
    }

    /// Calls `visit` with each root that `inst` may access or capture, and the spans relative to
    /// that root.
    pub fn for_each_reach(
        &self,
        env: &Env,
        body: &Body,
        inst: Value,
        mut visit: impl FnMut(usize, Reach),
    ) {
        for (operand, &arg) in body.args(inst).iter().enumerate() {
            if self[arg].roots == 0 {
                continue;
            }
            let reach = body.reach(env, inst, operand).moved(self[arg].offset);
            if reach != Reach::NONE {
                self[arg].each_root().for_each(|root| visit(root, reach));
            }
        }
    }
}

/// How a function may access memory through each parameter. Parameters with no entry count as
/// captured.
pub fn parameter_reach(env: &Env, body: &Body) -> Box<[Reach]> {
    let params = &body.params()[..body.params().len().min(Addresses::MAX_ROOTS)];
    let is_wanted = env.stack_pointer.is_some() && !params.is_empty();
    let Some(addresses) = is_wanted.then(|| Addresses::new(body, params)).flatten() else {
        return Box::default();
    };
    let mut all = vec![Reach::NONE; params.len()];
    for (_, inst) in body.all_insts() {
        addresses.for_each_reach(env, body, inst, |param, reach| {
            all[param] = all[param].union(reach)
        });
    }
    all.into()
}
