//! Builds the index of the input's DWARF.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use gimli::{AttributeValue, constants as dw, write};
use rustc_hash::FxHashMap;

use super::expression::{Expression, Piece};
use super::index::{Index, Scope, Variable};
use super::shapes::Shapes;
use super::{Entry, Error, MAX_DEPTH, Result, Unit, lines, load, offset_in_section, referent};
use crate::debug::bodies::Bodies;
use crate::ir::Func;
use crate::ir::trace::Storage;
use crate::lift::{StackFrame, Watched};

/// Also returns, for each function, the storage locations that hold variables.
pub fn read(
    sections: &FxHashMap<&str, &[u8]>,
    code_start: u32,
    bodies: &Bodies,
) -> Result<(Index, FxHashMap<Func, Watched>)> {
    if sections.contains_key(".debug_types") {
        return Err(Error::Split);
    }
    let dwarf = load(sections)?;
    let mut indexer = Indexer {
        code_start,
        bodies,
        index: Index::default(),
        spans: BTreeMap::new(),
        watched: FxHashMap::default(),
        shapes: Shapes::default(),
        framed: Vec::new(),
        units: 0,
    };
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        if unit.dwo_id.is_some() || unit.header.type_() != gimli::UnitType::Compilation {
            return Err(Error::Split);
        }
        indexer.unit(unit.unit_ref(&dwarf))?;
        indexer.units += 1;
    }
    if indexer.units == 0 {
        return Err(Error::Empty);
    }
    indexer.watch_frames();
    let (mut index, mut watched) = (indexer.index, indexer.watched);
    index.spans = indexer.spans.into_iter().collect();
    // One sequence may start where another ends.
    index.rows.sort_by_key(|&(loc, row)| (loc, row.is_some()));
    for watched in watched.values_mut() {
        (watched.stack).sort_by_key(|(range, index)| (range.start, range.end, *index));
        watched.stack.dedup();
    }
    Ok((index, watched))
}

struct Indexer<'a> {
    code_start: u32,
    bodies: &'a Bodies,
    index: Index,
    spans: BTreeMap<u32, Option<usize>>,
    watched: FxHashMap<Func, Watched>,
    shapes: Shapes,
    /// The scopes with variables in a function that has a frame: the scope, the function, and the
    /// local that holds the frame's address.
    framed: Vec<(usize, Func, u32)>,
    units: u32,
}

/// The state that an entry passes down to its children.
#[derive(Clone, Default)]
struct Context {
    offset: usize,
    is_dropped: bool,
    /// The scope that they are in, if that has code in the input.
    scope: Option<(usize, Rc<Routine>)>,
}

struct Routine {
    func: Func,
    body: Range<u32>,
    frame_base: Option<Expression>,
}

fn locate(code_start: u32, address: u64) -> u32 {
    u32::try_from(address).map_or(u32::MAX, |address| address.saturating_add(code_start))
}

pub fn has_addresses(entry: &Entry<'_>) -> bool {
    entry.has_attr(dw::DW_AT_low_pc) || entry.has_attr(dw::DW_AT_ranges)
}

impl Indexer<'_> {
    fn unit(&mut self, unit: Unit<'_, '_>) -> Result {
        let Index { files, rows, .. } = &mut self.index;
        files.add_unit(unit)?;
        let code_start = self.code_start;
        lines::read(unit, files, self.bodies, |it| locate(code_start, it), rows)?;

        let mut contexts: Vec<Context> = Vec::new();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            contexts.truncate(entry.depth().max(0) as usize);
            if contexts.len() >= MAX_DEPTH {
                return Err(Error::TooDeep);
            }
            let context = self.entry(unit, entry, contexts.last().cloned().unwrap_or_default())?;
            contexts.push(context);
        }
        Ok(())
    }

    fn entry<'d>(
        &mut self,
        unit: Unit<'_, 'd>,
        entry: &Entry<'d>,
        parent: Context,
    ) -> Result<Context> {
        let offset = offset_in_section(unit, entry.offset());
        self.shapes.add(unit, entry, parent.offset);
        let stated =
            (entry.attr_value(dw::DW_AT_abstract_origin)).and_then(|it| referent(unit, it));
        let is_dropped = parent.is_dropped
            || match entry.tag() {
                dw::DW_TAG_subprogram => stated.is_some() && has_addresses(entry),
                dw::DW_TAG_inlined_subroutine | dw::DW_TAG_call_site | dw::DW_TAG_GNU_call_site => {
                    true
                }
                _ => false,
            };
        if is_dropped {
            self.index.dropped.insert(offset, stated);
        }
        let origin = if is_dropped { stated } else { Some(offset) };
        let scope = match (entry.tag(), parent.scope) {
            (dw::DW_TAG_subprogram, _) => self.routine(unit, entry, origin)?,
            (dw::DW_TAG_lexical_block, scope) if !has_addresses(entry) => scope,
            (dw::DW_TAG_lexical_block | dw::DW_TAG_inlined_subroutine, Some((outer, routine))) => {
                let scope = self.add_scope(entry, Some(outer), origin);
                for range in self.ranges(unit, entry)? {
                    let body = &routine.body;
                    self.paint(range.start.max(body.start)..range.end.min(body.end), scope);
                }
                Some((scope, routine))
            }
            (dw::DW_TAG_variable | dw::DW_TAG_formal_parameter, Some((scope, routine))) => {
                if let Some(origin) = origin {
                    let variable = self.variable(unit, entry, origin, &routine, is_dropped)?;
                    self.index.scopes[scope].variables.extend(variable);
                    if let Some(Storage::Local(base)) = routine
                        .frame_base
                        .iter()
                        .flat_map(Expression::storages)
                        .next()
                    {
                        self.framed.push((scope, routine.func, base));
                    }
                }
                None
            }
            _ => None,
        };
        Ok(Context {
            offset,
            is_dropped,
            scope,
        })
    }

    /// Registers the frame variables to track. Runs last, since a variable's type may be defined in
    /// any unit.
    fn watch_frames(&mut self) {
        self.shapes.finish();
        self.framed.sort_unstable();
        self.framed.dedup();
        for &(scope, func, base) in &self.framed {
            for variable in &mut self.index.scopes[scope].variables {
                let expressions = variable.locations.iter().flat_map(|it| &it.1);
                let pieces = expressions.flat_map(|it| &it.pieces);
                if pieces.clone().any(Piece::is_in_own_frame) {
                    variable.bytes = self.shapes.size(variable.origin);
                }
                for bytes in pieces.filter_map(|it| it.frame_bytes(variable.bytes?)) {
                    let frame = &mut self.watched.entry(func).or_default().frame;
                    let frame = frame.get_or_insert_with(|| StackFrame::new(base));
                    frame.variables.push(bytes);
                }
            }
        }
    }

    fn ranges<'d>(&self, unit: Unit<'_, 'd>, entry: &Entry<'d>) -> Result<Vec<Range<u32>>> {
        let mut found = Vec::new();
        let mut ranges = match unit.die_ranges(entry) {
            // A function that the linker has removed starts at the highest address.
            Err(gimli::Error::AddressOverflow) => return Ok(found),
            ranges => ranges?,
        };
        while let Some(range) = ranges.next()? {
            found.push(self.range(range));
        }
        Ok(found)
    }

    fn range(&self, gimli::Range { begin, end }: gimli::Range) -> Range<u32> {
        locate(self.code_start, begin)..locate(self.code_start, end)
    }

    fn routine<'d>(
        &mut self,
        unit: Unit<'_, 'd>,
        entry: &Entry<'d>,
        origin: Option<usize>,
    ) -> Result<Option<(usize, Rc<Routine>)>> {
        let ranges = self.ranges(unit, entry)?;
        let found = ranges.first().and_then(|range| self.bodies.at(range.start));
        let Some((func, body)) = found
            .filter(|it| !self.index.routines.contains_key(&it.0))
            .cloned()
        else {
            return Ok(None);
        };
        let scope = self.add_scope(entry, None, origin);
        self.index.routines.insert(func, (self.units, scope));
        self.paint(body.clone(), scope);
        let frame_base = (entry.attr(dw::DW_AT_frame_base))
            .and_then(|it| Expression::parse(unit, it.exprloc_value()?, None));
        let routine = Routine {
            func,
            body,
            frame_base,
        };
        Ok(Some((scope, Rc::new(routine))))
    }

    fn add_scope(
        &mut self,
        entry: &Entry<'_>,
        parent: Option<usize>,
        origin: Option<usize>,
    ) -> usize {
        let [file, line, column] = [
            dw::DW_AT_call_file,
            dw::DW_AT_call_line,
            dw::DW_AT_call_column,
        ]
        .map(|name| {
            entry
                .attr(name)
                .and_then(|it| it.udata_value())
                .unwrap_or(0)
        });
        self.index.scopes.push(Scope {
            parent,
            tag: entry.tag(),
            origin,
            call: self.index.files.position(file, line, column),
            variables: Vec::new(),
        });
        self.index.scopes.len() - 1
    }

    /// Makes `scope` the innermost one in `range`.
    fn paint(&mut self, range: Range<u32>, scope: usize) {
        if range.is_empty() {
            return;
        }
        let after = self
            .spans
            .range(..=range.end)
            .next_back()
            .and_then(|it| *it.1);
        self.spans
            .extract_if(range.clone(), |_, _| true)
            .for_each(drop);
        (self.spans).extend([(range.start, Some(scope)), (range.end, after)]);
    }

    /// `None` for a static variable, whose copied entry keeps its location.
    fn variable<'d>(
        &mut self,
        unit: Unit<'_, 'd>,
        entry: &Entry<'d>,
        origin: usize,
        routine: &Routine,
        is_dropped: bool,
    ) -> Result<Option<Variable>> {
        let parse = |expression| Expression::parse(unit, expression, routine.frame_base.as_ref());
        let mut locations = Vec::new();
        if let Some(location) = entry.attr_value(dw::DW_AT_location) {
            if let Some(expression) = location.exprloc_value().map(parse) {
                if !is_dropped
                    && expression
                        .as_ref()
                        .is_some_and(|it| it.storages().next().is_none())
                {
                    return Ok(None);
                }
                locations.push((routine.body.clone(), expression));
            } else if let Some(mut list) = unit.attr_locations(location)? {
                while let Some(item) = list.next()? {
                    locations.push((self.range(item.range), parse(item.data)));
                }
            }
        }
        locations.sort_by_key(|(range, _)| range.start);
        for (range, expression) in &locations {
            for storage in expression.iter().flat_map(Expression::storages) {
                let watched = self.watched.entry(routine.func).or_default();
                match storage {
                    Storage::Local(local) => _ = watched.locals.insert(local),
                    Storage::Stack(index) => watched.stack.push((range.clone(), index)),
                    Storage::Cell(_) => {}
                }
            }
        }
        let constant = entry
            .attr_value(dw::DW_AT_const_value)
            .filter(|_| is_dropped);
        Ok(Some(Variable {
            tag: entry.tag(),
            origin,
            bytes: None,
            constant: constant.and_then(convert_constant),
            locations,
        }))
    }
}

fn convert_constant(value: AttributeValue<super::Reader<'_>>) -> Option<write::AttributeValue> {
    Some(match value {
        AttributeValue::Block(bytes) => write::AttributeValue::Block(bytes.to_vec()),
        AttributeValue::Data1(bits) => write::AttributeValue::Data1(bits),
        AttributeValue::Data2(bits) => write::AttributeValue::Data2(bits),
        AttributeValue::Data4(bits) => write::AttributeValue::Data4(bits),
        AttributeValue::Data8(bits) => write::AttributeValue::Data8(bits),
        AttributeValue::Sdata(number) => write::AttributeValue::Sdata(number),
        AttributeValue::Udata(number) => write::AttributeValue::Udata(number),
        _ => return None,
    })
}
