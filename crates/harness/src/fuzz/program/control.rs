//! Blocks, branches and loops, in the shapes that LLVM gives them.

use super::body::{Body, Label};
use super::types::{Ty, declare};

/// Nested loops multiply; past this, no further one is opened.
const MAX_REPEATS: u32 = 30;

impl Body<'_> {
    pub(super) fn block(&mut self, results: &[Ty]) -> String {
        let code = self.inside(Label::carrying(results), |body| {
            body.conditional_branch() + &body.arm(results)
        });
        format!("(block {} {code})", declare("result", results))
    }

    pub(super) fn if_then(&mut self) -> String {
        let condition = self.condition();
        format!(
            "(if {condition} (then {}))",
            self.inside(Label::carrying(&[]), |body| body.arm(&[]))
        )
    }

    pub(super) fn if_else(&mut self, results: &[Ty]) -> String {
        let condition = self.condition();
        let mut arm = || self.inside(Label::carrying(results), |body| body.arm(results));
        let ty = declare("result", results);
        format!("(if {ty} {condition} (then {}) (else {}))", arm(), arm())
    }

    /// Some statements, and then the results or a jump.
    pub(super) fn arm(&mut self, results: &[Ty]) -> String {
        let mut code = String::new();
        if results.is_empty() || self.chance(50) {
            code += &self.statements();
        }
        let jump = if self.chance(12) { self.jump() } else { None };
        code + &jump.unwrap_or_else(|| self.values(results))
    }

    /// An open label, most often a near one: a far one skips much of the function.
    fn target(&mut self) -> Option<(usize, Vec<Ty>)> {
        let depths = self.depths(|label| label.carries.is_some());
        let count = depths.len().max(1);
        let depth = *depths.get(self.rng.usize(..count).min(self.rng.usize(..count)))?;
        Some((
            depth,
            self.labels[self.labels.len() - 1 - depth].carries.clone()?,
        ))
    }

    /// Leaves unconditionally, at times with a spare operand beneath.
    fn jump(&mut self) -> Option<String> {
        let (depth, types) = self.target()?;
        let spare = if self.chance(20) {
            self.value(Ty::I64)
        } else {
            String::new()
        };
        let jump = match self.rng.u8(..8) {
            0 if !self.has_frame => {
                format!("(return {})", self.values(&self.signature.results.clone()))
            }
            1 | 2 => self.tail_call()?,
            3 => {
                let others = self.depths(|label| label.carries.as_ref() == Some(&types));
                let (first, second) = (self.pick(&others), self.pick(&others));
                format!(
                    "(br_table {first} {second} {depth} {} {})",
                    self.values(&types),
                    self.selector(3)
                )
            }
            _ => format!("(br {depth} {})", self.values(&types)),
        };
        Some(spare + &jump)
    }

    pub(super) fn conditional_branch(&mut self) -> String {
        let Some((depth, types)) = self.target() else {
            return String::new();
        };
        let values = self.values(&types);
        let leaves_function = depth + 1 == self.labels.len();
        let condition = if leaves_function {
            self.rare_condition(4)
        } else {
            self.condition()
        };
        format!(
            "(br_if {depth} {values} {condition}) {}",
            self.consume(&types)
        )
    }

    fn selector(&mut self, cases: usize) -> String {
        let x = self.value(Ty::I32);
        match self.rng.u8(..5) {
            0 => x,
            1 => format!("(i32.add {x} (i32.const -1))"),
            2 => format!("(i32.rem_u {x} (i32.const {}))", cases + 1),
            _ => format!("(i32.and {x} (i32.const {}))", self.pick(&[1, 3, 7])),
        }
    }

    /// Nested blocks with a dispatch in the innermost, and an arm after each one's end.
    pub(super) fn switch(&mut self) -> String {
        let arms = self.rng.usize(2..=5);
        self.labels.extend(vec![Label::carrying(&[]); arms + 1]);
        let mut code = "(block ".repeat(arms + 1);
        if self.chance(60) {
            let cases = self.rng.usize(1..8);
            let targets: String = (0..=cases)
                .map(|_| format!("{} ", self.rng.usize(..=arms)))
                .collect();
            code += &format!("(br_table {targets} {})", self.selector(cases));
        } else {
            for _ in 0..arms {
                code += &format!("(br_if {} {})", self.rng.usize(..=arms), self.condition());
                if self.chance(50) {
                    code += &self.assignment();
                }
            }
        }
        for remaining in (0..arms).rev() {
            self.labels.pop();
            code += ")\n";
            if self.chance(85) {
                code += &self.statements();
            }
            if self.chance(65) {
                code += &format!(
                    "(br {})",
                    self.rng
                        .usize(..=remaining)
                        .max(self.rng.usize(..=remaining))
                );
            }
        }
        self.labels.pop();
        code + ")"
    }

    /// Paths that set a flag to a constant, and a test of it where they meet.
    pub(super) fn flag_then_test(&mut self) -> String {
        let flag = self.variable(Ty::I32);
        let paths = self.inside(Label::carrying(&[]), |body| {
            let path = |_| {
                let set = format!("(local.set {flag} (i32.const {}))", body.rng.u8(..3));
                format!("{set} (br_if 0 {}) {}", body.condition(), body.statement())
            };
            (0..3).map(path).collect()
        });
        let between = if self.chance(30) {
            self.statement()
        } else {
            String::new()
        };
        let test = match self.rng.u8(..3) {
            0 => format!("(local.get {flag})"),
            1 => format!("(i32.and (local.get {flag}) (i32.const 1))"),
            _ => format!(
                "(i32.eq (local.get {flag}) (i32.const {}))",
                self.rng.u8(..3)
            ),
        };
        let mut arm = || self.inside(Label::carrying(&[]), |body| body.arm(&[]));
        format!(
            "(block {paths}) {between} (if {test} (then {}) (else {}))",
            arm(),
            arm()
        )
    }

    /// Two arms that end, or start, with the same code.
    pub(super) fn shared_tail(&mut self) -> String {
        let condition = self.condition();
        let arms = self.inside(Label::carrying(&[]), |body| {
            let (shared, first, second) = (body.arm(&[]), body.statement(), body.statement());
            match body.chance(75) {
                true => format!("(then {first} {shared}) (else {second} {shared})"),
                false => format!("(then {shared} {first}) (else {shared} {second})"),
            }
        });
        format!("(if {condition} {arms})")
    }

    pub(super) fn counted_loop(&mut self, contents: impl FnOnce(&mut Self) -> String) -> String {
        if self.repeats > MAX_REPEATS {
            return contents(self);
        }
        let trips = self.rng.u32(2..=5);
        let counter = self.new_local(Ty::I32);
        let step = |by: i32| format!("(i32.add (local.get {counter}) (i32.const {by}))");
        let varying_count = format!(
            "(i32.rem_u {} (i32.const {}))",
            self.leaf(Ty::I32),
            trips + 1
        );
        let contents = |body: &mut Self, head: Label| {
            body.counters.push(counter.clone());
            body.repeats *= trips;
            let code = body.inside(head, |body| {
                let rotation = if body.chance(30) {
                    body.rotation()
                } else {
                    String::new()
                };
                contents(body) + &rotation
            });
            body.repeats /= trips;
            code
        };
        let code = self.inside(Label::carrying(&[]), |body| match body.rng.u8(..4) {
            // Counting at the top makes it safe for any branch to continue the loop.
            0 => format!(
                "(local.set {counter} {varying_count}) (loop (br_if 1 (i32.eqz (local.get {counter}))) \
                 (local.set {counter} {}) {} (br 0))",
                step(-1),
                contents(body, Label::carrying(&[]))
            ),
            1 => format!(
                "(local.set {counter} (i32.const {trips})) (loop {} (br_if 0 (local.tee {counter} {})))",
                contents(body, Label::CLOSED),
                step(-1)
            ),
            // At times the counter starts from its implicit zero.
            kind => format!(
                "{} (loop {} (br_if 0 (i32.lt_u (local.tee {counter} {}) (i32.const {trips}))))",
                if kind == 2 { format!("(local.set {counter} (i32.const 0))") } else { String::new() },
                contents(body, Label::CLOSED),
                step(1)
            ),
        });
        format!("(block {code})")
    }

    /// A construct with several results, or with parameters.
    pub(super) fn multi_value_statement(&mut self) -> String {
        let types = [self.random_type(), self.random_type()];
        let ty = declare("param", &types) + &declare("result", &types);
        let through = |body: &mut Self| body.consume(&types) + &body.arm(&types);
        let code = match self.rng.u8(..5) {
            0 => self.block(&types),
            1 => self.if_else(&types),
            2 => {
                let args = self.values(&types);
                format!(
                    "{args} (block {ty} {})",
                    self.inside(Label::carrying(&types), through)
                )
            }
            3 => {
                let (args, condition) = (self.values(&types), self.condition());
                let arm = self.inside(Label::carrying(&types), through);
                format!("{args} (if {ty} {condition} (then {arm}))")
            }
            _ => {
                let (args, counter) = (self.values(&types), self.new_local(Ty::I32));
                self.repeats *= 3;
                let code = self.inside(Label::CLOSED, through);
                self.repeats /= 3;
                format!(
                    "{args} (local.set {counter} (i32.const 3)) (loop {ty} {code} \
                     (br_if 0 (local.tee {counter} (i32.sub (local.get {counter}) (i32.const 1)))))"
                )
            }
        };
        code + &self.consume(&types)
    }
}
