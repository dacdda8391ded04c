//! Functions with several results: the first is returned, and the others pass through new globals.
//!
//! A function stores them just before it returns, and its caller reads them at once, so one global
//! for each position and type serves the whole module. Blocks need nothing: SSA has no block types.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Block, Body, Callee, Env, Func, GlobalInfo, Item, Op, Signature, Summary, Type, Value, Values,
    Width,
};
use crate::module::{Declarations, Links};
use crate::program::Program;

/// The lowered form of a function type.
struct Lowered {
    ty: u32,
    /// The global for each result but the first.
    globals: Vec<u32>,
    /// How many unused `i32` parameters are appended. They keep the type distinct from all others,
    /// so that an indirect call with the wrong type still traps.
    padding: usize,
}

pub fn lower(program: &mut Program, declarations: &mut Declarations) {
    let links = declarations.links();
    let (used, indirect) = types_in_use(program);
    let mut outside = types_seen_outside(program, &links, &indirect);
    if declarations.has_typed_table() {
        outside.extend(&indirect);
    }
    let mut globals = FxHashMap::default();
    let mut types = FxHashMap::default();
    for ty in used {
        let env = &mut program.env;
        let mut signature = env.func_type(ty).clone();
        if signature.results.len() < 2 || signature.results.iter().any(Type::is_reference_type) {
            continue;
        }
        // The host sees this type, so the module will be refused anyway. Lower nothing, which keeps
        // tail calls between multi-value functions valid.
        if outside.contains(&ty) {
            return;
        }
        let extra = signature.results.split_off(1);
        let global_of = |(position, ty): (usize, Type)| {
            *(globals.entry((position, ty))).or_insert_with(|| add_global(env, declarations, ty))
        };
        let globals = extra.into_iter().enumerate().map(global_of).collect();
        let padding = match indirect.contains(&ty) {
            true => pad(env, &mut signature),
            false => 0,
        };
        let lowered = Lowered {
            ty: env.intern_signature(signature),
            globals,
            padding,
        };
        types.insert(ty, lowered);
    }
    if !types.is_empty() {
        rewrite(program, &types);
    }
}

/// The types of functions and calls, in order; and those that an indirect call may test.
fn types_in_use(program: &Program) -> (Vec<u32>, FxHashSet<u32>) {
    let (mut used, mut indirect) = (Vec::new(), FxHashSet::default());
    for (func, function) in program.defined() {
        let ty = program.env.funcs[func].ty;
        used.push(ty);
        indirect.extend(function.is_pinned.then_some(ty));
        for &call in &function.code.calls {
            match function.body[call].op.callee() {
                Some(Callee::Direct(callee)) => used.push(program.env.funcs[callee].ty),
                Some(Callee::Indirect { ty, .. } | Callee::Ref { ty }) => {
                    used.push(ty);
                    indirect.insert(ty);
                }
                None => {}
            }
        }
    }
    used.sort_unstable();
    used.dedup();
    (used, indirect)
}

/// The types of functions that the host may call or provide. These can't be changed.
fn types_seen_outside(
    program: &Program,
    links: &Links,
    indirect: &FxHashSet<u32>,
) -> FxHashSet<u32> {
    let env = &program.env;
    let exported = links.exports.iter().map(|(_, item)| item);
    let mut types: FxHashSet<u32> = (links.imports.iter().chain(exported))
        .filter_map(|item| match *item {
            Item::Func(func) => Some(env.funcs[func].ty),
            _ => None,
        })
        .collect();
    let mut insts = program.defined().flat_map(|(_, it)| it.body.insts.values());
    let mut rare_items = env.rare.iter().flat_map(|rare| &rare.items);
    let references_may_cross = links.has_subtypes
        || links.tables.iter().any(|table| !table.is_private)
        || (links.needs.iter()).any(|(item, needed)| {
            matches!(item, Item::Global(_)) && needed.iter().any(|it| matches!(it, Item::Func(_)))
        })
        || rare_items.any(|item| matches!(item, Item::Table(_) | Item::Element(_)))
        || insts.any(|inst| {
            matches!(inst.op, Op::RefFunc(_))
                || matches!(inst.op.callee(), Some(Callee::Ref { .. }))
        });
    if references_may_cross {
        types.extend(indirect);
    }
    types
}

fn add_global(env: &mut Env, declarations: &mut Declarations, ty: Type) -> u32 {
    env.globals.push(GlobalInfo {
        mutable: true,
        imported: false,
        constant: None,
        unread: false,
    });
    declarations.add_global(ty)
}

/// Adds parameters until no other type has this signature, and tells how many.
fn pad(env: &Env, signature: &mut Signature) -> usize {
    let before = signature.params.len();
    while env.types.iter().flatten().any(|other| other == signature) {
        signature.params.push(Type::I32);
    }
    signature.params.len() - before
}

fn rewrite(program: &mut Program, types: &FxHashMap<u32, Lowered>) {
    let Program { env, funcs, .. } = program;
    let of_func = |func: Func| types.get(&env.funcs[func].ty);
    let of_callee = |callee| match callee {
        Callee::Direct(func) => of_func(func),
        Callee::Indirect { ty, .. } | Callee::Ref { ty } => types.get(&ty),
    };
    for (func, function) in funcs.iter_mut() {
        let Some(function) = function else { continue };
        let (body, own) = (&mut function.body, of_func(func));
        let mut replaced = FxHashMap::default();
        for block in body.blocks.keys() {
            let mut insts = Values::new();
            for inst in std::mem::take(&mut body[block].insts) {
                match (body[inst].op.callee().and_then(of_callee), own) {
                    (Some(callee), _) => call(body, inst, callee, &mut insts, &mut replaced),
                    (_, Some(own)) if body[inst].op == Op::Return => {
                        store_results(body, inst, own, &mut insts);
                    }
                    _ => insts.push(inst),
                }
            }
            body[block].insts = insts;
        }
        let replacement = |value| replaced.get(&value).copied().unwrap_or(value);
        for block in body.blocks.keys() {
            body.map_uses(block, replacement);
        }
        body.trace_replacements(replacement);
        for _ in 0..own.map_or(0, |it| it.padding) {
            body.add_param(Block::ENTRY, Type::I32);
        }
        function.origin.has_new_type |= own.is_some();
        let calls = body.all_insts().map(|(_, inst)| inst);
        function.code.calls = calls.filter(|&it| body[it].op.callee().is_some()).collect();
        function.is_stale = true;
    }
    // Any function may now write the globals, through its callees.
    for (func, _) in funcs.iter().filter(|(_, function)| function.is_some()) {
        let info = &mut env.funcs[func];
        info.ty = types.get(&info.ty).map_or(info.ty, |lowered| lowered.ty);
        info.summary = Summary::UNKNOWN;
    }
}

/// Replaces `old` with a single-result call and reads of the globals. Records each old result's new
/// value in `replaced`.
fn call(
    body: &mut Body,
    old: Value,
    callee: &Lowered,
    insts: &mut Values,
    replaced: &mut FxHashMap<Value, Value>,
) {
    let (mut op, mut args) = (body[old].op, Values::from_slice(body.args(old)));
    let mut params = args.len();
    if let Op::Call(Callee::Indirect { ty, .. }, _) | Op::TailCall(Callee::Indirect { ty, .. }) =
        &mut op
    {
        (*ty, params) = (callee.ty, params - 1);
    }
    let zero = body.int(Width::W32, 0);
    args.insert_many(params, std::iter::repeat_n(zero, callee.padding));

    // A tail call has no results to read: its callee leaves them in the globals for our caller.
    let (results, types): (Values, _) = (body.results(old).collect(), body.result_types(old));
    let new = body.make(op, &args, &types[..types.len().min(1)]);
    body[new].note = body[old].note;
    let mut values = vec![new];
    for (&global, &ty) in callee.globals.iter().zip(types.iter().skip(1)) {
        values.push(body.make(Op::GlobalGet(global), &[], &[ty]));
    }
    values.iter().for_each(|&it| body.inherit_place(it, old));
    insts.extend_from_slice(&values);
    replaced.extend(results.into_iter().zip(values));
}

fn store_results(body: &mut Body, exit: Value, own: &Lowered, insts: &mut Values) {
    let results = Values::from_slice(body.args(exit));
    for (&global, &result) in own.globals.iter().zip(&results[1..]) {
        let store = body.make(Op::GlobalSet(global), &[result], &[]);
        body.inherit_place(store, exit);
        insts.push(store);
    }
    body.set_args(exit, &results[..1]);
    insts.push(exit);
}
