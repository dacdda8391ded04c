//! What the oracle's imports do beyond returning small values.
//!
//! A function records its call, and those in the table below have an effect too. A memory
//! starts out nonzero.
//!
//! | Import | Effect |
//! |---|---|
//! | `host.poke(address)` | Adds one to that byte |
//! | `host.read(address, size)` | Records those bytes, so they are compared |
//! | `host.read_through(cell, size)` | The same, at the address that `cell` holds |
//! | `host.write(address, size)` | Writes bytes that change from call to call |
//! | `host.fill(address, byte, size)` | Sets those bytes |
//! | `host.secret(value)` | Declares a secret: the value's bytes, up to the last that is not zero |
//! | `host.call_back(...)` | Calls the export `callback` with its arguments, or the first function of an exported table `callbacks` |
//! | `host.attempt(...)` | The same, and catches an exception or a trap |
//! | `host.throw()` | Throws |

use anyhow::Result;
use inline_opt_verify::host::{Host, Watcher, stubs, values, with_bytes};
use inline_opt_verify::stack::{IMPORTED_STACK_TOP, STACK_POINTER};
use wasmtime::{
    AsContextMut, Caller, ExnRef, ExnRefPre, ExnType, Extern, ExternType, Func, FuncType, Global,
    Tag, TagType, Trap, Val,
};

use super::recorder::{Cx, Recorder};
use super::{gauge, host_memory, watch};

const MEMORY_FILL: u8 = 0xaa;
/// The host looks at the module's state during this many import calls of each step.
const WATCHED_IMPORT_CALLS: u64 = 64;

impl Watcher for Recorder {
    fn provide(cx: &mut Cx<'_>, field: &str, ty: &ExternType) -> Result<Option<Extern>> {
        Ok(match (field, ty) {
            ("call_back", ExternType::Func(ty)) => Some(call_back(cx, ty.clone()).into()),
            ("attempt", ExternType::Func(ty)) => Some(attempt(cx, ty.clone()).into()),
            (STACK_POINTER, ExternType::Global(ty)) => {
                let top = values::parse(cx, ty.content(), &IMPORTED_STACK_TOP.to_string())?;
                Some(Global::new(&mut *cx, ty.clone(), top)?.into())
            }
            (_, ExternType::Memory(_)) => {
                let memory = ty.default_value(&mut *cx)?;
                with_bytes(cx, &memory, |bytes| bytes.fill(MEMORY_FILL));
                Some(memory)
            }
            _ => None,
        })
    }

    fn import_called(cx: &mut Cx<'_>, name: &str, args: &[Val]) -> wasmtime::Result<()> {
        use Val::I32;
        record_call(cx, name, args).map_err(wasmtime::Error::from_anyhow)?;
        match (name, args) {
            ("host.poke", &[I32(address)]) => host_memory::poke(cx, address),
            ("host.read", &[I32(address), I32(size)]) => host_memory::read(cx, address, size),
            ("host.read_through", &[I32(cell), I32(size)]) => {
                host_memory::read_through(cx, cell, size)
            }
            ("host.write", &[I32(address), I32(size)]) => host_memory::write(cx, address, size),
            ("host.fill", &[I32(address), I32(byte), I32(size)]) => {
                host_memory::fill(cx, address, byte, size)
            }
            ("host.throw", []) => return throw(cx),
            _ => {}
        }
        Ok(())
    }
}

fn call_back(cx: &mut Cx<'_>, ty: FuncType) -> Func {
    Func::new(cx, ty.clone(), move |mut caller, args, results| {
        run_callback(&mut caller, "host.call_back", &ty, args, results)
    })
}

/// Catches exceptions and traps, as JavaScript's `catch` does. The stack pointer stays where they left it.
fn attempt(cx: &mut Cx<'_>, ty: FuncType) -> Func {
    Func::new(cx, ty.clone(), move |mut caller, args, results| {
        let Err(error) = run_callback(&mut caller, "host.attempt", &ty, args, results) else {
            return Ok(());
        };
        let cx = &mut caller.as_context_mut();
        let is_exhausted = matches!(
            error.downcast_ref(),
            Some(Trap::OutOfFuel | Trap::StackOverflow)
        );
        if cx.take_pending_exception().is_none() && (is_exhausted || !error.is::<Trap>()) {
            return Err(error);
        }
        (cx.data_mut().watcher.events).push("the host catches".to_owned());
        stubs::make_up_results(cx, &ty, results)
    })
}

fn run_callback(
    caller: &mut Caller<'_, Host<Recorder>>,
    import: &str,
    ty: &FuncType,
    args: &[Val],
    results: &mut [Val],
) -> wasmtime::Result<()> {
    let callback = match caller.get_export("callbacks").and_then(Extern::into_table) {
        Some(table) => (table.get(&mut *caller, 0)).and_then(|it| it.as_func()?.copied()),
        None => caller.get_export("callback").and_then(Extern::into_func),
    };
    let cx = &mut caller.as_context_mut();
    Recorder::import_called(cx, import, args)?;
    match callback {
        Some(callback) => callback.call(cx, args, results),
        None => stubs::make_up_results(cx, ty, results),
    }
}

fn record_call(cx: &mut Cx<'_>, name: &str, args: &[Val]) -> Result<()> {
    gauge::note_import_call(cx);
    cx.data_mut().watcher.import_calls_in_step += 1;
    if cx.data().watcher.import_calls_in_step <= WATCHED_IMPORT_CALLS {
        watch::note_changes(cx)?;
    }
    let event = format!("{name}({})", values::show_all(cx, args)?);
    cx.data_mut().watcher.events.push(event);
    Ok(())
}

fn throw(cx: &mut Cx<'_>) -> wasmtime::Result<()> {
    let ty = TagType::new(FuncType::new(cx.engine(), [], []));
    let tag = Tag::new(&mut *cx, &ty)?;
    let allocator = ExnRefPre::new(&mut *cx, ExnType::from_tag_type(&ty)?);
    let exception = ExnRef::new(&mut *cx, &allocator, &tag, &[])?;
    cx.throw(exception)
}
