//! Steps through a module on Wasmtime, and notes what its DWARF shows at each store, call and branch.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use gimli::{EvaluationResult, Location};
use inline_opt_harness::oracle::Call;
use wasmtime::{
    Config, DebugEvent, DebugHandler, Engine, Linker, Module, Store, StoreContextMut, Val, ValType,
    WasmBacktrace,
};

use super::symbols::{self, Position, Reader, Symbols};

/// A call that takes more stops is left out, with the later ones.
const MAX_STOPS: usize = 20_000;
/// Generated programs keep their frames here, and the addresses of frames may change.
const FRAME_ADDRESSES: std::ops::RangeInclusive<i32> = 50_000..=60_000;

/// From the innermost frame. A value is `None` where it can't be compared.
type Stop = Vec<(Position, Vec<(String, Option<u64>)>)>;

/// What the engine shows of one frame.
struct Machine {
    offset: u32,
    locals: Vec<Option<u64>>,
    stack: Vec<Option<u64>>,
}

#[derive(Default)]
struct Session {
    wasm: Vec<u8>,
    is_input: bool,
    /// The frames and, at a call to the host, the memory.
    stops: Vec<(Vec<Machine>, Vec<u8>)>,
    memory: Option<wasmtime::Memory>,
}

#[derive(Clone)]
struct Stepper;

impl DebugHandler for Stepper {
    type Data = Session;

    fn handle(
        &self,
        mut store: StoreContextMut<'_, Session>,
        event: DebugEvent<'_>,
    ) -> impl Future<Output = ()> + Send {
        if matches!(event, DebugEvent::Breakpoint) && store.data().stops.len() <= MAX_STOPS {
            stop(&mut store);
        }
        std::future::ready(())
    }
}

fn stop(store: &mut StoreContextMut<'_, Session>) {
    let mut next = store.debug_exit_frames().next();
    let innermost = next
        .as_ref()
        .unwrap()
        .wasm_function_index_and_pc(&mut *store);
    let here = innermost.unwrap().unwrap().1.raw();
    let opcode = store.data().wasm[here as usize];
    let is_stop = match opcode {
        // The first global is the stack pointer, which the output may move at other places.
        0x24 if store.data().wasm[here as usize + 1] == 0 => store.data().is_input,
        // `unreachable`, `if`, `br_if`, `br_table`, calls, `global.set` and stores.
        0x00 | 0x04 | 0x0d | 0x0e | 0x10 | 0x11 | 0x14 | 0x24 | 0x36..=0x3e => true,
        // Branches on references come out as plain ones, and a short `memory.copy` or fill as stores.
        0xd5 | 0xd6 | 0xfb | 0xfc => store.data().is_input,
        _ => false,
    };
    if !is_stop {
        return;
    }
    let mut frames = Vec::new();
    // A backtrace has each caller at its call, where the frames have it before or after.
    let backtrace = WasmBacktrace::force_capture(&*store);
    let callers = backtrace.frames()[1..].iter();
    for offset in [here]
        .into_iter()
        .chain(callers.map(|it| it.module_offset().unwrap() as u32))
    {
        let frame = next.unwrap();
        let locals = 0..frame.num_locals(&mut *store).unwrap();
        let stack = 0..frame.num_stacks(&mut *store).unwrap();
        frames.push(Machine {
            offset,
            locals: (locals.map(|it| bits(frame.local(&mut *store, it).unwrap()))).collect(),
            stack: (stack.map(|it| bits(frame.stack(&mut *store, it).unwrap()))).collect(),
        });
        next = frame.parent(&mut *store).unwrap();
    }
    // Elsewhere, variables in memory may be yet to be set. The linker pads indices to five bytes.
    let code = &store.data().wasm[here as usize..];
    let calls_host = matches!(code, [0x10, 0, ..] | [0x10, 0x80, 0x80, 0x80, 0x80, 0, ..]);
    let memory = store.data().memory.filter(|_| calls_host);
    let memory = memory.map_or(Vec::new(), |it| it.data(&*store).to_vec());
    store.data_mut().stops.push((frames, memory));
}

fn bits(value: Val) -> Option<u64> {
    match value {
        Val::I32(number) if !FRAME_ADDRESSES.contains(&number) => Some((number as u32).into()),
        Val::I64(number) => Some(number as u64),
        Val::F32(bits) if !f32::from_bits(bits).is_nan() => Some(bits.into()),
        Val::F64(bits) if !f64::from_bits(bits).is_nan() => Some(bits),
        _ => None,
    }
}

/// The stops of each call.
pub fn watch(wasm: &[u8], calls: &[Call], is_input: bool) -> Vec<Vec<Stop>> {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        let mut config = Config::new();
        config
            .guest_debug(true)
            .cranelift_nan_canonicalization(true);
        config
            .wasm_gc(true)
            .wasm_function_references(true)
            .wasm_exceptions(true);
        config.cranelift_opt_level(wasmtime::OptLevel::None);
        // An unset non-nullable local holds rubbish, which any other collector would follow.
        config.collector(wasmtime::Collector::Null);
        Engine::new(&config).unwrap()
    });
    let module = Module::new(&ENGINE, wasm).unwrap();
    let session = Session {
        wasm: wasm.to_vec(),
        is_input,
        ..Session::default()
    };
    let (mut store, mut linker) = (Store::new(&ENGINE, session), Linker::new(&ENGINE));
    (linker.define_unknown_imports_as_default_values(&mut store, &module)).unwrap();
    let Ok(instance) = finish(linker.instantiate_async(&mut store, &module)) else {
        return Vec::new();
    };
    store.data_mut().memory = instance.get_memory(&mut store, "memory");
    store.set_debug_handler(Stepper);
    store.edit_breakpoints().unwrap().single_step(true).unwrap();

    let (symbols, mut known) = (Symbols::new(wasm), HashMap::new());
    let mut runs = Vec::new();
    for call in calls {
        let func = instance.get_func(&mut store, &call.export).unwrap();
        let ty = func.ty(&store);
        let args: Vec<Val> = ty.params().zip(&call.args).map(argument).collect();
        let mut results = vec![Val::I32(0); ty.results().len()];
        // A trap ends the call and no more.
        _ = finish(func.call_async(&mut store, &args, &mut results));
        store.take_pending_exception();
        let stops = std::mem::take(&mut store.data_mut().stops);
        if stops.len() > MAX_STOPS {
            break;
        }
        let describe = |(machines, memory): (Vec<Machine>, Vec<u8>)| {
            let mut stop = Stop::new();
            for machine in &machines {
                let frames =
                    (known.entry(machine.offset)).or_insert_with(|| symbols.frames(machine.offset));
                stop.extend(frames.iter().map(|frame| show(frame, machine, &memory)));
            }
            stop
        };
        runs.push(stops.into_iter().map(describe).collect());
    }
    runs
}

fn argument((ty, text): (ValType, &String)) -> Val {
    match (&ty, text.parse::<i64>()) {
        (ValType::I32, Ok(number)) => Val::I32(number as i32),
        (ValType::I64, Ok(number)) => Val::I64(number),
        _ => ty.default_value().unwrap(),
    }
}

/// Nothing here waits for anything.
fn finish<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => panic!("the module has yielded"),
    }
}

fn show(
    frame: &symbols::Frame,
    machine: &Machine,
    memory: &[u8],
) -> (Position, Vec<(String, Option<u64>)>) {
    let evaluate = |expression: &[u8], base| evaluate(expression, base, machine, memory);
    let base = frame.frame_base.as_ref().and_then(|it| evaluate(it, None));
    let variables = frame.variables.iter().map(|variable| {
        let mask = u64::MAX >> (64 - 8 * variable.bytes);
        let value = evaluate(&variable.location, base);
        (variable.name.clone(), value.map(|bits| bits & mask))
    });
    (frame.position.clone(), variables.collect())
}

fn evaluate(expression: &[u8], base: Option<u64>, machine: &Machine, memory: &[u8]) -> Option<u64> {
    // Wide enough for any number.
    let encoding = gimli::Encoding {
        address_size: 8,
        format: gimli::Format::Dwarf32,
        version: 5,
    };
    let load = |address: u64| {
        Some(u64::from_le_bytes(
            *memory.get(address as usize..)?.first_chunk()?,
        ))
    };
    let mut evaluation =
        gimli::Expression(Reader::new(expression, gimli::LittleEndian)).evaluation(encoding);
    let mut state = evaluation.evaluate().ok()?;
    while state != EvaluationResult::Complete {
        let generic = gimli::Value::Generic;
        let resumed = match state {
            EvaluationResult::RequiresFrameBase => evaluation.resume_with_frame_base(base?),
            EvaluationResult::RequiresWasmLocal { index } => {
                evaluation.resume_with_wasm_value(generic(machine.locals[index as usize]?))
            }
            // A call's arguments have left its caller's stack.
            EvaluationResult::RequiresWasmStack { index } => {
                evaluation.resume_with_wasm_value(generic((*machine.stack.get(index as usize)?)?))
            }
            _ => return None,
        };
        state = resumed.ok()?;
    }
    match evaluation.result()[..] {
        [ref piece] if piece.size_in_bits.is_none() => match piece.location {
            Location::Value { value } => value.to_u64(u64::MAX).ok(),
            Location::Address { address } => load(address),
            _ => None,
        },
        _ => None,
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub stops: usize,
    /// Those that show the input's every frame, with its line.
    pub complete: usize,
    /// Those that the output shows, and those that the input does at the same stops.
    pub values: usize,
    pub values_before: usize,
}

/// Each stop of the output must show what a stop of its own in the input does, or less.
/// Their order may differ, since a call without effects can move.
pub fn compare(before: &[Vec<Stop>], after: &[Vec<Stop>], tally: &mut Tally) -> Result<(), String> {
    let line = |stop: &Stop| (stop[0].0.file.clone(), stop[0].0.line);
    for (before, after) in before.iter().zip(after) {
        let mut unclaimed: HashMap<_, Vec<&Stop>> = HashMap::new();
        (before.iter()).for_each(|stop| unclaimed.entry(line(stop)).or_default().push(stop));
        let mut last: Option<&Stop> = None;
        for stop in after {
            tally.stops += 1;
            let candidates = unclaimed.entry(line(stop)).or_default();
            let fits = |old: &&Stop| stop[0].0.line > 0 && is_part_of(stop, old);
            // One instruction can become several, such as a test and the switch that follows it.
            // The second must not claim a stop of the loop's next trip.
            let same = last.filter(|it| line(it) == line(stop) && fits(it));
            let next = || Some(candidates.remove(candidates.iter().position(fits)?));
            if let Some(old) = same.or_else(next) {
                let lines = |stop: &Stop| stop.iter().map(|it| it.0.line).collect::<Vec<_>>();
                let values = |stop: &Stop| {
                    stop.iter()
                        .flat_map(|it| &it.1)
                        .filter(|it| it.1.is_some())
                        .count()
                };
                last = Some(old);
                tally.complete += usize::from(lines(old) == lines(stop));
                tally.values += values(stop);
                tally.values_before += values(old);
                continue;
            }
            // Merged code has no variables of its own, and may lack its innermost frames.
            let is_vague = stop[0].0.line == 0 || stop[0].1.is_empty();
            if !(is_vague && before.iter().any(|it| is_part_of(stop, it))) {
                return Err(format!(
                    "the output shows\n{stop:?}\nand the input\n{:?}",
                    candidates.first()
                ));
            }
        }
    }
    Ok(())
}

fn is_part_of(after: &Stop, before: &Stop) -> bool {
    let mut frames = before.iter();
    let mut known = after.iter().filter(|(position, _)| position.line > 0);
    known.all(|(position, variables)| {
        frames.any(|(old, old_variables)| {
            let agrees = |(name, value): &(String, Option<u64>)| {
                let mut namesakes = old_variables.iter().filter(|it| it.0 == *name);
                namesakes.any(|(_, old)| old.is_none() || value.is_none() || old == value)
            };
            (&old.file, old.line) == (&position.file, position.line)
                && [0, old.column].contains(&position.column)
                && variables.iter().all(agrees)
        })
    })
}
