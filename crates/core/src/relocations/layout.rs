//! What the relocations say of a module's data and table, in terms that outlast a rewriting of its code.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use wasmparser::{RelocationType, SymbolFlags, SymbolInfo};

use super::linked::{Linked, Segment};
use super::ranges::subtract;
use super::references::{References, Target};
use crate::ir::ReadOnly;
use crate::module::Declarations;

const READ_ONLY: &str = ".rodata";
/// The segments whose objects may be removed. Others may be iterated over, by way of `__start_NAME`
/// and `__stop_NAME`.
const PLAIN_SEGMENTS: [&str; 2] = [READ_ONLY, ".data"];

pub struct Layout<'a> {
    pub(super) linked: Linked<'a>,
    /// By fingerprint: how many functions have it, and the references of them all.
    pub(super) functions: FxHashMap<u64, (usize, References)>,
    /// The references in the data, by their address, sorted.
    pub(super) pointers: Vec<(u32, Target)>,
    /// What stays, whatever the code refers to.
    pub(super) roots: Vec<Target>,
    /// The objects whose addresses are exported, each after the export's name and value.
    pub(super) exports: Vec<(&'a str, u32, Target)>,
    /// The objects that the host or a tool can find, and so might change.
    patchable: Vec<Range<u32>>,
}

impl<'a> Layout<'a> {
    /// `declarations` are those of the `linked` module, or of one that was made of it. `None` unless
    /// the relocations describe `linked` exactly, and both have the same data.
    pub fn read(linked: &'a [u8], declarations: &Declarations) -> Option<Self> {
        let linked = Linked::read(linked)?;
        let contents = |it: &Segment<'_>| (it.addresses.start, &linked.wasm[it.place()]);
        // Every call has a relocation, so a module with none in its code has lost them.
        if !(linked.bodies.iter()).any(|it| !linked.relocations_in(it.range()).is_empty())
            || !declarations.has_data(linked.segments.iter().map(contents))
        {
            return None;
        }
        let mut layout = Self {
            linked,
            functions: FxHashMap::default(),
            pointers: Vec::new(),
            roots: Vec::new(),
            exports: Vec::new(),
            patchable: Vec::new(),
        };
        layout.add_references()?;
        layout.add_roots();
        Some(layout)
    }

    fn add_references(&mut self) -> Option<()> {
        let linked = &self.linked;
        for body in &linked.bodies {
            let mut found = References::default();
            let fingerprint = linked.references(body, &mut found)?;
            let (count, all) = self.functions.entry(fingerprint).or_default();
            *count += 1;
            all.constants.append(&mut found.constants);
            all.others.append(&mut found.others);
        }
        for segment in &linked.segments {
            for (place, entry) in linked.relocations_in(segment.place()) {
                let address = segment.addresses.start + (place - segment.offset) as u32;
                self.pointers
                    .push((address, linked.resolve(*place, entry)?.1));
            }
        }
        Some(())
    }

    fn add_roots(&mut self) {
        let linked = &self.linked;
        let entries = linked.relocations.iter().map(|(_, entry)| entry);
        // A type's relocation holds the type's index in place of a symbol's.
        let of_symbols = entries.filter(|it| it.ty != RelocationType::TypeIndexLeb);
        let referred_to: FxHashSet<u32> = of_symbols.map(|it| it.index).collect();
        let (mut by_name, mut by_value) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for &export @ (name, value) in &linked.exported_constants {
            by_name.insert(name, export);
            by_value.entry(value).or_default().push(export);
        }
        let mut objects = Vec::new();
        for (index, symbol) in (0..).zip(&linked.symbols) {
            let SymbolInfo::Data { flags, name, .. } = *symbol else {
                continue;
            };
            let extent = linked.extent(symbol).unwrap_or_default();
            // A symbol without bytes has the address of the next object, so it goes by its name.
            let found = match extent.is_empty() {
                true => by_name.get(name).map(std::slice::from_ref),
                false => by_value.get(&extent.start).map(Vec::as_slice),
            };
            let exported = (found.unwrap_or_default().iter())
                .map(|&(name, value)| (name, value, linked.target_of(symbol)));
            self.exports.extend(exported);
            let is_exported = found.is_some();
            // The linker had a reason to keep an object that nothing refers to.
            let is_kept = flags.contains(SymbolFlags::NO_STRIP)
                || !(is_exported || referred_to.contains(&index));
            self.roots
                .extend(is_kept.then(|| Target::Data(extent.clone())));
            self.patchable
                .extend((is_kept || is_exported).then(|| extent.clone()));
            objects.push(extent);
        }
        let is_plain = |segment: &&Segment<'_>| PLAIN_SEGMENTS.iter().any(|it| segment.is(it));
        let (plain, others): (Vec<_>, Vec<_>) = linked.segments.iter().partition(is_plain);
        let addresses = |segment: &Segment<'_>| segment.addresses.clone();
        let uncovered = subtract(plain.into_iter().map(addresses), objects);
        let kept = others.into_iter().map(addresses).chain(uncovered);
        self.roots.extend(kept.map(Target::Data));
    }

    pub fn read_only_data(&self) -> ReadOnly {
        let mut data = ReadOnly::default();
        let segments = self.linked.segments.iter().filter(|it| it.is(READ_ONLY));
        let addresses = segments.clone().map(|it| it.addresses.clone());
        let parts = subtract(addresses, self.patchable.iter().cloned());
        for segment in segments {
            let (bytes, own) = (&self.linked.wasm[segment.place()], &segment.addresses);
            let later = &parts[parts.partition_point(|it| it.end <= own.start)..];
            for part in later.iter().take_while(|it| it.start < own.end) {
                let (start, end) = (part.start.max(own.start), part.end.min(own.end));
                let offsets = (start - own.start) as usize..(end - own.start) as usize;
                data.push(start.into(), &bytes[offsets]);
            }
        }
        data
    }
}
