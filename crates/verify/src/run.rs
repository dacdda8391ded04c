//! One instance of either module, and a record of what the host sees in each step.

use std::ops::Range;

use anyhow::{Context, Result};
use wasmtime::{
    AsContextMut, Extern, ExternType, Func, Global, Instance, MemoryTypeBuilder, Module, Store,
    TableType, Trap, Val, ValType,
};

use crate::call::{Call, Target};
use crate::host::{self, Host, Outcome, Watcher, stubs, values, with_bytes};
use crate::probes::{self, Probes, Readings, Variant};
use crate::stack::{IMPORTED_STACK_TOP, STACK_POINTER, Stack};
use crate::state::State;
use crate::subject::{MEMORY_BASE, Room, Subject};

const MAX_TABLE_ELEMENTS: usize = 10_000_000;
/// Per step. A loop may wait for a result that a stub never gives, so more counts as running out of
/// fuel.
const MAX_IMPORT_CALLS: usize = 100_000;
/// The whole state is captured at this many of each step's first import calls.
const WATCHED_IMPORT_CALLS: usize = 3;
const MAX_POINTEE_BYTES: usize = 256;

type Cx<'a> = host::Cx<'a, Recorder>;

/// Instantiation, or a call.
pub struct Step {
    pub imports: Vec<ImportCall>,
    pub outcome: Outcome,
    pub state: State,
    pub fuel: u64,
    /// Empty for the optimized module.
    pub readings: Readings,
}

pub struct ImportCall {
    pub name: String,
    pub args: String,
    /// For each argument that is an address in the stack, its position and the bytes there.
    pub pointees: Vec<(usize, Vec<u8>)>,
    pub state: Option<State>,
}

#[derive(Clone, Copy)]
pub enum Side<'a> {
    Before(Option<Variant>),
    After(&'a Module),
}

pub struct Run {
    store: Store<Host<Recorder>>,
    instance: Option<Instance>,
}

struct Recorder {
    room: Room,
    stack: Option<Stack>,
    probes: Option<Probes>,
    /// The stack's memory, once the host holds it.
    memory: Option<Extern>,
    imports: Vec<ImportCall>,
    latest: State,
}

impl Step {
    /// After a trap, or with the stack pointer moved, later frames may be anywhere.
    pub fn leaves_instance_usable(&self) -> bool {
        matches!(self.outcome, Outcome::Returned(_)) && !self.readings.is_unbalanced
    }

    pub fn is_exhausted(&self) -> bool {
        matches!(self.outcome, Outcome::Exhausted(_))
    }
}

impl Run {
    pub fn start(subject: &Subject, side: Side<'_>, fuel: u64) -> Result<(Self, Step)> {
        let recorder = Recorder {
            room: subject.room,
            stack: subject.stack.clone(),
            probes: None,
            memory: None,
            imports: Vec::new(),
            latest: State::default(),
        };
        let module = match side {
            Side::Before(Some(variant)) if variant.follows_accesses => {
                subject.following_accesses()?
            }
            Side::Before(_) => &subject.module,
            Side::After(module) => module,
        };
        let bytes = subject.room.max_bytes;
        let mut store = Host::store(module.engine(), recorder, bytes, MAX_TABLE_ELEMENTS);
        store.set_fuel(fuel)?;
        let cx = &mut store.as_context_mut();
        let imports = stubs::create_imports(cx, module)?;
        find_stack_memory(cx);
        let mut started = Instance::new(&mut *cx, module, &imports);
        if let (Ok(instance), Side::Before(variant)) = (&started, side) {
            let (stack, blocks) = (subject.stack.as_ref(), subject.blocks.len());
            let probes = Probes::new(cx, *instance, stack, blocks, variant)?;
            if let Some(start) = cx.data_mut().watcher.probes.insert(probes).start {
                started = start.call(&mut *cx, &[], &mut []).and(started);
            }
        }
        let instance = started.as_ref().ok().copied();
        if let Some(instance) = instance {
            add_exports(cx, instance);
        }
        let step = finish_step(cx, started.map(|_| Vec::new()), fuel)?;
        Ok((Self { store, instance }, step))
    }

    /// Everything that the host can call now, with its parameters.
    pub fn targets(&mut self) -> Vec<(Target, Vec<ValType>)> {
        let Some(instance) = self.instance else {
            return Vec::new();
        };
        let mut targets: Vec<_> = (instance.exports(&mut self.store))
            .filter(|export| !export.name().starts_with(probes::PREFIX))
            .map(|export| Target::Export(export.name().to_owned()))
            .collect();
        for (name, item) in &self.store.data().items {
            if let Extern::Table(table) = item {
                let indices = 0..table.size(&self.store);
                targets.extend(indices.map(|index| Target::Element(name.clone(), index)));
            }
        }
        let with_params = |target: Target| {
            let params: Vec<_> = self.find(&target)?.ty(&self.store).params().collect();
            (params.iter().all(values::can_make)).then_some((target, params))
        };
        targets.into_iter().filter_map(with_params).collect()
    }

    pub fn call(&mut self, call: &Call, fuel: u64) -> Result<Step> {
        self.store.set_fuel(fuel)?;
        let func = self.find(&call.target);
        let cx = &mut self.store.as_context_mut();
        // An earlier call may have changed the element.
        let result = match func.map(|func| (func, func.ty(&*cx))) {
            None => Err(Trap::IndirectCallToNull.into()),
            Some((func, ty)) => match arguments(cx, &ty, &call.args) {
                Err(_) => Err(Trap::BadSignature.into()),
                Ok(args) => {
                    let mut results = vec![Val::I32(0); ty.results().len()];
                    func.call(&mut *cx, &args, &mut results).map(|()| results)
                }
            },
        };
        finish_step(cx, result, fuel)
    }

    fn find(&mut self, target: &Target) -> Option<Func> {
        match target {
            Target::Export(name) => self.instance?.get_func(&mut self.store, name),
            Target::Element(table, index) => {
                let mut items = self.store.data().items.iter();
                let table = items.find(|it| it.0 == *table)?.1.clone().into_table()?;
                table.get(&mut self.store, *index)?.as_func()?.copied()
            }
        }
    }
}

fn arguments(cx: &mut Cx<'_>, ty: &wasmtime::FuncType, texts: &[String]) -> Result<Vec<Val>> {
    anyhow::ensure!(ty.params().len() == texts.len(), "another arity");
    let args = ty.params().zip(texts);
    args.map(|(ty, text)| values::parse(cx, &ty, text))
        .collect()
}

fn add_exports(cx: &mut Cx<'_>, instance: Instance) {
    let exports: Vec<_> = (instance.exports(&mut *cx))
        .filter(|export| !export.name().starts_with(probes::PREFIX))
        .map(|export| {
            (
                export.name().escape_debug().to_string(),
                export.into_extern(),
            )
        })
        .collect();
    for (name, item) in exports {
        if let Extern::Func(func) = item {
            values::name_function(cx, func, &name);
        }
        cx.data_mut().items.push((name, item));
    }
    find_stack_memory(cx);
}

fn find_stack_memory(cx: &mut Cx<'_>) {
    let host = cx.data_mut();
    if let Some(stack) = &host.watcher.stack {
        let found = (host.items.iter()).find(|(name, _)| stack.memory_names.contains(name));
        host.watcher.memory = found.map(|(_, item)| item.clone());
    }
}

fn finish_step(cx: &mut Cx<'_>, result: wasmtime::Result<Vec<Val>>, fuel: u64) -> Result<Step> {
    let probes = cx.data().watcher.probes.clone();
    let readings = probes.map(|probes| probes.read(cx)).unwrap_or_default();
    let outcome = match readings.waited {
        true => Outcome::Exhausted("threads".to_owned()),
        false => Outcome::of(cx, result)?,
    };
    Ok(Step {
        state: match outcome {
            Outcome::Exhausted(_) => State::default(),
            _ => take_state(cx)?,
        },
        imports: std::mem::take(&mut cx.data_mut().watcher.imports),
        outcome,
        fuel: fuel - cx.get_fuel()?,
        readings,
    })
}

fn take_state(cx: &mut Cx<'_>) -> Result<State> {
    let earlier = std::mem::take(&mut cx.data_mut().watcher.latest);
    let state = State::take(cx, &earlier)?;
    cx.data_mut().watcher.latest = state.clone();
    Ok(state)
}

/// The bytes behind each argument that is a stack address. With probes, each range ends with its
/// frame. Without, it is a fixed length, and the comparison cuts it to the original's.
fn pointees(cx: &mut Cx<'_>, args: &[Val]) -> Vec<(usize, Vec<u8>)> {
    let recorder = &cx.data().watcher;
    let (Some(stack), Some(memory)) = (&recorder.stack, recorder.memory.clone()) else {
        return Vec::new();
    };
    let (bounds, probes) = (stack.floor..stack.top, recorder.probes.clone());
    let addresses = (args.iter().enumerate())
        .filter_map(|(position, arg)| Some((position, arg.i32()?.cast_unsigned())))
        .filter(|(_, address)| bounds.contains(address));
    let extent = |(position, address): (usize, u32)| {
        let length = match &probes {
            Some(probes) => probes.rest_of_frame(cx, address),
            None => MAX_POINTEE_BYTES,
        };
        (position, address as usize..address as usize + length)
    };
    let extents: Vec<(usize, Range<usize>)> = addresses.map(extent).collect();
    // Skip a pointer one past the end of another argument's frame: it only seems to point into the
    // next frame.
    let is_an_end = |at: usize| probes.is_some() && extents.iter().any(|it| it.1.end == at);
    let read = |bytes: &mut [u8]| {
        let starts = extents.iter().filter(|(_, it)| !is_an_end(it.start));
        let copy = |(position, range): &(usize, Range<usize>)| {
            let end = range
                .end
                .min(range.start + MAX_POINTEE_BYTES)
                .min(bytes.len());
            Some((*position, bytes.get(range.start..end)?.to_vec()))
        };
        starts.filter_map(copy).collect()
    };
    with_bytes(cx, &memory, read).unwrap_or_default()
}

impl Watcher for Recorder {
    /// Does what a dynamic loader would.
    fn provide(cx: &mut Cx<'_>, field: &str, ty: &ExternType) -> Result<Option<Extern>> {
        let room = cx.data().watcher.room;
        let within = |wanted: u64, least: u64, most: Option<u64>| {
            wanted.min(most.unwrap_or(u64::MAX)).max(least)
        };
        let larger: ExternType = match ty {
            ExternType::Global(ty) if ty.content().is_i32() => {
                let value = match field {
                    STACK_POINTER => IMPORTED_STACK_TOP,
                    "__memory_base" => MEMORY_BASE,
                    "__table_base" => (room.imported_elements > 0).into(),
                    _ => return Ok(None),
                };
                let global = Global::new(&mut *cx, ty.clone(), Val::I32(value as i32))?;
                return Ok(Some(global.into()));
            }
            ExternType::Memory(ty) => MemoryTypeBuilder::new()
                .min(within(room.imported_pages, ty.minimum(), ty.maximum()))
                .max(ty.maximum())
                .memory64(ty.is_64())
                .shared(ty.is_shared())
                .build()?
                .into(),
            ExternType::Table(ty) if !ty.is_64() => {
                let least = within(room.imported_elements, ty.minimum(), ty.maximum());
                let most = ty.maximum().map(|most| most as u32);
                let least = least.try_into().context("the table is too large")?;
                TableType::new(ty.element().clone(), least, most).into()
            }
            _ => return Ok(None),
        };
        Ok(Some(larger.default_value(&mut *cx)?))
    }

    fn import_called(cx: &mut Cx<'_>, name: &str, args: &[Val]) -> wasmtime::Result<()> {
        let earlier = cx.data().watcher.imports.len();
        if earlier == MAX_IMPORT_CALLS {
            return Err(Trap::OutOfFuel.into());
        }
        let state = (earlier < WATCHED_IMPORT_CALLS).then(|| take_state(cx));
        let call = ImportCall {
            name: name.to_owned(),
            args: values::show_all(cx, args).map_err(wasmtime::Error::from_anyhow)?,
            pointees: pointees(cx, args),
            state: state.transpose().map_err(wasmtime::Error::from_anyhow)?,
        };
        cx.data_mut().watcher.imports.push(call);
        Ok(())
    }
}
