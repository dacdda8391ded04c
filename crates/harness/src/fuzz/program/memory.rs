//! Loads, stores, frames and data. Addresses are few and close, so that accesses overlap.

use fastrand::Rng;

use super::HEAP_END;
use super::body::{Body, Label};
use super::types::{Ty, declare};

const OFFSETS: [u32; 12] = [0, 0, 0, 1, 2, 3, 4, 4, 6, 8, 8, 12];

impl Body<'_> {
    /// Like LLVM's frame, but code reads it unwritten and strays out of it. Its odd size says that
    /// this is no shadow stack, so memory must match byte for byte under any settings.
    pub(super) fn with_frame(
        &mut self,
        results: &[Ty],
        contents: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let frame = self.new_local(Ty::I32);
        self.pointers.extend([frame.clone(), frame.clone()]);
        let size = self.pick(&[17, 33, 49]);
        let code = self.inside(Label::carrying(results), contents);
        let block = format!("(block {} {code})", declare("result", results));
        let address = format!("(i32.sub (global.get $sp) (i32.const {size}))");
        if self.chance(20) {
            return format!("(local.set {frame} {address})\n{block}");
        }
        format!(
            "(global.set $sp (local.tee {frame} {address}))\n{block}\n\
             (global.set $sp (i32.add (local.get {frame}) (i32.const {size})))"
        )
    }

    pub(super) fn pointer(&mut self) -> String {
        let base = self
            .rng
            .choice(&self.pointers)
            .map(|name| format!("(local.get {name})"));
        match (self.rng.u8(..10), base) {
            (0..5, Some(base)) => base,
            (5..7, Some(base)) => format!("(i32.add {base} (i32.const {}))", self.pick(&OFFSETS)),
            (0..3 | 7, _) => format!("(i32.const {})", self.rng.u32(..8) * 4),
            _ => format!(
                "(i32.and {} (i32.const {}))",
                self.value(Ty::I32),
                self.pick(&[7, 12, 28, 255])
            ),
        }
    }

    fn address(&mut self) -> String {
        if !self.takes_risk() {
            return self.pointer();
        }
        // Near the end of memory, or wrapping round to just below zero.
        let edge = self.pick(&[65_500, 65_524, -8]);
        format!(
            "(i32.add (i32.and {} (i32.const 15)) (i32.const {edge}))",
            self.value(Ty::I32)
        )
    }

    /// The bits of a narrow access, or none for a whole value.
    fn narrow_width(&mut self, ty: Ty) -> Option<u32> {
        (!ty.is_float() && self.chance(45)).then(|| self.pick(&[8, 16, ty.bits() / 2]))
    }

    pub(super) fn load(&mut self, ty: Ty) -> String {
        let address = self.address();
        self.load_from(ty, &address)
    }

    fn load_from(&mut self, ty: Ty, address: &str) -> String {
        let sign = self.pick(&['s', 'u']);
        let suffix = self
            .narrow_width(ty)
            .map_or(String::new(), |bits| format!("{bits}_{sign}"));
        format!(
            "({ty}.load{suffix} offset={} {address})",
            self.pick(&OFFSETS)
        )
    }

    pub(super) fn store(&mut self) -> String {
        let address = self.address();
        self.store_to(&address)
    }

    fn store_to(&mut self, address: &str) -> String {
        let ty = self.random_type();
        let suffix = self
            .narrow_width(ty)
            .map_or(String::new(), |bits| bits.to_string());
        let value = self.value_with_fixed_bits(ty);
        format!(
            "({ty}.store{suffix} offset={} {address} {value})",
            self.pick(&OFFSETS)
        )
    }

    /// A run of accesses from one base, at times with something in between that may write there.
    pub(super) fn memory_accesses(&mut self) -> String {
        let base = self.new_local(Ty::I32);
        let mut code = format!("(local.set {base} {})", self.address());
        let address = format!("(local.get {base})");
        for _ in 0..self.rng.u8(3..8) {
            code += &match self.rng.u8(..12) {
                0..5 => self.store_to(&address),
                5 => self.store(),
                6 => format!(
                    "(call $poke (i32.add {address} (i32.const {})))",
                    self.pick(&OFFSETS)
                ),
                7 => self.statement(),
                _ => {
                    let ty = self.random_type();
                    self.load_from(ty, &address) + &self.consume(&[ty])
                }
            };
        }
        code
    }

    pub(super) fn bulk_operation(&mut self) -> String {
        if !self.program.features.bulk_memory || self.chance(10) {
            let pages = self.rng.u8(..2);
            return format!(
                "(memory.grow (i32.const {pages})) {}",
                self.consume(&[Ty::I32])
            );
        }
        let target = self.address();
        let (opcode, source) = match self.chance(60) {
            true => ("copy", self.address()),
            false => ("fill", self.value(Ty::I32)),
        };
        let length = match self.chance(70) {
            true => format!("(i32.const {})", self.pick(&[0, 1, 2, 4, 8, 12, 16])),
            false => format!("(i32.and {} (i32.const 15))", self.value(Ty::I32)),
        };
        format!("(memory.{opcode} {target} {source} {length})")
    }
}

/// Segments that may overlap, with runs of zeroes inside and at their ends.
pub(super) fn data_segments(rng: &mut Rng) -> Vec<String> {
    let count = rng.u8(..5);
    let segment = |_| {
        let mut bytes = String::new();
        for _ in 0..rng.u8(..6) {
            match rng.bool() {
                true => bytes += &"\\00".repeat(rng.usize(1..40)),
                false => (0..rng.u8(1..20)).for_each(|_| bytes += &format!("\\{:02x}", rng.u8(..))),
            }
        }
        let offset = rng.u32(..HEAP_END).min(rng.u32(..HEAP_END));
        format!("(data (i32.const {offset}) \"{bytes}\")")
    };
    (0..count).map(segment).collect()
}
