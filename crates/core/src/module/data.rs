//! Packs data segments: a memory starts as zeroes, so long runs of them need not be stored.

use rustc_hash::FxHashSet;
use walrus::ir::Value;
use walrus::{ConstExpr, DataId, DataKind, MemoryId};

use super::shell::{Shell, constant_bits};
use crate::ir::{Item, signed_size};

pub const PAGE_BYTES: u64 = 1 << 16;
/// Engines refuse a module with more.
const MAX_SEGMENTS: usize = 100_000;

/// Bytes at an address, and the input segment that they start in.
struct Piece {
    address: u64,
    bytes: Vec<u8>,
    origin: DataId,
}

impl Shell {
    /// `named` holds the segments that code refers to, which must stay as they are.
    pub(super) fn pack_data(&mut self, named: &FxHashSet<Item>) {
        // Packed segments move to the end, past another memory's that may trap. A function that is
        // in an imported table by then could tell.
        if self.module.memories.iter().count() > 1
            && self
                .module
                .tables
                .iter()
                .any(|table| table.import.is_some())
        {
            return;
        }
        // An imported memory need not be zero.
        let memories: Vec<MemoryId> = self
            .module
            .memories
            .iter()
            .filter(|it| it.import.is_none())
            .map(|it| it.id())
            .collect();
        for memory in memories {
            if let Some(segments) = self.packable_segments(memory, named) {
                self.repack(memory, &segments);
            }
        }
    }

    /// The memory's segments by address, if all are in bounds and apart.
    fn packable_segments(
        &self,
        memory: MemoryId,
        named: &FxHashSet<Item>,
    ) -> Option<Vec<(u64, DataId)>> {
        let mut segments = Vec::new();
        for data in self.module.data.iter() {
            match &data.kind {
                DataKind::Active {
                    memory: target,
                    offset,
                } if *target == memory => {
                    let is_named = named.contains(&Item::Data(data.id().index() as u32));
                    segments.push((constant_bits(offset).filter(|_| !is_named)?, data.id()));
                }
                _ => {}
            }
        }
        segments.sort_unstable();
        let mut end = 0;
        for &(address, id) in &segments {
            end = address
                .checked_add(self.module.data.get(id).value.len() as u64)
                .filter(|_| address >= end)?;
        }
        (end <= self
            .module
            .memories
            .get(memory)
            .initial
            .saturating_mul(PAGE_BYTES))
        .then_some(segments)
    }

    fn repack(&mut self, memory: MemoryId, segments: &[(u64, DataId)]) {
        let is_64 = self.module.memories.get(memory).memory64;
        let mut pieces: Vec<Piece> = Vec::new();
        for &(start, origin) in segments {
            let mut address = start;
            for run in self
                .module
                .data
                .get(origin)
                .value
                .chunk_by(|a, b| (*a == 0) == (*b == 0))
            {
                // Flags, `i32.const`, its value, `end` and a length.
                let header = u64::from(signed_size(address as i64)) + 4;
                match pieces.last_mut() {
                    _ if run[0] == 0 => {}
                    Some(last) if address - (last.address + last.bytes.len() as u64) <= header => {
                        last.bytes.resize((address - last.address) as usize, 0);
                        last.bytes.extend(run);
                    }
                    _ => pieces.push(Piece {
                        address,
                        bytes: run.to_vec(),
                        origin,
                    }),
                }
                address += run.len() as u64;
            }
        }
        if self.module.data.iter().count() - segments.len() + pieces.len() > MAX_SEGMENTS {
            return;
        }
        for &(_, id) in segments {
            self.module.data.delete(id);
            self.data[id.index()] = None;
        }
        for Piece {
            address,
            bytes,
            origin,
        } in pieces
        {
            let offset = ConstExpr::Value(if is_64 {
                Value::I64(address as i64)
            } else {
                Value::I32(address as i32)
            });
            let id = self
                .module
                .data
                .add(DataKind::Active { memory, offset }, bytes);
            self.data[origin.index()].get_or_insert(id);
        }
    }
}
