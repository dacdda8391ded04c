//! Dead argument elimination: removes parameters that are unused or always the same constant, and
//! results that no caller uses.

use cranelift_entity::PrimaryMap;

use crate::ir::{Block, Body, Func, Op, Signature, Type, Values, size, table};

use crate::program::{Function, Program};

/// What all the calls seen so far pass for one parameter.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Unseen,
    Constant(Op, Type),
    Varies,
}

struct Change {
    /// `Varies` marks the parameters to keep.
    params: Vec<Argument>,
    drops_results: bool,
    calls: u32,
}

/// Marks the edited functions stale.
pub fn prune_signatures(program: &mut Program) {
    let changes = find_changes(program);
    if changes.values().all(Option::is_none) {
        return;
    }
    for (func, entry) in program.funcs.iter_mut() {
        let Some(function) = entry else {
            continue;
        };
        for &call in &function.code.calls {
            if let Some(change) = function.body[call]
                .op
                .direct_callee()
                .and_then(|callee| changes[callee].as_ref())
            {
                let args: Values = change.kept(function.body.args(call)).collect();
                function.body.set_args(call, &args);
                if change.drops_results {
                    function.body.drop_results(call);
                }
                function.is_stale = true;
            }
        }
        let Some(change) = &changes[func] else {
            continue;
        };
        edit_callee(&mut function.body, change);
        function.origin.has_new_type = true;
        function.origin.params = change.kept(&function.origin.params).collect();
        function.is_stale = true;
        let old = program.env.signature(func);
        let results = if change.drops_results {
            Vec::new()
        } else {
            old.results.clone()
        };
        let signature = Signature {
            params: change.kept(&old.params).collect(),
            results,
        };
        program.env.funcs[func].ty = program.env.intern_signature(signature);
        program.env.funcs[func].reach = change.kept(&program.env.funcs[func].reach).collect();
        program.env.funcs[func]
            .summary
            .result
            .take_if(|_| change.drops_results);
    }
}

impl Change {
    fn kept<T: Copy>(&self, items: &[T]) -> impl Iterator<Item = T> {
        items
            .iter()
            .zip(&self.params)
            .filter(|(_, it)| **it == Argument::Varies)
            .map(|(&item, _)| item)
    }
}

fn find_changes(program: &Program) -> PrimaryMap<Func, Option<Change>> {
    let mut changes: PrimaryMap<Func, Option<Change>> = (program.funcs.iter())
        .map(|(func, function)| {
            let Function { body, code, .. } = function.as_ref().filter(|it| !it.is_pinned)?;
            // Without its results, a function's tail calls would have to become plain ones.
            let has_tail_call = code
                .calls
                .iter()
                .any(|&call| matches!(body[call].op, Op::TailCall(_)));
            let drops_results = !program.env.signature(func).results.is_empty() && !has_tail_call;
            Some(Change {
                params: vec![Argument::Unseen; body.params().len()],
                drops_results,
                calls: 0,
            })
        })
        .collect();
    let mut reads: PrimaryMap<Func, Vec<u32>> = table(program.funcs.len(), Vec::new());
    for (caller, function) in program.defined() {
        let (body, uses) = (&function.body, &function.uses);
        let mut handed_on = vec![0; body.params().len()];
        for &call in &function.code.calls {
            let Some((callee, Some(change))) = body[call]
                .op
                .direct_callee()
                .map(|it| (it, &mut changes[it]))
            else {
                continue;
            };
            change.calls += 1;
            let is_tail = matches!(body[call].op, Op::TailCall(_));
            change.drops_results &= !is_tail && body.results(call).all(|result| uses[result] == 0);
            for (index, (known, &arg)) in change.params.iter_mut().zip(body.args(call)).enumerate()
            {
                let passed = Argument::Constant(body[arg].op, body.ty(arg));
                if callee == caller && body.params()[index] == arg {
                    // A recursive call that passes a parameter on unchanged does not count as a
                    // use.
                    handed_on[index] += 1;
                } else if body[arg].op.is_constant() && [Argument::Unseen, passed].contains(known) {
                    *known = passed;
                } else {
                    *known = Argument::Varies;
                }
            }
        }
        let params = body.params().iter().zip(handed_on);
        reads[caller] = params
            .map(|(&param, own)| {
                if uses[param] == u8::MAX {
                    u32::MAX
                } else {
                    u32::from(uses[param]) - own
                }
            })
            .collect();
    }
    for (func, entry) in changes.iter_mut() {
        let Some(change) = entry else {
            continue;
        };
        for (param, &reads) in change.params.iter_mut().zip(&reads[func]) {
            // Each two-byte `local.get` becomes a copy of the constant, and each call loses one.
            let pays = |size: u32| {
                u64::from(size - 2) * u64::from(reads) <= u64::from(size) * u64::from(change.calls)
            };
            *param = match *param {
                _ if reads == 0 => Argument::Unseen,
                Argument::Constant(op, ty) if pays(size::constant(op, ty)) => *param,
                _ => Argument::Varies,
            };
        }
        entry.take_if(|it| {
            !it.drops_results && it.params.iter().all(|&param| param == Argument::Varies)
        });
    }
    changes
}

fn edit_callee(body: &mut Body, change: &Change) {
    let params = std::mem::take(&mut body[Block::ENTRY].params);
    body[Block::ENTRY].params = change.kept(&params).collect();
    let mut constants = rustc_hash::FxHashMap::default();
    for (&param, &argument) in params.iter().zip(&change.params) {
        if let Argument::Constant(op, ty) = argument {
            constants.insert(param, body.constant(op, ty));
        }
    }
    body.trace_replacements(|value| constants.get(&value).copied().unwrap_or(value));
    for block in body.blocks.keys() {
        body.map_uses(block, |value| {
            constants.get(&value).copied().unwrap_or(value)
        });
        if change.drops_results && body.terminator_op(block) == Op::Return {
            body.set_args(body.terminator(block), &[]);
        }
    }
}
