//! Notes each change to the memories, globals and tables that the host holds.

use anyhow::Result;
use wasmtime::{Extern, Val};

use super::on_wasmtime::Cx;
use super::values;

/// Bytes of memory in one event.
const ROW: usize = 16;
/// Bytes that are skipped at once when none of them changed.
const PAGE: usize = 4096;
const MAX_TABLE_ELEMENTS: u64 = 256;

/// An import or an export, and how it looked last.
pub(super) struct Watched {
    pub name: String,
    pub item: Extern,
    last_bytes: Vec<u8>,
    last_values: Vec<String>,
}

impl Watched {
    pub(super) fn new(name: String, item: Extern) -> Self {
        Self {
            name,
            item,
            last_bytes: Vec::new(),
            last_values: Vec::new(),
        }
    }
}

pub(super) fn add_export(cx: &mut Cx<'_>, name: String, item: Extern) {
    let name = name.escape_debug().to_string();
    if let Extern::Func(func) = item {
        let identity = values::name_function(cx, func, &name);
        cx.data_mut().events.push(format!("{name} = {identity}"));
    }
    cx.data_mut().watched.push(Watched::new(name, item));
}

pub(super) fn note_changes(cx: &mut Cx<'_>) -> Result<()> {
    for index in 0..cx.data().watched.len() {
        let item = cx.data().watched[index].item.clone();
        match item {
            Extern::Memory(_) | Extern::SharedMemory(_) => note_memory(cx, index, &item),
            Extern::Global(global) => {
                let value = global.get(&mut *cx);
                note_values(cx, index, &[value])?;
            }
            Extern::Table(table) => {
                let size = table.size(&*cx);
                let elements = (0..size.min(MAX_TABLE_ELEMENTS))
                    .filter_map(|i| table.get(&mut *cx, i).map(Val::from));
                let values: Vec<_> = [Val::I64(size as i64)]
                    .into_iter()
                    .chain(elements)
                    .collect();
                note_values(cx, index, &values)?;
            }
            Extern::Func(_) | Extern::Tag(_) => {}
        }
    }
    Ok(())
}

/// `values` is a global's value, or a table's size and then its elements.
fn note_values(cx: &mut Cx<'_>, index: usize, values: &[Val]) -> Result<()> {
    let now = (values.iter())
        .map(|value| values::show(cx, value))
        .collect::<Result<Vec<_>>>()?;
    let host = cx.data_mut();
    let watched = &mut host.watched[index];
    for (position, text) in now.iter().enumerate() {
        if watched.last_values.get(position) != Some(text) {
            let name = &watched.name;
            host.events.push(match (&watched.item, position) {
                (Extern::Table(_), 0) => format!("size of {name} = {text}"),
                (Extern::Table(_), _) => format!("{name}[{}] = {text}", position - 1),
                _ => format!("{name} = {text}"),
            });
        }
    }
    watched.last_values = now;
    Ok(())
}

fn note_memory(cx: &mut Cx<'_>, index: usize, memory: &Extern) {
    let watched = &mut cx.data_mut().watched[index];
    let name = watched.name.clone();
    let mut last = std::mem::take(&mut watched.last_bytes);
    let mut events = Vec::new();
    with_bytes(cx, memory, |now| {
        if now.len() != last.len() {
            events.push(format!("size of {name} = {}", now.len()));
            last.resize(now.len(), 0);
        }
        for (page, (now, last)) in now.chunks(PAGE).zip(last.chunks_mut(PAGE)).enumerate() {
            if now == last {
                continue;
            }
            for (row, (now, last)) in now.chunks(ROW).zip(last.chunks(ROW)).enumerate() {
                if now != last {
                    let bytes = u128::from_be_bytes(now.try_into().expect("a row is 16 bytes"));
                    let address = page * PAGE + row * ROW;
                    events.push(format!("{name}[{address:#x}] = {bytes:032x}"));
                }
            }
            last.copy_from_slice(now);
        }
    });
    cx.data_mut().watched[index].last_bytes = last;
    cx.data_mut().events.append(&mut events);
}

/// Calls `access` with the contents of `item`, if that is a memory.
pub(super) fn with_bytes(cx: &mut Cx<'_>, item: &Extern, access: impl FnOnce(&mut [u8])) {
    match item {
        Extern::Memory(memory) => access(memory.data_mut(&mut *cx)),
        Extern::SharedMemory(memory) => {
            let cells = memory.data();
            let start = std::cell::UnsafeCell::raw_get(cells.as_ptr());
            // SAFETY: a run has one thread, and no wasm executes while `access` does.
            #[expect(unsafe_code, reason = "Wasmtime has no safe view of a shared memory")]
            access(unsafe { std::slice::from_raw_parts_mut(start, cells.len()) });
        }
        _ => {}
    }
}
