//! The state of one function while it is generated: its locals, labels and budgets.

use std::ops::Range;

use fastrand::Rng;

use super::Program;
use super::types::{Exceptions, Function, Param, Signature, Ty, declare};

/// Steps that one call of a function may take.
const MAX_COST: u32 = 12_000;
const MAX_NESTING: u32 = 7;

pub(super) struct Body<'a> {
    pub rng: &'a mut Rng,
    pub program: &'a Program,
    pub signature: Signature,
    /// The functions, this one among them, that may call each other.
    pub group: Range<usize>,
    pub recursive_calls: u32,
    /// Locals that any statement may read and write.
    pub variables: Vec<(String, Ty)>,
    /// Locals that hold an address in bounds.
    pub pointers: Vec<String>,
    /// Loop counters and the like: `i32`s that only their owner writes.
    pub counters: Vec<String>,
    /// Outermost first; the first is the function's own.
    pub labels: Vec<Label>,
    /// A function with a frame must leave through its epilogue.
    pub has_frame: bool,
    pub may_throw: bool,
    /// Enclosing bodies of a `try`.
    pub tries: u32,
    /// How often the code being generated may run in one call.
    pub repeats: u32,
    pub cost: u32,
    /// Nodes that may still be generated.
    size: u32,
    nesting: u32,
    locals: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Label {
    /// What a branch carries; `None` where a random branch must not go.
    pub carries: Option<Vec<Ty>>,
    /// A legacy handler, which `rethrow` can name.
    pub is_handler: bool,
}

impl Label {
    pub(super) const CLOSED: Self = Self {
        carries: None,
        is_handler: false,
    };

    pub(super) fn carrying(types: &[Ty]) -> Self {
        Self {
            carries: Some(types.to_vec()),
            is_handler: false,
        }
    }
}

impl<'a> Body<'a> {
    pub(super) fn new(
        rng: &'a mut Rng,
        program: &'a Program,
        signature: Signature,
        group: Range<usize>,
    ) -> Self {
        Self {
            has_frame: rng.u8(..5) == 0,
            may_throw: program.features.exceptions != Exceptions::None && rng.u8(..5) < 2,
            size: [3, 8, 15, 30, 50, 110][rng.usize(..6)],
            rng,
            program,
            signature,
            group,
            recursive_calls: 0,
            variables: Vec::new(),
            pointers: Vec::new(),
            counters: Vec::new(),
            labels: Vec::new(),
            tries: 0,
            repeats: 1,
            cost: 1,
            nesting: 0,
            locals: Vec::new(),
        }
    }

    /// An entry is exported, and makes sure that it calls other functions.
    pub(super) fn build(mut self, is_entry: bool) -> Function {
        self.may_throw &= !is_entry;
        let params = self.declare_params();
        let results = self.signature.results.clone();
        let mut code = self.initialize_variables();
        self.labels.push(match self.has_frame {
            true => Label::CLOSED,
            false => Label::carrying(&results),
        });
        code += &match self.has_frame {
            true => self.with_frame(&results, |body| body.contents(is_entry)),
            false => self.contents(is_entry),
        };
        Function {
            text: format!(
                "{params}{}{}\n{code}",
                declare("result", &results),
                self.locals.concat()
            ),
            in_table: self.chance(25),
            signature: self.signature,
            cost: self.cost,
            throws: self.may_throw,
            is_entry,
        }
    }

    fn declare_params(&mut self) -> String {
        let mut text = String::new();
        for (index, &param) in self.signature.params.iter().enumerate() {
            let name = match param {
                Param::Depth => "$depth".to_owned(),
                _ => format!("$p{index}"),
            };
            text += &format!("(param {name} {})", param.ty());
            match param {
                Param::Value(_) | Param::Constant(_) => self.variables.push((name, param.ty())),
                Param::Pointer => self.pointers.push(name),
                Param::Depth => self.counters.push(name),
                Param::Unused(_) => {}
            }
        }
        text
    }

    /// Some are left at their implicit zero.
    fn initialize_variables(&mut self) -> String {
        let mut code = String::new();
        for _ in 0..self.rng.u32(..=(self.size / 5).min(9)) {
            let ty = self.random_type();
            let value = self.leaf(ty);
            let name = self.new_variable(ty);
            if self.chance(60) {
                code += &format!("(local.set {name} {value})\n");
            }
        }
        code
    }

    fn contents(&mut self, is_entry: bool) -> String {
        let mut code = self.base_case();
        if self.may_throw {
            code += &self.conditional_throw();
        }
        for _ in 0..if is_entry {
            self.rng.u8(2..6)
        } else {
            self.rng.u8(..2)
        } {
            self.size += 4;
            code += &match self.rng.u8(..5) {
                0 => self.counted_loop(Self::call_statement),
                1 | 2 if self.program.features.exceptions != Exceptions::None => {
                    self.try_statement()
                }
                _ => self.call_statement(),
            };
        }
        if is_entry && self.program.features.exceptions == Exceptions::Legacy {
            code += &self.try_statement();
        }
        while self.size > 3 {
            code += &self.statement();
        }
        code += &self.observe_variables();
        self.size += 4;
        code + &self.final_values()
    }

    /// Makes most variables live to the end, so that a wrong value shows.
    fn observe_variables(&mut self) -> String {
        let share = self.pick(&[0, 50, 90]);
        let mut code = String::new();
        for (name, ty) in self.variables.clone() {
            if self.chance(share) {
                code += &self.observe(ty, &format!("(local.get {name})"));
            }
        }
        code
    }

    /// Generates a node with `build`, or with `smallest` once the function is large enough.
    pub(super) fn node(
        &mut self,
        smallest: impl FnOnce(&mut Self) -> String,
        build: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.cost += 3 * self.repeats;
        if self.size == 0 || self.nesting >= MAX_NESTING {
            return smallest(self);
        }
        self.size -= 1;
        self.nesting += 1;
        let text = build(self);
        self.nesting -= 1;
        text
    }

    pub(super) fn can_afford(&self, cost: u32) -> bool {
        let limit = if self.group.is_empty() {
            MAX_COST
        } else {
            MAX_COST / 20
        };
        self.cost + cost * self.repeats <= limit
    }

    pub(super) fn inside(
        &mut self,
        label: Label,
        build: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.labels.push(label);
        let text = build(self);
        self.labels.pop();
        text
    }

    /// The relative depth of each label that `accept`s.
    pub(super) fn depths(&self, accept: impl Fn(&Label) -> bool) -> Vec<usize> {
        let labels = self.labels.iter().rev().enumerate();
        labels
            .filter(|(_, label)| accept(label))
            .map(|(depth, _)| depth)
            .collect()
    }

    /// A local that no other code knows.
    pub(super) fn new_local(&mut self, ty: impl std::fmt::Display) -> String {
        let name = format!("$l{}", self.locals.len());
        self.locals.push(format!("(local {name} {ty})"));
        name
    }

    pub(super) fn new_variable(&mut self, ty: Ty) -> String {
        let name = self.new_local(ty);
        self.variables.push((name.clone(), ty));
        name
    }

    pub(super) fn existing_variable(&mut self, ty: Ty) -> Option<String> {
        let names: Vec<_> = self.variables.iter().filter(|(_, t)| *t == ty).collect();
        self.rng.choice(names).map(|(name, _)| name.clone())
    }

    pub(super) fn variable(&mut self, ty: Ty) -> String {
        self.existing_variable(ty)
            .unwrap_or_else(|| self.new_variable(ty))
    }

    pub(super) fn random_type(&mut self) -> Ty {
        self.program.features.random_type(self.rng)
    }

    pub(super) fn random_integer_type(&mut self) -> Ty {
        self.pick(&[Ty::I32, Ty::I32, Ty::I64])
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub(super) fn takes_risk(&mut self) -> bool {
        self.chance(self.program.features.risk)
    }
}
