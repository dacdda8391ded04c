//! Copies a unit's entries, without the attributes that describe the input's code.

use gimli::write::{self, Address, ConvertUnit, ConvertUnitEntry, DebugInfoRef, UnitEntryId};
use gimli::{AttributeValue, constants as dw};

use super::expression::{Expression, reads_machine};
use super::index::Index;
use super::read::has_addresses;
use super::{Reader, Result, offset_in_section, referent};

pub fn copy_entries<'a, 'd: 'a>(
    unit: &mut ConvertUnit<'a, Reader<'d>>,
    root: ConvertUnitEntry<'a, Reader<'d>>,
    index: &Index,
    global: &dyn Fn(u32) -> Option<u32>,
) -> Result {
    let (mut entry, mut id) = (root, unit.unit.root());
    loop {
        copy_attributes(unit, &entry, id, index, global)?;
        id = loop {
            let Some(reserved) = unit.read_entry(&mut entry)? else {
                return Ok(());
            };
            let offset = offset_in_section(unit.read_unit, entry.offset);
            if !index.dropped.contains_key(&offset) {
                break unit.add_entry(reserved, &entry);
            }
        };
    }
}

/// A reference from `unit` to the output's counterpart of the input entry at `offset`.
pub fn reference(
    unit: &ConvertUnit<'_, Reader<'_>>,
    index: &Index,
    offset: usize,
) -> Result<Option<write::AttributeValue>> {
    let Some(offset) = index.surviving(offset).map(gimli::DebugInfoOffset) else {
        return Ok(None);
    };
    let is_own = offset.to_unit_offset(&unit.read_unit.header).is_some();
    Ok(Some(match unit.convert_debug_info_ref(offset)? {
        DebugInfoRef::Entry(_, entry) if is_own => write::AttributeValue::UnitRef(entry),
        foreign => write::AttributeValue::DebugInfoRef(foreign),
    }))
}

fn copy_attributes<'d>(
    unit: &mut ConvertUnit<'_, Reader<'d>>,
    entry: &ConvertUnitEntry<'_, Reader<'d>>,
    id: UnitEntryId,
    index: &Index,
    global: &dyn Fn(u32) -> Option<u32>,
) -> Result {
    let read = entry.read_unit;
    // The remaining addresses are those of data, which does not move.
    let unchanged = |address| Some(Address::Constant(address));
    for attribute in entry.attrs.iter().filter(|it| !is_outdated(it.name())) {
        let value = match attribute.value() {
            AttributeValue::LocationListsRef(_) | AttributeValue::DebugLocListsIndex(_) => None,
            AttributeValue::Exprloc(expression) if reads_machine(read, expression)? => {
                let mut bytes = Vec::new();
                Expression::parse(read, expression, None)
                    .filter(|it| it.encode(&mut bytes, |_| true, global, |_| None))
                    .filter(|it| it.storages().next().is_none())
                    .map(|_| write::AttributeValue::Exprloc(write::Expression::raw(bytes)))
            }
            value if let Some(offset) = referent(read, value) => reference(unit, index, offset)?,
            _ => Some(unit.convert_attribute_value(read, attribute, &unchanged)?),
        };
        if let Some(value) = value {
            unit.unit.get_mut(id).set(attribute.name(), value);
        }
    }
    if entry.tag == dw::DW_TAG_subprogram && has_addresses(entry) {
        let is_abstract = write::AttributeValue::Inline(dw::DW_INL_inlined);
        unit.unit.get_mut(id).set(dw::DW_AT_inline, is_abstract);
    }
    Ok(())
}

/// Whether the attribute describes the input's code, or points into a section that is dropped.
fn is_outdated(name: gimli::DwAt) -> bool {
    matches!(
        name,
        dw::DW_AT_low_pc
            | dw::DW_AT_high_pc
            | dw::DW_AT_ranges
            | dw::DW_AT_entry_pc
            | dw::DW_AT_start_scope
            | dw::DW_AT_frame_base
            | dw::DW_AT_call_all_calls
            | dw::DW_AT_call_all_source_calls
            | dw::DW_AT_call_all_tail_calls
            | dw::DW_AT_GNU_all_call_sites
            | dw::DW_AT_GNU_all_tail_call_sites
            | dw::DW_AT_GNU_locviews
            | dw::DW_AT_GNU_pubnames
            | dw::DW_AT_GNU_macros
            | dw::DW_AT_macros
            | dw::DW_AT_macro_info
    )
}
