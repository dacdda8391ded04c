//! The bytes of memory that are known never to change.

use super::{Access, Type};

/// Runs of bytes with their addresses, sorted.
#[derive(Default)]
pub struct ReadOnly(Vec<(u64, Box<[u8]>)>);

impl ReadOnly {
    /// `address` must lie past all earlier bytes.
    pub fn push(&mut self, address: u64, bytes: &[u8]) {
        self.0.push((address, bytes.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bits that a load gives with the operand `address`, if it reads only such bytes.
    pub fn load(&self, address: u64, access: Access) -> Option<u64> {
        let address = address.checked_add(access.offset.into())?;
        let runs = &self.0[..self.0.partition_point(|it| it.0 <= address)];
        let (start, bytes) = runs.last()?;
        let bytes = bytes.get(usize::try_from(address - start).ok()?..)?;
        let bytes = bytes.get(..access.bytes() as usize)?;
        let mut bits = (bytes.iter()).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        if access.is_signed() {
            let unused = 64 - 8 * access.bytes();
            bits = ((bits << unused) as i64 >> unused) as u64;
        }
        Some(match access.ty() {
            Type::I32 => bits & u64::from(u32::MAX),
            _ => bits,
        })
    }
}
