//! Writes the output's DWARF, one unit at a time.

use gimli::write::{Dwarf, EndianVec, Sections};
use rustc_hash::FxHashMap;

use super::copy::copy_entries;
use super::describe::{Description, describe};
use super::index::Index;
use super::lines::Lines;
use super::scopes::Scopes;
use super::{Error, Result, load};
use crate::Variables;
use crate::debug::Module;
use crate::support::parallel;

type Named = Vec<(&'static str, Vec<u8>)>;

/// Gives the sections that are not empty.
pub fn write(
    input: &FxHashMap<&str, &[u8]>,
    index: &Index,
    module: &Module<'_>,
) -> Result<(Named, Variables)> {
    let functions = module.functions.iter().collect();
    let mut by_unit: FxHashMap<u32, Vec<Description>> = FxHashMap::default();
    let mut variables = Variables::default();
    for description in parallel::map(functions, |it| describe(index, it, module)) {
        let description = description?;
        for variable in description.instances.iter().flat_map(|it| &it.variables) {
            variables.before += usize::from(variable.was_located);
            variables.surviving += usize::from(variable.survives);
            variables.kept += usize::from(!variable.locations.is_empty());
        }
        if let Some(unit) = description.unit {
            by_unit.entry(unit).or_default().push(description);
        }
    }

    let input = load(input)?;
    let mut dwarf = Dwarf::new();
    let mut sections = Sections::new(EndianVec::new(gimli::LittleEndian));
    let mut units = dwarf.convert(&input)?;
    let mut number = 0;
    while let Some((mut unit, root)) = units.read_unit()? {
        let lines = Lines::new(&index.files, number, &mut unit)?;
        copy_entries(&mut unit, root, index, module.global)?;
        let mut scopes = Scopes {
            unit: &mut unit,
            lines,
            index,
            func_names: &module.func_names,
            bare: FxHashMap::default(),
        };
        scopes.add(by_unit.remove(&number).unwrap_or_default())?;
        unit.write(&mut sections)?;
        number += 1;
    }
    dwarf.write(&mut sections)?;

    let mut named = Vec::new();
    sections.for_each_mut(|id, section| {
        named.extend(Some((id.name(), section.take())).filter(|it| !it.1.is_empty()));
        Ok::<_, Error>(())
    })?;
    Ok((named, variables))
}
