//! One function while it is generated: what is in scope, and the choice of each statement.

use fastrand::Rng;

use super::frame::Frame;
use super::places::Place;
use super::signature::{PAYLOAD, Param, Returns, Signature};
use super::{Exceptions, Function, HEAP, KEPT_CELL, Program, Role, get, int, optional};

const MAX_NESTING: u32 = 4;
/// A recursion goes three levels down, with two calls on each.
const MAX_ACTIVATIONS: u32 = 15;

pub(super) struct Body<'a> {
    pub rng: &'a mut Rng,
    pub program: &'a Program,
    pub signature: Signature,
    pub role: Role,
    pub frame: Frame,
    pub places: Vec<Place>,
    /// Locals that hold a number. `$h` gathers all that the function reads.
    pub values: Vec<String>,
    /// Labels that a branch may leave by.
    pub exits: Vec<String>,
    /// Something must be undone before the function is left.
    pub must_stay: bool,
    pub may_throw: bool,
    pub is_leaf: bool,
    /// Touches nothing but its arguments and its frame, except on cold paths.
    pub is_quiet: bool,
    pub recursive_calls: u32,
    /// How often the code being generated may run in one call.
    pub repeats: u32,
    pub cost: u32,
    /// The function's result in memory is already written.
    has_written_out: bool,
    nesting: u32,
    /// Statements that may still be generated.
    size: u32,
    locals: u32,
    labels: u32,
}

type Statement<'a> = fn(&mut Body<'a>) -> Option<String>;

impl<'a> Body<'a> {
    pub(super) fn new(
        rng: &'a mut Rng,
        program: &'a Program,
        signature: Signature,
        role: Role,
    ) -> Self {
        let is_entry = role == Role::Entry;
        let is_recursive = signature.params.contains(&Param::Depth);
        Self {
            frame: Frame::random(rng, role),
            may_throw: program.exceptions != Exceptions::None && role == Role::Inner && rng.bool(),
            is_leaf: !is_entry && !is_recursive && rng.u8(..10) < 3,
            is_quiet: !is_entry && rng.u8(..10) < 6,
            size: if is_entry {
                rng.u32(5..20)
            } else {
                [0, 1, 2, 3, 5, 9][rng.usize(..6)]
            },
            rng,
            program,
            signature,
            role,
            places: Vec::new(),
            values: vec!["$h".to_owned()],
            exits: Vec::new(),
            must_stay: false,
            recursive_calls: 0,
            repeats: 1,
            cost: 1,
            has_written_out: false,
            nesting: 0,
            locals: 0,
            labels: 0,
        }
    }

    pub(super) fn build(mut self) -> Function {
        let mut code = self.receive_arguments();
        code += &self.scope(|body| {
            let mut statements = Vec::new();
            while body.size > 0 {
                statements.push(body.statement());
            }
            if body.signature.params.contains(&Param::Depth) {
                statements.extend(body.recursive_call().map(|code| (code, false)));
            }
            statements
        });
        code += &self.finish(true);

        let index = self.program.functions.len();
        let params: String = (0..self.signature.params.len())
            .map(|index| format!(" (param $p{index} i32)"))
            .collect();
        let locals: String = (0..self.locals)
            .map(|index| format!(" (local $l{index} i32)"))
            .collect();
        let mut text = format!(
            "(func $f{index}{params}{}\n(local $h i32) (local $fp i32) (local $base i32){locals}\n{})",
            self.signature.result_text(),
            self.frame.surround(&code, self.program.layout),
        );
        if self.recursive_calls > 0 {
            text += &self.recursion_partner();
            self.cost *= MAX_ACTIVATIONS;
        }
        Function {
            text,
            in_table: self.role == Role::Handler || self.role == Role::Inner && self.chance(35),
            signature: self.signature,
            cost: self.cost,
            throws: self.may_throw,
            is_entry: self.role == Role::Entry,
        }
    }

    fn receive_arguments(&mut self) -> String {
        let mut code = String::new();
        if self.role == Role::Entry && self.program.keeps {
            // A trap may have left addresses of dead frames there.
            code += &format!(
                "(global.set $kept {0}) (i32.store {1} {0})\n",
                int(HEAP),
                int(KEPT_CELL)
            );
        }
        for (index, param) in self.signature.params.clone().into_iter().enumerate() {
            let name = format!("$p{index}");
            match param {
                Param::Value | Param::Depth => {
                    code += &optional(&self.consume(&get(&name)));
                    self.values.push(name);
                }
                Param::Reference {
                    size,
                    bias,
                    writable,
                } => self.places.push(Place {
                    offset: -bias.cast_signed(),
                    writable,
                    ..Place::outside(get(&name), size)
                }),
                Param::Arguments => self.places.push(Place {
                    writable: false,
                    ..Place::outside(format!("(i32.load (i32.load {}))", get(&name)), 8)
                }),
                Param::Out(_) | Param::OptionOut(_) => {}
            }
        }
        if let Some(&Param::Out(size)) = self.signature.params.first()
            && self.chance(30)
        {
            code += &self.write_result();
            self.has_written_out = true;
            self.places.push(Place::outside(get("$p0"), size));
        }
        if self.may_throw && self.chance(50) {
            code += &optional(&self.throw().unwrap_or_default());
        }
        code
    }

    /// Writes the result, undoes the prologue and returns.
    pub(super) fn finish(&mut self, may_tail_call: bool) -> String {
        let mut code = String::new();
        for place in self.places.clone() {
            if self.chance(50) {
                let value = self.load(&place);
                code += &optional(&self.consume(&value));
            }
        }
        code += &self.write_result();
        if may_tail_call && let Some(call) = self.tail_call() {
            return code + &call;
        }
        let result = match self.signature.returns {
            Returns::Value => get("$h"),
            Returns::Address => {
                let place = self.find_place(4, |place| place.writable && !place.is_own);
                self.address(&place)
            }
            Returns::Nothing => {
                let place = self.find_place(4, |place| place.writable && !place.is_own);
                if self.chance(40) {
                    code += &optional(&self.access("i32.store", &place, 0, &get("$h")));
                }
                String::new()
            }
        };
        format!("{code}\n{result} {} return", Frame::EPILOGUE)
    }

    fn write_result(&mut self) -> String {
        match self.signature.params.first() {
            Some(&Param::Out(size)) if !self.has_written_out => {
                self.initialize(&Place::outside(get("$p0"), size))
            }
            Some(&param @ Param::OptionOut(size)) => {
                let option = Place::outside(get("$p0"), PAYLOAD + size);
                if self.chance(25)
                    && let Some(call) = self.call_to_write(param, &option)
                {
                    return call;
                }
                let condition = self.condition();
                let payload = self.initialize(&option.part(PAYLOAD, size));
                let store = self.pick(&["i32.store8", "i32.store"]);
                match self.chance(50) {
                    true => format!(
                        "(if {condition} (then {payload} ({store} (local.get $p0) (i32.const 1)))\n\
                         (else ({store} (local.get $p0) (i32.const 0))))"
                    ),
                    false => format!(
                        "({store} (local.get $p0)\n\
                         (if (result i32) {condition} (then {payload} (i32.const 1)) (else (i32.const 0))))"
                    ),
                }
            }
            _ => String::new(),
        }
    }

    /// A few statements, during which `places` are in scope too.
    pub(super) fn block(&mut self, places: &[Place]) -> String {
        self.scope(|body| {
            body.places.extend_from_slice(places);
            let count = body.rng.u32(1..=3).min(body.size.max(1));
            (0..count).map(|_| body.statement()).collect()
        })
    }

    /// Joins statements, and at their end reads the places that came into scope. A statement that
    /// declares a place is optional only together with all that follows.
    fn scope(&mut self, build: impl FnOnce(&mut Self) -> Vec<(String, bool)>) -> String {
        let (outer_places, outer_top) = (self.places.len(), self.frame.top);
        self.nesting += 1;
        let statements = build(self);
        self.nesting -= 1;
        let mut code = String::new();
        for place in self.places.split_off(outer_places) {
            code += &self.observe(&place);
        }
        // LLVM lets slots share space when their lives don't overlap.
        if self.chance(50) {
            self.frame.top = outer_top;
        }
        for (statement, declares) in statements.into_iter().rev() {
            code = match declares {
                true => optional(&format!("{statement}\n{code}")),
                false => format!("{}\n{code}", optional(&statement)),
            };
        }
        code
    }

    /// The code, and whether it brings a place into scope.
    fn statement(&mut self) -> (String, bool) {
        let simple: [(u32, Statement<'a>); 11] = [
            (
                if self.role == Role::Entry { 50 } else { 26 },
                Self::call_statement,
            ),
            (10, Self::declare_slot),
            (10, Self::store_statement),
            (6, Self::load_statement),
            (6, Self::copy_statement),
            (2, Self::padded_copy),
            (6, Self::derive_address),
            (3, Self::compare_addresses),
            (6, Self::visit_host),
            (8, Self::format_arguments),
            (2, Self::throw),
        ];
        let nested: [(u32, Statement<'a>); 9] = [
            (7, Self::branch),
            (7, Self::counted_loop),
            (3, Self::pointer_loop),
            (6, Self::early_exit),
            (5, Self::cold_path),
            (4, Self::keep_address),
            (10, Self::try_statement),
            (5, Self::allocate_dynamically),
            (6, Self::recursive_call),
        ];
        let mut choices = simple.to_vec();
        if self.size > 0 && self.nesting < MAX_NESTING {
            choices.extend(nested);
        }
        self.size = self.size.saturating_sub(1);
        self.cost += self.repeats;
        let places = self.places.len();
        loop {
            let (weight, build) = self.pick(&choices);
            if self.rng.u32(..50) < weight
                && let Some(code) = build(self)
            {
                return (code, self.places.len() > places);
            }
        }
    }

    pub(super) fn can_afford(&self, cost: u32) -> bool {
        let limit = match self.role {
            Role::Entry => 1200,
            Role::Inner if !self.signature.params.contains(&Param::Depth) => 250,
            _ => 20,
        };
        self.cost + cost * self.repeats <= limit
    }

    pub(super) fn new_local(&mut self) -> String {
        self.locals += 1;
        format!("$l{}", self.locals - 1)
    }

    pub(super) fn new_label(&mut self) -> String {
        self.labels += 1;
        format!("$b{}", self.labels - 1)
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }
}
