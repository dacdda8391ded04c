//! Writes LLVM's indexed profile, which `-Cprofile-use` reads, so that users need no `llvm-profdata`.
//!
//! LLVM keeps reading the earlier versions of this format. It is described in LLVM's
//! "Instrumentation Profile Format" and `OnDiskHashTable.h`. Numbers are little-endian.

use std::collections::BTreeMap;

use md5::{Digest, Md5};

use super::training::Function;

const MAGIC: &[u8; 8] = b"\xfflprofi\x81";
/// Version 7, with counters on LLVM's IR.
const VERSION: u64 = 7 | 1 << 56;
/// The percentiles, in millionths, at which LLVM looks up which counts are hot and which are cold.
const HOT_CUTOFF: u64 = 990_000;
const COLD_CUTOFF: u64 = 999_999;
/// The value profile of a function that has none: its length in bytes, and no kinds of value.
const NO_VALUES: u64 = 8;

pub fn name_hash(name: &str) -> u64 {
    u64::from_le_bytes(Md5::digest(name).as_chunks().0[0])
}

/// LLVM will take blocks that ran at least `hot` times as hot, and all others as cold.
pub fn write(functions: &[Function], hot: u64) -> Vec<u8> {
    let cold = hot.saturating_sub(1);
    let counts = || functions.iter().flat_map(|it| &it.counts).copied();
    let at_least = |least| counts().filter(|&it| it >= least).count() as u64;
    let (peak, total) = (
        counts().max().unwrap_or(0),
        counts().fold(0, u64::saturating_add),
    );

    let mut file = MAGIC.to_vec();
    // An unused word, MD5 as the hash, and a place for the table's offset.
    push(&mut file, [VERSION, 0, 0, 0]);
    let table_offset = file.len() - 8..file.len();
    // The summary has six fields and two cutoffs.
    push(&mut file, [6, 2]);
    push(
        &mut file,
        [functions.len() as u64, at_least(0), peak, peak, peak, total],
    );
    push(
        &mut file,
        [
            HOT_CUTOFF,
            hot,
            at_least(hot),
            COLD_CUTOFF,
            cold,
            at_least(cold),
        ],
    );

    let mut by_name: BTreeMap<&str, Vec<u8>> = BTreeMap::new();
    for Function { name, hash, counts } in functions {
        let records = by_name.entry(name).or_default();
        push(records, [*hash, counts.len() as u64]);
        push(records, counts.iter().copied().chain([NO_VALUES]));
    }
    let mut buckets = vec![Vec::new(); by_name.len().next_power_of_two()];
    let mask = buckets.len() as u64 - 1;
    for (name, records) in &by_name {
        buckets[(name_hash(name) & mask) as usize].push((name, records));
    }
    let mut offsets = Vec::new();
    for bucket in buckets {
        if bucket.is_empty() {
            offsets.push(0);
            continue;
        }
        offsets.push(file.len() as u64);
        file.extend((bucket.len() as u16).to_le_bytes());
        for (name, records) in bucket {
            push(
                &mut file,
                [name_hash(name), name.len() as u64, records.len() as u64],
            );
            file.extend(name.bytes().chain(records.iter().copied()));
        }
    }
    file.resize(file.len().next_multiple_of(8), 0);
    let table = file.len() as u64;
    file[table_offset].copy_from_slice(&table.to_le_bytes());
    push(&mut file, [offsets.len() as u64, by_name.len() as u64]);
    push(&mut file, offsets);
    file
}

fn push(file: &mut Vec<u8>, words: impl IntoIterator<Item = u64>) {
    file.extend(words.into_iter().flat_map(u64::to_le_bytes));
}
