//! From the input's bytes to a program: reads, lifts and marks every function.

use cranelift_entity::PrimaryMap;
use inline_opt_config::{Preset, Settings};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inline::{InputCalls, Steering};
use crate::ir::{Body, Callee, Env, Func, Item, Op, opcode, table};
use crate::lift::{self, RareTable};
use crate::module::{self, Customs, FuncNames, Input, Links, Shell};
use crate::profile::{FuncCounts, ModuleCounts};
use crate::program::{Function, Program};
use crate::{Error, Options, Report, parallel, simplify};

pub struct Loaded<'a> {
    pub program: Program,
    pub shell: Shell,
    pub links: Links,
    pub customs: Customs<'a>,
    pub names: FuncNames<'a>,
    /// Empty unless the report is to list the decisions.
    pub input_calls: InputCalls,
}

/// The functions in `frugal` are to reuse no values.
pub fn load<'a>(
    wasm: &'a [u8],
    settings: &Settings,
    options: &Options<'_>,
    frugal: &[Func],
    report: &mut Report,
) -> Result<Loaded<'a>, Error> {
    let Input {
        mut env,
        canonical,
        shell,
        mut customs,
        bodies,
        code_size,
        has_shared_memory,
    } = module::read(wasm)?;
    report.code_before = code_size;
    customs.read_debug_info(settings, options, &env);
    report.warnings.extend(customs.warnings());
    if settings.max_growth.is_none() && settings.preset != Preset::Size {
        // A verdict in a loop must not change when functions are added elsewhere.
        env.func_index_size = 2;
    }
    let links = shell.links();
    let names = FuncNames::new(&customs, &links, env.funcs.len());
    let steering = Steering::new(settings, &names, &mut env)?;
    let code: Vec<_> = bodies.iter().map(|(_, code)| code).collect();
    let first = (env.funcs.len() - code.len()) as u32;
    let counts = ModuleCounts::load(settings, wasm, &code, first, &names, report)?;

    let progress = options.stage("reading", bodies.len());
    let named_outside_code: FxHashSet<Item> = links
        .exports
        .iter()
        .map(|&(_, item)| item)
        .chain(links.needs.values().flatten().copied())
        .collect();
    let rare = RareTable::new(has_shared_memory);
    let mut funcs: PrimaryMap<Func, Option<Function>> = table(env.funcs.len(), None);
    let mut input_calls = InputCalls::default();
    // In batches, since a body is several times larger before it is compacted.
    for batch in parallel::batches(bodies, |(_, code)| code.range().len()) {
        let cx = lift::Context {
            wasm,
            env: &env,
            canonical: &canonical,
            rare: &rare,
            debug: &customs.debug,
        };
        let lifted = parallel::map(batch, |(validator, code)| {
            let func = Func(validator.index);
            let (mut body, locals) = lift::lift(
                &cx,
                func,
                &code,
                validator.into_validator(Default::default()),
            )?;
            body.is_frugal = frugal.contains(&func);
            body.debug_verify(&env, "lifting");
            customs.annotations.apply(&mut body);
            if let Some(counts) = counts.as_ref().and_then(|counts| counts.of(func)) {
                apply_counts(counts, &mut body);
            }
            steering.mark(&env, func, &mut body);
            Ok((func, body, locals))
        });
        let lifted = lifted.into_iter().collect::<Result<Vec<_>, Error>>()?;
        rare.update(&mut env.rare);
        lifted
            .iter()
            .for_each(|(_, body, _)| note_features(body, &mut env));
        if options.decisions {
            lifted
                .iter()
                .for_each(|(func, body, _)| list_calls(*func, body, &mut input_calls));
        }
        progress.advance(lifted.len());
        let compacted = parallel::map(lifted, |(func, body, locals)| {
            (func, simplify::compact(&env, &body), locals)
        });
        for (func, body, locals) in compacted {
            let function = funcs[func].insert(Function::new(body));
            function.origin.locals = locals;
            // A first guess, for the first summaries. Removing what is unused gives the full answer.
            function.is_pinned = named_outside_code.contains(&Item::Func(func));
        }
    }
    report.warnings.extend(steering.into_warnings());
    Ok(Loaded {
        program: Program { env, funcs },
        shell,
        links,
        customs,
        names,
        input_calls,
    })
}

/// Notes what the profile says of a freshly lifted body.
fn apply_counts(_counts: &FuncCounts, _body: &mut Body) {}

/// Records the features that the body uses and that the optimizer could bring in elsewhere.
fn note_features(body: &Body, env: &mut Env) {
    for inst in body.insts.values() {
        match inst.op {
            Op::Numeric(opcode::I32_EXTEND8..=opcode::I64_EXTEND32) => {
                env.has_sign_extension = true
            }
            Op::TailCall(Callee::Direct(_) | Callee::Indirect { .. }) => env.has_tail_calls = true,
            _ => {}
        }
    }
}

fn list_calls(caller: Func, body: &Body, calls: &mut InputCalls) {
    let mut seen: FxHashMap<Func, u32> = FxHashMap::default();
    for (_, call, callee) in body.direct_calls() {
        let ordinal = seen
            .entry(callee)
            .and_modify(|count| *count += 1)
            .or_insert(0);
        calls.insert(body[call].loc, (caller, callee, *ordinal));
    }
}
