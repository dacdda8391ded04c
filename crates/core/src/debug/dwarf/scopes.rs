//! Adds the entries for the output's code to a unit.

use std::ops::Range;

use gimli::constants as dw;
use gimli::write::{
    self, Address, AttributeValue, ConvertUnit, Expression, Location, LocationList, RangeList,
    UnitEntryId,
};
use rustc_hash::FxHashMap;

use super::copy::reference;
use super::describe::{Description, Instance, Template};
use super::index::{Index, Variable};
use super::lines::Lines;
use super::variables::Whereabouts;
use super::{Reader, Result};
use crate::ir::Func;

pub struct Scopes<'a, 'u, 'd> {
    pub unit: &'a mut ConvertUnit<'u, Reader<'d>>,
    pub lines: Lines<'a>,
    pub index: &'a Index,
    pub func_names: &'a FxHashMap<Func, &'a str>,
    /// Abstract entries created for functions that had no DWARF entry.
    pub bare: FxHashMap<Func, UnitEntryId>,
}

impl Scopes<'_, '_, '_> {
    /// `functions` are in order.
    pub fn add(&mut self, functions: Vec<Description>) -> Result {
        let ranges: Vec<_> =
            (functions.iter().map(|it| it.instances[0].ranges[0].clone())).collect();
        let root = self.unit.unit.root();
        if !ranges.is_empty() {
            // Range and location lists are relative to the unit's `DW_AT_low_pc`.
            self.set(
                root,
                dw::DW_AT_low_pc,
                AttributeValue::Address(Address::Constant(0)),
            );
            self.set_range_list(root, &ranges);
        }
        for (function, range) in functions.into_iter().zip(ranges) {
            self.lines.add(&function.rows, range.end, self.unit);
            let mut entries = Vec::new();
            for instance in function.instances {
                let parent = entries.get(instance.parent).copied().unwrap_or(root);
                entries.push(self.add_instance(parent, instance)?);
            }
        }
        Ok(())
    }

    fn set(&mut self, entry: UnitEntryId, name: gimli::DwAt, value: AttributeValue) {
        self.unit.unit.get_mut(entry).set(name, value);
    }

    fn add_instance(&mut self, parent: UnitEntryId, instance: Instance) -> Result<UnitEntryId> {
        let (origin, variables) = match instance.template {
            Template::Scope(scope) => {
                let scope = &self.index.scopes[scope];
                let origin = scope.origin.map(|it| reference(self.unit, self.index, it));
                (origin.transpose()?.flatten(), &scope.variables[..])
            }
            Template::Bare(func) => (Some(AttributeValue::UnitRef(self.bare(func))), &[][..]),
        };
        let entry = self.unit.unit.add(parent, instance.tag);
        if let Some(origin) = origin {
            self.set(entry, dw::DW_AT_abstract_origin, origin);
        }
        self.set_ranges(entry, &instance.ranges);
        let call = instance.call;
        if call.line > 0 {
            let file = self.lines.file(call.file, self.unit);
            self.set(
                entry,
                dw::DW_AT_call_file,
                AttributeValue::FileIndex(Some(file)),
            );
            self.set(
                entry,
                dw::DW_AT_call_line,
                AttributeValue::Udata(call.line.into()),
            );
        }
        if call.column > 0 {
            self.set(
                entry,
                dw::DW_AT_call_column,
                AttributeValue::Udata(call.column.into()),
            );
        }
        for (variable, whereabouts) in variables.iter().zip(instance.variables) {
            self.add_variable(entry, &instance.ranges, variable, whereabouts)?;
        }
        Ok(entry)
    }

    fn bare(&mut self, func: Func) -> UnitEntryId {
        *self.bare.entry(func).or_insert_with(|| {
            let unit = &mut *self.unit.unit;
            let id = unit.add(unit.root(), dw::DW_TAG_subprogram);
            let entry = unit.get_mut(id);
            if let Some(&name) = self.func_names.get(&func).filter(|it| !it.contains('\0')) {
                let name = AttributeValue::StringRef(self.unit.strings.add(name));
                entry.set(dw::DW_AT_name, name);
            }
            entry.set(dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
            id
        })
    }

    fn set_ranges(&mut self, entry: UnitEntryId, ranges: &[Range<u32>]) {
        let [Range { start, end }] = *ranges else {
            return self.set_range_list(entry, ranges);
        };
        let address = |address: u32| AttributeValue::Address(Address::Constant(address.into()));
        let high = match self.unit.unit.version() {
            4.. => AttributeValue::Udata((end - start).into()),
            _ => address(end),
        };
        self.set(entry, dw::DW_AT_low_pc, address(start));
        self.set(entry, dw::DW_AT_high_pc, high);
    }

    fn set_range_list(&mut self, entry: UnitEntryId, ranges: &[Range<u32>]) {
        let ranges = ranges.iter().map(|range| write::Range::OffsetPair {
            begin: range.start.into(),
            end: range.end.into(),
        });
        let list = self.unit.unit.ranges.add(RangeList(ranges.collect()));
        self.set(entry, dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn add_variable(
        &mut self,
        scope: UnitEntryId,
        ranges: &[Range<u32>],
        variable: &Variable,
        Whereabouts { mut locations, .. }: Whereabouts,
    ) -> Result {
        let Some(origin) = reference(self.unit, self.index, variable.origin)? else {
            return Ok(());
        };
        let entry = self.unit.unit.add(scope, variable.tag);
        self.set(entry, dw::DW_AT_abstract_origin, origin);
        if let Some(constant) = &variable.constant {
            self.set(entry, dw::DW_AT_const_value, constant.clone());
        }
        if locations.is_empty() {
            return Ok(());
        }
        let never_moves = locations.iter().map(|it| &it.0).eq(ranges)
            && locations.iter().all(|it| it.1 == locations[0].1);
        let location = if never_moves {
            AttributeValue::Exprloc(Expression::raw(locations.swap_remove(0).1))
        } else {
            let items = locations
                .into_iter()
                .map(|(range, bytes)| Location::OffsetPair {
                    begin: range.start.into(),
                    end: range.end.into(),
                    data: Expression::raw(bytes),
                });
            let list = self.unit.unit.locations.add(LocationList(items.collect()));
            AttributeValue::LocationListRef(list)
        };
        self.set(entry, dw::DW_AT_location, location);
        Ok(())
    }
}
