//! Takes dead bytes out of the data, and dead entries out of a table.

use std::ops::Range;

use walrus::ir::Value;
use walrus::{ConstExpr, Data, DataKind, Element, ElementItems, ElementKind};

use super::declarations::{Declarations, constant_bits};

fn address_of(data: &Data) -> Option<u32> {
    match &data.kind {
        DataKind::Active { memory, offset } if memory.index() == 0 => {
            constant_bits(offset)?.try_into().ok()
        }
        _ => None,
    }
}

impl Declarations {
    /// Whether the data segments are exactly these addresses and bytes, in a memory that is not shared.
    pub fn has_data<'a>(&'a self, segments: impl Iterator<Item = (u32, &'a [u8])>) -> bool {
        let own = (self.module.data.iter()).map(|it| (address_of(it), &it.value[..]));
        let mut memories = self.module.memories.iter();
        own.eq(segments.map(|(address, bytes)| (Some(address), bytes)))
            && memories.all(|it| !it.shared && !it.memory64)
    }

    /// `ranges` are sorted, and each lies within one segment.
    pub fn zero_data(&mut self, ranges: &[Range<u32>]) {
        let mut ranges = ranges.iter().peekable();
        for &id in self.data.iter().flatten() {
            let data = self.module.data.get_mut(id);
            let Some(start) = address_of(data) else {
                continue;
            };
            let end = start + data.value.len() as u32;
            while let Some(range) = ranges.next_if(|it| it.end <= end) {
                data.value[(range.start - start) as usize..][..range.len()].fill(0);
            }
        }
    }

    /// The index of the module's one active element segment, if that puts `count` functions at `first`.
    pub fn only_element_segment(&self, first: u32, count: usize) -> Option<u32> {
        let is_active = |it: &&Element| matches!(it.kind, ElementKind::Active { .. });
        let mut active = self.module.elements.iter().filter(is_active);
        let only = active.next().filter(|_| active.next().is_none())?;
        let (ElementKind::Active { offset, .. }, ElementItems::Functions(funcs)) =
            (&only.kind, &only.items)
        else {
            return None;
        };
        (constant_bits(offset) == Some(first.into()) && funcs.len() == count)
            .then_some(only.id().index() as u32)
    }

    /// Splits that segment into the runs of table indices that stay. Returns how many entries went.
    pub fn retain_elements(&mut self, segment: u32, stays: impl Fn(u32) -> bool) -> usize {
        let elements = &mut self.module.elements;
        let Some(element) = elements.iter_mut().nth(segment as usize) else {
            return 0;
        };
        let (&ElementKind::Active { table, ref offset }, ElementItems::Functions(funcs)) =
            (&element.kind, &mut element.items)
        else {
            return 0;
        };
        let first = constant_bits(offset).unwrap_or_default() as u32;
        let mut entries: Vec<_> = (first..=u32::MAX).zip(std::mem::take(funcs)).collect();
        let count = entries.len();
        entries.retain(|&(index, _)| stays(index));
        let mut runs = entries.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| {
            let offset = ConstExpr::Value(Value::I32(run[0].0 as i32));
            let funcs = run.iter().map(|&(_, func)| func).collect();
            (
                ElementKind::Active { table, offset },
                ElementItems::Functions(funcs),
            )
        });
        // The first run takes the segment's place, so that no index changes.
        if let Some(run) = runs.next() {
            (element.kind, element.items) = run;
        }
        runs.for_each(|(kind, items)| _ = elements.add(kind, items));
        count - entries.len()
    }
}
