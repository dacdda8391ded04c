//! What the stubs do with an address, in each memory that the host holds. A range that is out of
//! bounds is left alone.

use inline_opt_verify::host::with_bytes;

use super::recorder::Cx;

pub(super) fn poke(cx: &mut Cx<'_>, address: i32) {
    each_memory(cx, |memory| {
        if let Some([byte]) = range(memory, address, 1) {
            *byte = byte.wrapping_add(1);
        }
    });
}

pub(super) fn read(cx: &mut Cx<'_>, address: i32, size: i32) {
    note_bytes(cx, size, |_| Some(address));
}

/// Reads at the address that `cell` holds.
pub(super) fn read_through(cx: &mut Cx<'_>, cell: i32, size: i32) {
    note_bytes(cx, size, |memory| {
        Some(i32::from_le_bytes(range(memory, cell, 4)?.try_into().ok()?))
    });
}

/// The bytes change from call to call.
pub(super) fn write(cx: &mut Cx<'_>, address: i32, size: i32) {
    cx.data_mut().stub_results += 1;
    let first = cx.data().stub_results;
    each_memory(cx, |memory| {
        for (byte, count) in range(memory, address, size)
            .into_iter()
            .flatten()
            .zip(first..)
        {
            *byte = (count * 37) as u8;
        }
    });
}

pub(super) fn fill(cx: &mut Cx<'_>, address: i32, byte: i32, size: i32) {
    each_memory(cx, |memory| {
        if let Some(bytes) = range(memory, address, size) {
            bytes.fill(byte as u8);
        }
    });
}

fn note_bytes(cx: &mut Cx<'_>, size: i32, address: impl Fn(&mut [u8]) -> Option<i32>) {
    let mut events = Vec::new();
    each_memory(cx, |memory| {
        let bytes = address(memory).and_then(|address| range(memory, address, size));
        events.extend(bytes.map(|bytes| format!("the host reads {bytes:02x?}")));
    });
    cx.data_mut().watcher.events.append(&mut events);
}

fn range(memory: &mut [u8], address: i32, size: i32) -> Option<&mut [u8]> {
    (memory.get_mut(address.cast_unsigned() as usize..)?).get_mut(..size.cast_unsigned() as usize)
}

fn each_memory(cx: &mut Cx<'_>, mut access: impl FnMut(&mut [u8])) {
    let items: Vec<_> = cx.data().items.iter().map(|it| it.1.clone()).collect();
    for item in items {
        with_bytes(cx, &item, &mut access);
    }
}
