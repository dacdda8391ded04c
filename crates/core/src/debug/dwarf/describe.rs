//! Computes the line rows, scopes and variable locations of one output function.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::index::Index;
use super::lines::Row;
use super::variables::{Locator, Whereabouts};
use super::{Error, MAX_DEPTH, Result};
use crate::debug::Module;
use crate::debug::function::{Run, Written};
use crate::ir::Func;
use crate::ir::trace::{Activation, Node, Position};

pub struct Description {
    /// The function's compilation unit, or else that of the first code inlined into it. `None` if
    /// none of it has DWARF.
    pub unit: Option<u32>,
    pub rows: Vec<(u32, Row)>,
    /// The function comes first, and a parent before its children.
    pub instances: Vec<Instance>,
}

/// One instance, in the output, of a scope of the input.
pub struct Instance {
    pub parent: usize,
    pub tag: gimli::DwTag,
    pub template: Template,
    /// The call's position, if this is an inlined call.
    pub call: Position,
    pub ranges: Vec<Range<u32>>,
    /// For each variable of the template.
    pub variables: Vec<Whereabouts>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Template {
    Scope(usize),
    /// A function that has no DWARF entry.
    Bare(Func),
}

pub fn describe(index: &Index, function: &Written<'_>, module: &Module<'_>) -> Result<Description> {
    let func = function.source();
    let start = function.input.start_of(func);
    let opening = start.and_then(|start| index.row(start));
    let routine = index.routines.get(&func);
    let mut describer = Describer {
        index,
        function,
        locator: Locator::new(function, module),
        known: FxHashMap::default(),
        has_left_prologue: false,
        out: Description {
            unit: routine.map(|it| it.0).or(opening.map(|row| row.unit)),
            rows: Vec::new(),
            instances: Vec::new(),
        },
    };
    let template = routine.map_or(Template::Bare(func), |it| Template::Scope(it.1));
    describer.add(0, gimli::DW_TAG_subprogram, template, Position::default());
    describer.out.instances[0]
        .ranges
        .push(function.range.clone());
    describer.add_row(function.range.start, opening.unwrap_or_default());
    for run in function.runs() {
        describer.run(&run)?;
    }
    Ok(describer.out)
}

struct Describer<'a> {
    index: &'a Index,
    function: &'a Written<'a>,
    locator: Locator<'a>,
    /// Indices into `out.instances`, keyed by parent instance, inlined call and template.
    known: FxHashMap<(usize, Node, Template), usize>,
    has_left_prologue: bool,
    out: Description,
}

impl Describer<'_> {
    fn run(&mut self, run: &Run) -> Result {
        let (function, index) = (self.function, self.index);
        let addresses = function.addresses(&run.steps);
        let stack = run
            .place
            .map(|it| function.trace.stack(it))
            .unwrap_or_default();
        self.locator.move_to(run, &stack);
        let (mut instance, mut row, mut depth) = (0, Row::default(), 0);
        for (level, activation) in stack.activations.iter().enumerate() {
            let Activation { at, call, .. } = *activation;
            let Some(func) = function.input.func_at(at.loc) else {
                continue;
            };
            let own = index.row(at.loc);
            let routine = index.routines.get(&func);
            self.out.unit = (self.out.unit).or(routine.map(|it| it.0).or(own.map(|it| it.unit)));

            let template = routine.map_or(Template::Bare(func), |it| Template::Scope(it.1));
            if level > 0 || func != function.source() {
                let tag = gimli::DW_TAG_inlined_subroutine;
                instance = self.enter((instance, call, template), tag, row.position, &addresses);
            }
            self.locate(instance, activation);
            row = own.unwrap_or_default();
            row.ends_prologue &= instance == 0;
            let mut frames = 1;
            for id in index.scopes_at(at.loc).into_iter().skip(1) {
                let scope = &index.scopes[id];
                if frames == at.frames && scope.is_inlined_call() {
                    row.position = scope.call;
                    break;
                }
                frames += u16::from(scope.is_inlined_call());
                depth += 1;
                let key = (instance, call, Template::Scope(id));
                instance = self.enter(key, scope.tag, scope.call, &addresses);
                self.locate(instance, activation);
            }
            row.position = row.position.to(at.precision);
        }
        if depth + stack.activations.len() > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        self.add_row(addresses.start, row);
        Ok(())
    }

    fn locate(&mut self, instance: usize, activation: &Activation) {
        let instance = &mut self.out.instances[instance];
        if let Template::Scope(scope) = instance.template {
            let variables = self.index.scopes[scope].variables.iter();
            for (variable, whereabouts) in variables.zip(&mut instance.variables) {
                self.locator.locate(variable, activation, whereabouts);
            }
        }
    }

    /// Finds or makes an instance, and adds `addresses` to it.
    fn enter(
        &mut self,
        key: (usize, Node, Template),
        tag: gimli::DwTag,
        call: Position,
        addresses: &Range<u32>,
    ) -> usize {
        let next = self.out.instances.len();
        let instance = *self.known.entry(key).or_insert(next);
        if instance == next {
            self.add(key.0, tag, key.2, call);
        }
        let ranges = &mut self.out.instances[instance].ranges;
        match ranges.last_mut() {
            Some(last) if last.end == addresses.start => last.end = addresses.end,
            _ => ranges.push(addresses.clone()),
        }
        instance
    }

    fn add(&mut self, parent: usize, tag: gimli::DwTag, template: Template, call: Position) {
        let variables = match template {
            Template::Scope(scope) => self.index.scopes[scope].variables.len(),
            Template::Bare(_) => 0,
        };
        self.out.instances.push(Instance {
            parent,
            tag,
            template,
            call,
            ranges: Vec::new(),
            variables: vec![Whereabouts::default(); variables],
        });
    }

    fn add_row(&mut self, address: u32, mut row: Row) {
        row.ends_prologue &= !self.has_left_prologue;
        self.has_left_prologue |= row.ends_prologue;
        let last = self.out.rows.last().map(|(_, last)| last.position);
        if last == Some(row.position) && !row.ends_prologue {
            return;
        }
        // The instruction that began the statement may be gone.
        row.is_statement |= !last.is_some_and(|last| last.has_line_of(row.position));
        row.is_statement &= row.position.line > 0;
        self.out.rows.push((address, row));
    }
}
