//! Finds the data and the table entries that the remaining code can reach, and removes the others.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Key};
use super::flow::Source;
use super::layout::Layout;
use super::ranges::subtract;
use super::references::Target;
use crate::ir::{Func, Item};
use crate::module::{Declarations, Links};
use crate::program::Program;
use crate::shrink::Trapping;
use crate::{Error, Report};

/// The program that is to remain.
pub struct Remaining<'a> {
    /// The input, whose functions are read again.
    pub wasm: &'a [u8],
    pub program: &'a Program,
    pub links: &'a Links,
    pub removed_exports: &'a FxHashSet<String>,
    pub trapping: &'a Trapping,
}

/// Dead data becomes zeroes, which are not stored, and dead table entries become null.
pub fn remove_dead_data(
    layout: &Layout<'_>,
    remaining: &Remaining<'_>,
    declarations: &mut Declarations,
    report: &mut Report,
) -> Result<(), Error> {
    let Remaining {
        program,
        links,
        trapping,
        ..
    } = *remaining;
    let (first, functions) = &layout.linked.table;
    // The host, or an instruction such as `table.copy`, could reach any entry.
    let is_sealed = |table: u32| {
        let mut named = program.env.rare.iter().flat_map(|it| &it.items);
        links.tables[table as usize].is_private && !named.any(|it| *it == Item::Table(table))
    };
    let segment = declarations.only_element_segment(*first, functions.len());
    let segment = segment.filter(|it| is_sealed(links.element_tables[it]));
    let entries = segment.map_or(&[][..], |it| &links.needs[&Item::Element(it)]);
    let entries = (*first..=u32::MAX)
        .zip(entries.iter().filter_map(as_func))
        .collect();
    let code = Code::read(remaining.wasm, layout, trapping)?;
    let mark = |as_if_trapping| {
        let marker = Marker {
            layout,
            code: &code,
            entries: &entries,
            as_if_trapping,
            live: FxHashSet::default(),
            waiting: FxHashMap::default(),
            work: roots(layout, remaining, segment),
        };
        marker.run()
    };
    let size = |ranges: &[Range<u32>]| ranges.iter().map(ExactSizeIterator::len).sum::<usize>();

    let live = mark(false);
    let dead = dead_data(layout, &live);
    (report.data.is_pruned, report.data.bytes_removed) = (true, size(&dead));
    declarations.zero_data(&dead);
    if let Some(segment) = segment {
        let is_live = |index| live.contains(&Node::Target(&Target::Entry(index)));
        report.data.entries_removed = declarations.retain_elements(segment, is_live);
    }
    if code.funcs.values().any(|it| it.if_trapping.is_some()) {
        let left = mark(true);
        report.panics.removable_data = size(&dead_data(layout, &left)).saturating_sub(size(&dead));
        let may_stay = |func| left.contains(&Node::Func(func)) || !live.contains(&Node::Func(func));
        trapping.estimate(program, links, &may_stay, report);
    }
    Ok(())
}

/// `segment` is the element segment whose entries may go.
fn roots<'a>(
    layout: &'a Layout<'_>,
    remaining: &Remaining<'_>,
    segment: Option<u32>,
) -> Vec<Node<'a>> {
    let links = remaining.links;
    let owners =
        (links.needs.iter()).filter(|(owner, _)| Some(**owner) != segment.map(Item::Element));
    let exported = links.exports.iter().map(|(_, item)| item);
    let items = exported.chain(owners.flat_map(|(_, needed)| needed));
    let funcs = items.filter_map(as_func).chain(links.start);
    // An export that wasm-bindgen has dropped may have become a number in its JavaScript.
    let exports = layout
        .exports
        .iter()
        .filter(|it| !remaining.removed_exports.contains(it.0));
    let targets = exports.map(|it| &it.2).chain(&layout.roots);
    funcs
        .map(Node::Func)
        .chain(targets.map(Node::Target))
        .collect()
}

/// Objects may overlap, as merged strings do, so a byte is dead only if no live object has it.
fn dead_data(layout: &Layout<'_>, live: &FxHashSet<Node<'_>>) -> Vec<Range<u32>> {
    let live = live.iter().filter_map(|node| match node {
        Node::Target(Target::Data(range)) => Some(range.clone()),
        _ => None,
    });
    subtract(
        layout.linked.segments.iter().map(|it| it.addresses.clone()),
        live,
    )
}

fn as_func(item: &Item) -> Option<Func> {
    match *item {
        Item::Func(func) => Some(func),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Func(Func),
    /// A function needs its parameter with this index.
    Param(Func, u32),
    /// Some function with this key runs, and needs this constant.
    Constant(Key, u32),
    /// Some function with this key runs.
    Key(Key),
    Target(&'a Target),
}

struct Marker<'a> {
    layout: &'a Layout<'a>,
    code: &'a Code<'a>,
    /// The table's removable entries.
    entries: &'a FxHashMap<u32, Func>,
    as_if_trapping: bool,
    live: FxHashSet<Node<'a>>,
    /// What becomes live with a parameter.
    waiting: FxHashMap<Node<'a>, Vec<Node<'a>>>,
    work: Vec<Node<'a>>,
}

impl<'a> Marker<'a> {
    fn run(mut self) -> FxHashSet<Node<'a>> {
        let (code, pointers) = (self.code, &self.layout.pointers);
        while let Some(node) = self.work.pop() {
            if !self.live.insert(node) {
                continue;
            }
            match node {
                Node::Func(func) => self.follow(func),
                Node::Param(..) => self
                    .work
                    .extend(self.waiting.remove(&node).unwrap_or_default()),
                Node::Constant(key, value) => {
                    let targets = &code.meanings[&key].constants[&value];
                    self.work.extend(targets.iter().copied().map(Node::Target));
                }
                Node::Key(key) => {
                    let targets = &code.meanings[&key].others;
                    self.work.extend(targets.iter().copied().map(Node::Target));
                }
                Node::Target(Target::Entry(index)) => self
                    .work
                    .extend(self.entries.get(index).copied().map(Node::Func)),
                Node::Target(Target::Data(range)) => {
                    let from = |address| pointers.partition_point(|it| it.0 < address);
                    let inside = &pointers[from(range.start)..from(range.end)];
                    self.work
                        .extend(inside.iter().map(|it| Node::Target(&it.1)));
                }
            }
        }
        self.live
    }

    fn follow(&mut self, func: Func) {
        let Some(function) = self.code.funcs.get(&func) else {
            return;
        };
        let flow = function
            .if_trapping
            .as_ref()
            .filter(|_| self.as_if_trapping);
        let (flow, key) = (flow.unwrap_or(&function.flow), function.key);
        let node = |source: Source| match source {
            Source::Param(index) => Node::Param(func, index),
            Source::Constant(value) => Node::Constant(key, value),
        };
        self.work.push(Node::Key(key));
        self.work.extend(flow.funcs.iter().copied().map(Node::Func));
        self.work.extend(flow.needed.iter().copied().map(node));
        for &(callee, index, source) in &flow.passed {
            let param = Node::Param(callee, index);
            match self.live.contains(&param) {
                true => self.work.push(node(source)),
                false => self.waiting.entry(param).or_default().push(node(source)),
            }
        }
    }
}
