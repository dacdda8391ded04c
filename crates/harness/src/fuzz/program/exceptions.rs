//! Both kinds of exception handling, with variables that a `try` writes and its handlers read.

use super::TAGS;
use super::body::{Body, Label};
use super::types::{Exceptions, Ty, declare};

impl Body<'_> {
    pub(super) fn conditional_throw(&mut self) -> String {
        let one_in = self.pick(&[2, 4, 8]);
        let condition = self.rare_condition(one_in);
        let throw = self.inside(Label::CLOSED, |body| {
            let handlers = body.depths(|label| label.is_handler);
            if !handlers.is_empty() && body.chance(70) {
                return format!("(rethrow {})", body.pick(&handlers));
            }
            if body.chance(15) {
                return "(call $throw)".to_owned();
            }
            let tag = body.rng.usize(..TAGS.len());
            format!("(throw $tag{tag} {})", body.values(TAGS[tag]))
        });
        format!("(if {condition} (then {throw}))\n")
    }

    pub(super) fn try_statement(&mut self) -> String {
        let ty = self.random_type();
        let progress = (self.variable(ty), ty);
        let results = self.program.features.random_results(self.rng);
        let code = match self.program.features.exceptions {
            Exceptions::Legacy => self.legacy_try(&progress, &results),
            _ => self.try_table(&progress, &results),
        };
        code + &self.consume(&results)
    }

    /// Things that may throw, with `progress` changed before each.
    fn guarded(&mut self, (progress, ty): &(String, Ty), results: &[Ty]) -> String {
        self.tries += 1;
        let code = self.inside(Label::carrying(results), |body| {
            let mut code = String::new();
            for _ in 0..body.rng.u8(1..=3) {
                code += &format!("(local.set {progress} {})", body.value(*ty));
                code += &match body.rng.u8(..6) {
                    0..3 => body.call_statement(),
                    3 => body.conditional_throw(),
                    4 => body.node(Self::conditional_throw, Self::try_statement),
                    _ => body.statement(),
                };
            }
            code + &body.arm(results)
        });
        self.tries -= 1;
        code
    }

    /// Takes the payload from the stack, and at times reads `progress`.
    fn handler_start(&mut self, (progress, ty): &(String, Ty), payload: &[Ty]) -> String {
        let mut code = self.consume(payload);
        if self.chance(70) {
            code += &self.observe(*ty, &format!("(local.get {progress})"));
        }
        code
    }

    fn may_pass_on(&mut self) -> bool {
        self.may_throw || self.tries > 0 || self.chance(5)
    }

    /// Tags to catch, and then `None` to catch all.
    fn clauses(&mut self) -> Vec<Option<usize>> {
        // A block that receives two values needs multi-value.
        let tags = TAGS.len() - usize::from(!self.program.features.multi_value);
        let mut clauses: Vec<_> = (0..self.rng.u8(..3))
            .map(|_| Some(self.rng.usize(..tags)))
            .collect();
        if !self.may_pass_on() || self.chance(40) {
            clauses.push(None);
        }
        clauses
    }

    fn legacy_try(&mut self, progress: &(String, Ty), results: &[Ty]) -> String {
        let mut code = format!(
            "\ntry {} {}",
            declare("result", results),
            self.guarded(progress, results)
        );
        if self.may_pass_on() && self.chance(30) {
            let depth = self.rng.usize(..self.labels.len());
            return format!("{code}\ndelegate {depth}\n");
        }
        for clause in self.clauses() {
            code += &clause.map_or("\ncatch_all ".to_owned(), |tag| {
                format!("\ncatch $tag{tag} ")
            });
            let label = Label {
                is_handler: true,
                ..Label::carrying(results)
            };
            code += &self.inside(label, |body| {
                let start = body.handler_start(progress, clause.map_or(&[], |tag| TAGS[tag]));
                match (body.may_pass_on(), body.rng.u8(..4)) {
                    (true, 0) => start + &body.statement() + "(rethrow 0)",
                    (true, 1) => start + &body.conditional_throw() + &body.arm(results),
                    _ => start + &body.arm(results),
                }
            });
        }
        code + "\nend\n"
    }

    /// A block for the whole, and one inside it for each handler, innermost first.
    fn try_table(&mut self, progress: &(String, Ty), results: &[Ty]) -> String {
        let multi_value = self.program.features.multi_value;
        let clauses: Vec<_> = (self.clauses().into_iter())
            .map(|tag| {
                let payload = tag.map_or(&[][..], |tag| TAGS[tag]);
                (
                    tag,
                    payload,
                    (multi_value || payload.is_empty()) && self.chance(30),
                )
            })
            .collect();

        let ty = declare("result", results);
        let mut code = format!("(block {ty}");
        self.labels.push(Label::carrying(results));
        for &(_, payload, by_reference) in clauses.iter().rev() {
            let reference = if by_reference { "(result exnref)" } else { "" };
            code += &format!("(block {}{reference}", declare("result", payload));
            self.labels.push(if by_reference {
                Label::CLOSED
            } else {
                Label::carrying(payload)
            });
        }
        code += &format!("(try_table {ty} {}", self.clause_to_outer_label());
        for (depth, &(tag, _, by_reference)) in clauses.iter().enumerate() {
            let suffix = if by_reference { "_ref" } else { "" };
            code += &match tag {
                Some(tag) => format!("(catch{suffix} $tag{tag} {depth})"),
                None => format!("(catch_all{suffix} {depth})"),
            };
        }
        code += &self.guarded(progress, results);
        code += ")";

        for (index, &(_, payload, by_reference)) in clauses.iter().enumerate() {
            code += &format!("(br {}))\n", clauses.len() - index);
            self.labels.pop();
            let exception = by_reference.then(|| self.new_local("exnref"));
            code.extend(exception.iter().map(|local| format!("(local.set {local})")));
            code += &self.handler_start(progress, payload);
            if let Some(local) = exception.filter(|_| self.may_pass_on()) {
                code += &format!(
                    "(if {} (then (throw_ref (local.get {local}))))",
                    self.condition()
                );
            }
            code += &self.arm(results);
        }
        self.labels.pop();
        code + ")"
    }

    /// At times, a clause that goes to any label of the right type: a loop's, or the function's.
    fn clause_to_outer_label(&mut self) -> String {
        let tag = self.rng.usize(..TAGS.len());
        let depths = self.depths(|label| label.carries.as_deref() == Some(TAGS[tag]));
        match self.rng.choice(depths) {
            Some(depth) if self.chance(50) => format!("(catch $tag{tag} {depth})"),
            _ => String::new(),
        }
    }
}
