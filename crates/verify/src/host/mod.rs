//! The host that runs any module on Wasmtime: stub imports, and values as text.

mod engine;
pub mod stubs;
pub mod values;

use std::fmt;

use anyhow::{Context, Result};
use wasmtime::{
    Engine, Extern, ExternType, GcHeapOutOfMemory, Store, StoreLimits, StoreLimitsBuilder,
    ThrownException, Trap, Val,
};

pub use engine::{AMPLE_STACK, config, on_large_stack};
pub(crate) use engine::{
    MAX_GROWTH_BYTES, engine, has_room_to_compile, is_address_space_capped, try_on_large_stack,
};
use values::Identities;

pub type Cx<'a, W> = wasmtime::StoreContextMut<'a, Host<W>>;

/// The host's side of a run.
pub struct Host<W> {
    /// The imports, and the exports that have been added, by name.
    pub items: Vec<(String, Extern)>,
    pub identities: Identities,
    pub watcher: W,
    /// How many values the stubs have made up.
    pub stub_results: u64,
    limits: StoreLimits,
}

/// The hooks through which each kind of check customizes the host.
pub trait Watcher: Sized + Send + 'static {
    /// Creates the import whose field name is `field`, or returns `None` to use the default stub.
    fn provide(cx: &mut Cx<'_, Self>, field: &str, ty: &ExternType) -> Result<Option<Extern>>;

    /// Called before a stub makes up its results. An error ends the call.
    fn import_called(cx: &mut Cx<'_, Self>, name: &str, args: &[Val]) -> wasmtime::Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
pub enum Outcome {
    Returned(String),
    Trapped(String),
    Threw(String),
    /// Ran out of `fuel`, `stack` or the like. When that happens is not part of a module's
    /// behaviour.
    Exhausted(String),
}

impl<W: Watcher> Host<W> {
    /// No memory or table grows past these sizes.
    pub fn store(engine: &Engine, watcher: W, bytes: usize, elements: usize) -> Store<Self> {
        let limits = StoreLimitsBuilder::new().memory_size(bytes);
        let host = Self {
            items: Vec::new(),
            identities: Identities::default(),
            watcher,
            stub_results: 0,
            limits: limits.table_elements(elements).build(),
        };
        let mut store = Store::new(engine, host);
        store.limiter(|host| &mut host.limits);
        store
    }
}

impl Outcome {
    /// Fails for an error that is not the module's doing.
    pub fn of(cx: &mut Cx<'_, impl Watcher>, result: wasmtime::Result<Vec<Val>>) -> Result<Self> {
        let error = match result {
            Ok(results) => return Ok(Self::Returned(values::show_all(cx, &results)?)),
            Err(error) => error,
        };
        if error.is::<ThrownException>() {
            let exception = cx.take_pending_exception();
            let exception = exception.context("no pending exception")?;
            return Ok(Self::Threw(values::show_exception(cx, exception)?));
        }
        if error.is::<GcHeapOutOfMemory<()>>() {
            return Ok(Self::Exhausted("heap".to_owned()));
        }
        Ok(match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => Self::Exhausted("fuel".to_owned()),
            Some(Trap::StackOverflow) => Self::Exhausted("stack".to_owned()),
            Some(Trap::AllocationTooLarge) => Self::Exhausted("heap".to_owned()),
            Some(trap) => Self::Trapped(trap.to_string().replace("wasm trap: ", "")),
            None if error.is::<stubs::NoResult>() => Self::Trapped(stubs::NoResult.to_string()),
            None => return Err(error.into()),
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(values) if values.is_empty() => f.write_str("nothing"),
            Self::Returned(values) => f.write_str(values),
            Self::Trapped(kind) => write!(f, "trap {kind}"),
            Self::Threw(exception) => write!(f, "exception {exception}"),
            Self::Exhausted(resource) => write!(f, "out of {resource}"),
        }
    }
}

/// Calls `access` with the contents of `item`, if that is a memory.
pub fn with_bytes<T>(
    cx: &mut Cx<'_, impl Watcher>,
    item: &Extern,
    access: impl FnOnce(&mut [u8]) -> T,
) -> Option<T> {
    match item {
        Extern::Memory(memory) => Some(access(memory.data_mut(&mut *cx))),
        Extern::SharedMemory(memory) => {
            let cells = memory.data();
            let start = std::cell::UnsafeCell::raw_get(cells.as_ptr());
            // SAFETY: a run has one thread, and no wasm executes while `access` does.
            #[expect(unsafe_code, reason = "Wasmtime has no safe view of a shared memory")]
            let bytes = unsafe { std::slice::from_raw_parts_mut(start, cells.len()) };
            Some(access(bytes))
        }
        _ => None,
    }
}
