//! Code that leaves the stack as it was.

use super::body::{Body, Label};
use super::types::{Exceptions, Ty};

impl Body<'_> {
    pub(super) fn statements(&mut self) -> String {
        (0..self.rng.u8(1..=3)).map(|_| self.statement()).collect()
    }

    pub(super) fn statement(&mut self) -> String {
        self.node(Self::assignment, Self::compound_statement) + "\n"
    }

    fn compound_statement(&mut self) -> String {
        let features = &self.program.features;
        let has_exceptions = features.exceptions != Exceptions::None;
        match self.rng.u8(..48) {
            0..5 => self.call_statement(),
            5..7 => self.memory_accesses(),
            7..9 => self.store(),
            9..12 => self.if_then(),
            12..14 => self.if_else(&[]),
            14 | 15 => self.block(&[]),
            16..19 => self.conditional_branch(),
            19..21 => self.counted_loop(Self::statements),
            21 => self.counted_loop(Self::call_statement),
            22 | 23 => self.switch(),
            24 => self.flag_then_test(),
            25 => self.shared_tail(),
            26 | 27 => self.rotation(),
            28 | 29 => {
                let ty = self.random_type();
                let value = self.value(ty);
                self.observe(ty, &value)
            }
            30 => self.global_assignment(),
            31 => {
                let ty = self.random_type();
                format!("(drop {})", self.value(ty))
            }
            32 if features.risk > 0 => self.check_that_fails_rarely(),
            33 => self.bulk_operation(),
            34 if features.multi_value => self.multi_value_statement(),
            35 if features.gc => self.cell(),
            36..40 if has_exceptions => self.try_statement(),
            40..42 if self.may_throw || self.tries > 0 => self.conditional_throw(),
            _ => self.assignment(),
        }
    }

    pub(super) fn assignment(&mut self) -> String {
        let ty = self.random_type();
        let value = self.value(ty);
        format!("(local.set {} {value})", self.variable(ty))
    }

    /// Moves values from the stack into variables, or drops them.
    pub(super) fn consume(&mut self, types: &[Ty]) -> String {
        let consume_one = |&ty| match self.rng.u8(..8) {
            0 => "(drop)".to_owned(),
            1 | 2 => format!("(call $log_{ty})"),
            _ => format!("(local.set {})", self.variable(ty)),
        };
        types.iter().rev().map(consume_one).collect()
    }

    /// Lets the host see a value: by a call, or mixed into a global.
    pub(super) fn observe(&mut self, ty: Ty, value: &str) -> String {
        let global = match ty {
            Ty::I32 if self.chance(60) => "$g0",
            Ty::I64 if self.chance(60) => "$g1",
            _ => return format!("(call $log_{ty} {value})\n"),
        };
        format!(
            "(global.set {global} ({ty}.add ({ty}.mul (global.get {global}) ({ty}.const 31)) {value}))\n"
        )
    }

    fn global_assignment(&mut self) -> String {
        let index = self.rng.usize(..self.program.globals.len());
        format!(
            "(global.set $g{index} {})",
            self.value(self.program.globals[index])
        )
    }

    /// Permutes variables through the stack, which makes a cycle of copies in SSA form.
    pub(super) fn rotation(&mut self) -> String {
        let ty = self.random_type();
        let mut names: Vec<_> = (0..self.rng.u8(2..=4)).map(|_| self.variable(ty)).collect();
        let gets: String = names
            .iter()
            .map(|name| format!("(local.get {name})"))
            .collect();
        self.rng.shuffle(&mut names);
        names
            .iter()
            .fold(gets, |code, name| code + &format!("(local.set {name})"))
    }

    fn check_that_fails_rarely(&mut self) -> String {
        let condition = self.rare_condition(64);
        let code = self.leaf(Ty::I32);
        let failure = match self.rng.u8(..4) {
            0 => "(unreachable)".to_owned(),
            1 => format!("(call $panic {code})"),
            2 => format!("(call $panic {code}) (unreachable)"),
            _ => format!("(local.set {} (call $fail {code}))", self.variable(Ty::I32)),
        };
        format!("(if {condition} (then {failure}))")
    }

    /// A GC object in a non-null local, which validation forgets at the end of the block.
    fn cell(&mut self) -> String {
        let cell = self.new_local("(ref $cell)");
        let alias = self.new_local("(ref $cell)");
        let code = self.inside(Label::carrying(&[]), |body| {
            let new = |body: &mut Self| format!("(struct.new $cell {})", body.values(&[Ty::I32; 2]));
            let mut code = format!("(local.set {cell} {})", new(body));
            code += &body.statement();
            code += &format!(
                "(local.set {alias} (select (result (ref $cell)) (local.get {cell}) {} {}))",
                new(body),
                body.condition()
            );
            let (field, value) = (body.rng.u8(..2), body.value(Ty::I32));
            code += &format!("(struct.set $cell {field} (local.get {alias}) {value})");
            code += &body.statement();
            let sum = format!(
                "(i32.add (struct.get $cell 0 (local.get {cell})) (struct.get_{} $cell 1 (local.get {cell})))",
                body.pick(&['s', 'u'])
            );
            code + &body.observe(Ty::I32, &sum)
        });
        format!("(block {code})")
    }
}
