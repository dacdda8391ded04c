//! Finds the sizes of variables that are small and contain no array, and so are never accessed with
//! a variable index.

use gimli::constants as dw;

use super::{Entry, Unit, offset_in_section, referent};

const MAX_BYTES: u64 = 64;
/// Ends the search in a type that contains itself.
const MAX_PARTS: usize = 256;

/// Entries are identified by their offset in `.debug_info`, and must be added in that order.
#[derive(Default)]
pub struct Shapes {
    /// `None` for an array, and for a type that is too large.
    sizes: Vec<(usize, Option<u32>)>,
    /// From an entry to its type, or to one of its members.
    parts: Vec<(usize, usize)>,
}

impl Shapes {
    pub fn add(&mut self, unit: Unit<'_, '_>, entry: &Entry<'_>, parent: usize) {
        let offset = offset_in_section(unit, entry.offset());
        let size = match entry.tag() {
            dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type => Some(unit.encoding().address_size.into()),
            dw::DW_TAG_base_type
            | dw::DW_TAG_enumeration_type
            | dw::DW_TAG_structure_type
            | dw::DW_TAG_class_type
            | dw::DW_TAG_union_type => {
                (entry.attr(dw::DW_AT_byte_size)).and_then(|it| it.udata_value())
            }
            dw::DW_TAG_array_type => None,
            _ => return self.add_parts(unit, entry, offset, parent),
        };
        let size = size.filter(|&it| it <= MAX_BYTES);
        self.sizes.push((offset, size.map(|it| it as u32)));
    }

    fn add_parts(&mut self, unit: Unit<'_, '_>, entry: &Entry<'_>, offset: usize, parent: usize) {
        match entry.tag() {
            dw::DW_TAG_member
            | dw::DW_TAG_inheritance
            | dw::DW_TAG_variant_part
            | dw::DW_TAG_variant => self.parts.push((parent, offset)),
            dw::DW_TAG_variable
            | dw::DW_TAG_formal_parameter
            | dw::DW_TAG_typedef
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_restrict_type => {}
            _ => return,
        }
        let ty = (entry.attr_value(dw::DW_AT_type)).and_then(|it| referent(unit, it));
        self.parts.extend(ty.map(|ty| (offset, ty)));
    }

    /// To be called once all entries are added.
    pub fn finish(&mut self) {
        self.parts.sort_unstable();
    }

    pub fn size(&self, variable: usize) -> Option<u32> {
        let (mut work, mut size) = (vec![variable], None);
        for _ in 0..MAX_PARTS {
            let Some(entry) = work.pop() else {
                return size;
            };
            if let Ok(index) = self.sizes.binary_search_by_key(&entry, |it| it.0) {
                size = size.or(Some(self.sizes[index].1?));
            }
            let parts = &self.parts[self.parts.partition_point(|it| it.0 < entry)..];
            work.extend(parts.iter().take_while(|it| it.0 == entry).map(|it| it.1));
        }
        None
    }
}
