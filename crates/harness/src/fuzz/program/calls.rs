//! Direct, indirect, tail and recursive calls.

use super::body::Body;
use super::types::{Function, Param, Signature, Ty};

const DEPTH_MASK: u32 = 3;
const MAX_RECURSIVE_CALLS: u32 = 2;
/// Of a recursive group, for one call from outside.
pub(super) const MAX_ACTIVATIONS: u32 = MAX_RECURSIVE_CALLS.pow(DEPTH_MASK + 1);

impl Body<'_> {
    pub(super) fn call_statement(&mut self) -> String {
        let results = self.signature.results.clone();
        if let Some(call) = self.recursive_call("call") {
            return call + &self.consume(&results);
        }
        match self.choose_callee(|_| true) {
            Some(index) => {
                let results = &self.program.functions[index].signature.results;
                self.call("call", index) + &self.consume(results) + "\n"
            }
            None => self.store(),
        }
    }

    pub(super) fn call_for(&mut self, results: &[Ty]) -> Option<String> {
        self.call_with_results("call", results)
    }

    pub(super) fn tail_call(&mut self) -> Option<String> {
        if !self.program.features.tail_calls || self.has_frame {
            return None;
        }
        self.call_with_results("return_call", &self.signature.results.clone())
    }

    /// The function's results: at times those of a last call.
    pub(super) fn final_values(&mut self) -> String {
        let results = self.signature.results.clone();
        let roll = if self.group.is_empty() {
            self.rng.u8(..8)
        } else {
            self.rng.u8(..3)
        };
        let call = match roll {
            0 | 1 => self.tail_call().or_else(|| self.call_for(&results)),
            2 => self.call_for(&results),
            3 if self.chance(40) => Some(results.iter().map(|&ty| self.constant(ty)).collect()),
            _ => None,
        };
        call.unwrap_or_else(|| self.values(&results))
    }

    /// In a recursive function: leaves once the depth is used up.
    pub(super) fn base_case(&mut self) -> String {
        if self.group.is_empty() {
            return String::new();
        }
        // No call may be generated here: the depth is zero.
        let results = self.signature.results.clone();
        let values: String = results.iter().map(|&ty| self.leaf(ty)).collect();
        format!(
            "(if (i32.eqz (local.tee $depth (i32.and (local.get $depth) (i32.const {DEPTH_MASK})))) \
             (then (br 1 {values})))\n"
        )
    }

    fn call_with_results(&mut self, opcode: &str, results: &[Ty]) -> Option<String> {
        if results == self.signature.results
            && let Some(call) = self.recursive_call(opcode)
        {
            return Some(call);
        }
        let index = self.choose_callee(|callee| callee.signature.results == results)?;
        Some(self.call(opcode, index))
    }

    fn recursive_call(&mut self, opcode: &str) -> Option<String> {
        if self.group.is_empty() || self.repeats > 1 || self.recursive_calls == MAX_RECURSIVE_CALLS
        {
            return None;
        }
        self.recursive_calls += 1;
        let callee = self.rng.usize(self.group.clone());
        let params = self.signature.params[1..].to_vec();
        let rest = self.arguments(&params);
        Some(format!(
            "({opcode} $f{callee} (i32.sub (local.get $depth) (i32.const 1)) {rest})"
        ))
    }

    /// Recent functions are likelier, which makes chains.
    fn choose_callee(&mut self, accept: impl Fn(&Function) -> bool) -> Option<usize> {
        let takes_throwers = self.may_throw || self.tries > 0 || self.chance(4);
        let wants_throwers = self.tries > 0 && self.chance(60);
        let functions = &self.program.functions;
        let mut candidates: Vec<_> = (0..functions.len())
            .filter(|&i| accept(&functions[i]) && self.can_afford(functions[i].cost))
            .filter(|&i| takes_throwers || !functions[i].throws)
            .collect();
        if wants_throwers && candidates.iter().any(|&i| functions[i].throws) {
            candidates.retain(|&i| functions[i].throws);
        }
        let count = candidates.len().max(1);
        let index = *candidates.get(self.rng.usize(..count).max(self.rng.usize(..count)))?;
        self.cost += functions[index].cost * self.repeats;
        Some(index)
    }

    fn call(&mut self, opcode: &str, index: usize) -> String {
        let callee = &self.program.functions[index];
        let args = self.arguments(&callee.signature.params);
        if !callee.in_table || self.chance(40) {
            return format!("({opcode} $f{index} {args})");
        }
        let other = self
            .stand_in(&callee.signature, callee.cost)
            .unwrap_or(index);
        let slot = |index: usize| format!("(i32.const {})", index + 1);
        let mut prefix = String::new();
        let target = match self.rng.u8(..6) {
            // Slot 0 is empty, and the other is past the end.
            _ if self.takes_risk() => format!("(i32.const {})", self.pick(&[0, 1000])),
            0 if self.program.features.gc && other < index => {
                prefix = format!("(table.set {} (ref.func $f{other}))", slot(index));
                slot(index)
            }
            0..3 => slot(index),
            _ => format!(
                "(select {} {} {})",
                slot(index),
                slot(other),
                self.condition()
            ),
        };
        format!(
            "({opcode}_indirect {} {prefix} {args} {target})",
            callee.signature.type_use()
        )
    }

    /// A function of the table that is as safe to call as one of this signature and cost.
    fn stand_in(&mut self, signature: &Signature, cost: u32) -> Option<usize> {
        let functions = self.program.functions.iter().enumerate();
        let alike =
            functions.filter(|(_, f)| f.in_table && f.signature == *signature && f.cost <= cost);
        self.rng
            .choice(alike.map(|(index, _)| index).collect::<Vec<_>>())
    }

    fn arguments(&mut self, params: &[Param]) -> String {
        let argument = |param: &Param| match *param {
            Param::Constant(value) => format!("(i32.const {value})"),
            Param::Pointer => self.pointer(),
            _ if self.chance(25) => self.constant(param.ty()),
            _ => self.value(param.ty()),
        };
        params.iter().map(argument).collect()
    }
}
