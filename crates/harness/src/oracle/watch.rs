//! Notes each change to the memories, globals and tables that the host holds.

use anyhow::Result;
use inline_opt_verify::host::{values, with_bytes};
use wasmtime::{Extern, Val};

use super::recorder::{Cx, Look, Recorder};

/// Bytes of memory in one event.
const ROW: usize = 16;
/// Bytes that are skipped at once when none of them changed.
const PAGE: usize = 4096;
const MAX_TABLE_ELEMENTS: u64 = 256;

pub(super) fn add_export(cx: &mut Cx<'_>, name: String, item: Extern) {
    let name = name.escape_debug().to_string();
    if let Extern::Func(func) = item {
        let identity = values::name_function(cx, func, &name);
        cx.data_mut()
            .watcher
            .events
            .push(format!("{name} = {identity}"));
    }
    cx.data_mut().items.push((name, item));
}

pub(super) fn note_changes(cx: &mut Cx<'_>) -> Result<()> {
    let count = cx.data().items.len();
    let looks = &mut cx.data_mut().watcher.looks;
    looks.resize_with(count, Look::default);
    for index in 0..count {
        let item = cx.data().items[index].1.clone();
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
    let (name, item) = &host.items[index];
    let Recorder { events, looks, .. } = &mut host.watcher;
    for (position, text) in now.iter().enumerate() {
        if looks[index].values.get(position) != Some(text) {
            events.push(match (item, position) {
                (Extern::Table(_), 0) => format!("size of {name} = {text}"),
                (Extern::Table(_), _) => format!("{name}[{}] = {text}", position - 1),
                _ => format!("{name} = {text}"),
            });
        }
    }
    looks[index].values = now;
    Ok(())
}

fn note_memory(cx: &mut Cx<'_>, index: usize, memory: &Extern) {
    let name = cx.data().items[index].0.clone();
    let mut last = std::mem::take(&mut cx.data_mut().watcher.looks[index].bytes);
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
    cx.data_mut().watcher.looks[index].bytes = last;
    cx.data_mut().watcher.events.append(&mut events);
}
