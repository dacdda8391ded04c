//! Finds the items reachable from outside the module, and removes the unreachable functions.

use inline_opt_config::UnusedImports;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Body, Func, Item};
use crate::lower::Hole;
use crate::module::Links;
use crate::program::{Function, Program, Usage};

/// Requires that no function is stale.
pub fn remove_unused(program: &mut Program, links: &Links, imports: UnusedImports) -> Usage {
    let mut marker = Marker::new(program, links);
    if imports == UnusedImports::Keep {
        marker.work.extend(&links.imports);
    }
    links
        .exports
        .iter()
        .for_each(|&(_, item)| marker.expose(item));
    marker.pinned.extend(links.start);
    marker.work.extend(links.start.map(Item::Func));
    marker.work.extend(&links.active_segments);
    marker.run();

    let Marker {
        mut usage,
        pinned,
        declared,
        uncalled,
        ..
    } = marker;
    let in_code = usage.named_by_code.iter().filter_map(|item| match *item {
        Item::Func(func) if !declared.contains(&func) => Some(func),
        _ => None,
    });
    usage.undeclared = in_code.collect();
    usage.undeclared.sort_unstable();
    // A function in a table must exist even if no indirect call has its type, but a stub will do.
    let never_run: FxHashSet<Func> = uncalled
        .into_values()
        .flatten()
        .filter(|&it| usage.live.insert(Item::Func(it)))
        .collect();
    let mut stubs = Vec::new();
    for (func, entry) in program.funcs.iter_mut() {
        entry.take_if(|_| !usage.live.contains(&Item::Func(func)));
        let Some(function) = entry else {
            continue;
        };
        function.is_pinned = pinned.contains(&func);
        if never_run.contains(&func) && !function.only_traps() {
            stubs.push(func);
        }
    }
    for func in stubs {
        let body = Body::trapping(&program.env.signature(func).params);
        program.install_plain(func, body);
    }
    usage
}

struct Marker<'a> {
    program: &'a Program,
    links: &'a Links,
    usage: Usage,
    work: Vec<Item>,
    /// Tables whose entries can only ever be called, and only by this module.
    is_sealed: Vec<bool>,
    called_types: FxHashSet<u32>,
    /// Functions in sealed tables, by type, for which no indirect call has been seen yet.
    uncalled: FxHashMap<u32, Vec<Func>>,
    pinned: FxHashSet<Func>,
    declared: FxHashSet<Func>,
}

impl<'a> Marker<'a> {
    fn new(program: &'a Program, links: &'a Links) -> Self {
        let mut is_sealed: Vec<bool> = links
            .tables
            .iter()
            .map(|it| it.is_private && !links.has_subtypes)
            .collect();
        for item in program.env.rare.iter().flat_map(|rare| &rare.items) {
            if let Item::Table(table) = *item {
                is_sealed[table as usize] = false;
            }
        }
        Self {
            program,
            links,
            usage: Usage::default(),
            work: Vec::new(),
            is_sealed,
            called_types: FxHashSet::default(),
            uncalled: FxHashMap::default(),
            pinned: FxHashSet::default(),
            declared: FxHashSet::default(),
        }
    }

    /// Marks an item that is referred to from outside the code section.
    fn expose(&mut self, item: Item) {
        if let Item::Func(func) = item {
            self.declared.insert(func);
        }
        self.take_reference(item);
    }

    fn take_reference(&mut self, item: Item) {
        if let Item::Func(func) = item {
            self.pinned.insert(func);
            self.usage.comparable.insert(func);
        }
        self.work.push(item);
    }

    fn run(&mut self) {
        let (program, links) = (self.program, self.links);
        while let Some(item) = self.work.pop() {
            if !self.usage.live.insert(item) {
                continue;
            }
            let table = match item {
                Item::Func(func) => {
                    program.funcs[func]
                        .iter()
                        .for_each(|function| self.scan(function));
                    continue;
                }
                Item::Element(segment) => links.element_tables.get(&segment),
                _ => None,
            };
            let is_sealed = table.is_some_and(|&table| self.is_sealed[table as usize]);
            for &needed in links.needs.get(&item).into_iter().flatten() {
                match needed {
                    Item::Func(func) if is_sealed => self.add_entry(func),
                    _ => self.expose(needed),
                }
            }
        }
    }

    fn add_entry(&mut self, func: Func) {
        self.pinned.insert(func);
        self.declared.insert(func);
        let ty = self.program.env.funcs[func].ty;
        match self.called_types.contains(&ty) {
            true => self.work.push(Item::Func(func)),
            false => self.uncalled.entry(ty).or_default().push(func),
        }
    }

    fn scan(&mut self, function: &Function) {
        if function.code.uses_memory {
            self.work.push(Item::Memory(0));
        }
        for (_, hole) in &function.code.holes {
            match *hole {
                Hole::Callee(func) => self.work.push(Item::Func(func)),
                Hole::Indirect { ty, table } => {
                    self.work.extend([Item::Type(ty), Item::Table(table)]);
                    self.called_types.insert(ty);
                    self.work.extend(
                        self.uncalled
                            .remove(&ty)
                            .into_iter()
                            .flatten()
                            .map(Item::Func),
                    );
                }
                Hole::Index(item @ Item::Func(_)) => {
                    self.usage.named_by_code.insert(item);
                    self.take_reference(item);
                }
                Hole::Index(item) => self.work.push(item),
                Hole::HeapType(ty) => self.work.push(Item::Type(ty)),
                // The writer creates a type for these, which keeps the types that it refers to
                // alive.
                Hole::BlockType(_) => {}
                Hole::Rare(id) => {
                    let items = &self.program.env.rare[id as usize].items;
                    self.usage.named_by_code.extend(items);
                    self.work.extend(items);
                }
            }
        }
    }
}
