//! Packs data segments: a memory starts as zeroes, so long runs of them need not be stored.

use inline_opt_config::{Goal, Limit, Settings};
use rustc_hash::FxHashSet;
use walrus::ir::Value;
use walrus::{ConstExpr, DataId, DataKind, MemoryId};

use super::declarations::{Declarations, constant_bits};
use crate::ir::{Item, size};

pub const PAGE_BYTES: u64 = 1 << 16;
/// Packing may reach this many segments, or the input's count. Some hosts refuse a few more.
const DEFAULT_SEGMENTS: usize = 100;
/// The most zeroes to store in order to join segments. Beyond that, the host's segment limit is
/// reported as exceeded instead.
const MAX_FILLING: u64 = 128 << 20;
/// A run of this many zeroes compresses to about the size of a segment's header, which does not compress.
const COMPRESSED_HEADER: u64 = 512;

/// Bytes at an address, and the input segment that they start in.
struct Piece {
    address: u64,
    bytes: Vec<u8>,
    origin: DataId,
}

impl Piece {
    fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    /// Adds `bytes` at `address`, after zeroes up to there.
    fn append(&mut self, address: u64, bytes: &[u8]) {
        self.bytes.resize((address - self.address) as usize, 0);
        self.bytes.extend(bytes);
    }
}

/// Joins the pieces with the smallest gaps until `count` remain. `None` if that stores too many
/// zeroes.
fn join_closest(pieces: Vec<Piece>, count: usize) -> Option<Vec<Piece>> {
    let mut gaps: Vec<(u64, usize)> = (1..pieces.len())
        .map(|next| (pieces[next].address - pieces[next - 1].end(), next))
        .collect();
    gaps.sort_unstable();
    gaps.truncate(pieces.len().saturating_sub(count));
    if gaps.iter().map(|&(bytes, _)| bytes).sum::<u64>() > MAX_FILLING {
        return None;
    }
    let joins_previous: FxHashSet<usize> = gaps.iter().map(|&(_, next)| next).collect();
    let mut joined: Vec<Piece> = Vec::new();
    for (index, piece) in pieces.into_iter().enumerate() {
        match joined.last_mut() {
            Some(last) if joins_previous.contains(&index) => {
                last.append(piece.address, &piece.bytes);
            }
            _ => joined.push(piece),
        }
    }
    Some(joined)
}

impl Declarations {
    /// `named` holds the segments that code refers to, which must stay as they are.
    pub(super) fn pack_data(&mut self, named: &FxHashSet<Item>, settings: &Settings) {
        // Packing moves segments to the end, after those of another memory, which may trap. A
        // function already stored in an imported table could then observe the difference.
        if self.module.memories.iter().count() > 1
            && self
                .module
                .tables
                .iter()
                .any(|table| table.import.is_some())
        {
            return;
        }
        // An imported memory need not start as zeroes. With several memories, two imports may
        // alias, or a trap may expose the order of their segments.
        let import_is_zero =
            settings.zero_filled_memory && self.module.memories.iter().count() == 1;
        let limit = settings.limit(Limit::DataSegments);
        let limit = limit.map_or(self.data.len().max(DEFAULT_SEGMENTS), |it| it as usize);
        let memories: Vec<MemoryId> = self
            .module
            .memories
            .iter()
            .filter(|it| it.import.is_none() || import_is_zero)
            .map(|it| it.id())
            .collect();
        for memory in memories {
            if let Some(segments) = self.packable_segments(memory, named) {
                self.repack(memory, &segments, limit, settings.goal);
            }
        }
    }

    /// The memory's segments by address, if all are in bounds and disjoint, and code refers to
    /// none.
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

    fn repack(&mut self, memory: MemoryId, segments: &[(u64, DataId)], limit: usize, goal: Goal) {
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
                // A new segment's overhead: flags, `i32.const`, its value, `end` and a length.
                let header = match goal.is_compressed() {
                    true => COMPRESSED_HEADER,
                    false => u64::from(size::signed(address as i64)) + 4,
                };
                match pieces.last_mut() {
                    _ if run[0] == 0 => {}
                    Some(last) if address - last.end() <= header => last.append(address, run),
                    _ => pieces.push(Piece {
                        address,
                        bytes: run.to_vec(),
                        origin,
                    }),
                }
                address += run.len() as u64;
            }
        }
        let others = self.module.data.iter().count() - segments.len();
        let Some(pieces) = join_closest(pieces, limit.saturating_sub(others)) else {
            return;
        };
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
