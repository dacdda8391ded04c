//! Calls, with the slots that their arguments and results need.

use super::body::Body;
use super::frame::Frame;
use super::places::Place;
use super::signature::{PAYLOAD, Param, Returns, Signature};
use super::{FORMATTERS, Role, VTABLE, get, int};

#[derive(Default)]
struct Arguments {
    /// Runs before the call.
    setup: String,
    operands: Vec<String>,
    /// New slots that are written once the call returns.
    slots: Vec<Place>,
    option: Option<Place>,
}

impl Body<'_> {
    pub(super) fn call_statement(&mut self) -> Option<String> {
        let callee = self.choose_callee(|_| true)?;
        let signature = &self.program.functions[callee].signature;
        let arguments = self.arguments(signature, None);
        let call = self.invoke("call", callee, &arguments.operands);
        Some(self.use_results(signature, arguments, &call))
    }

    /// A call that has `place` as its first argument, which is like `param`.
    pub(super) fn call_to_write(&mut self, param: Param, place: &Place) -> Option<String> {
        let callee = self.choose_callee(|signature| signature.params[0] == param)?;
        let signature = &self.program.functions[callee].signature;
        let arguments = self.arguments(signature, Some(place));
        let call = self.invoke("call", callee, &arguments.operands);
        let drop = if signature.returns == Returns::Nothing {
            ""
        } else {
            " drop"
        };
        Some(format!("{}{call}{drop}\n", arguments.setup))
    }

    pub(super) fn recursive_call(&mut self) -> Option<String> {
        let signature = self.signature.clone();
        let depth = signature.params.iter().position(|&it| it == Param::Depth)?;
        if self.recursive_calls == 2 || self.repeats > 1 || !self.can_supply(&signature) {
            return None;
        }
        self.recursive_calls += 1;
        let mut arguments = self.arguments(&signature, None);
        arguments.operands[depth] = format!("(i32.sub (local.get $p{depth}) (i32.const 1))");
        let call = format!(
            "(call $f{}{} {})",
            self.program.functions.len(),
            self.pick(&["", "", "_partner"]),
            arguments.operands.join(" ")
        );
        let outer = self.places.len();
        let mut code = self.use_results(&signature, arguments, &call);
        for place in self.places.split_off(outer) {
            code += &self.observe(&place);
        }
        Some(format!("(if (local.get $p{depth}) (then {code}))"))
    }

    /// Makes the recursion mutual. Its depth goes through its own frame.
    pub(super) fn recursion_partner(&mut self) -> String {
        let (index, depth) = (
            self.program.functions.len(),
            self.signature.params.len() - 1,
        );
        let mut frame = Frame::random(self.rng, Role::Inner);
        frame.require();
        let operands: String = (0..depth).map(|index| get(&index.to_string())).collect();
        let code = format!(
            "(i32.store (local.get $fp) (local.get {depth}))\n\
             (call $f{index} {operands} (i32.load (local.get $fp)))\n\
             (global.set $sum (i32.add (global.get $sum) (i32.load (local.get $fp)))) {}",
            Frame::EPILOGUE
        );
        format!(
            "\n(func $f{index}_partner {} (local $fp i32) (local $base i32)\n{})",
            self.signature.type_text(),
            frame.surround(&code, self.program.layout)
        )
    }

    /// After the epilogue, so no argument may point into this function's frame.
    pub(super) fn tail_call(&mut self) -> Option<String> {
        if !self.program.tail_calls || self.chance(40) {
            return None;
        }
        let returns = self.signature.returns;
        let callee = self.choose_callee(|it| it.returns == returns && !it.needs_frame())?;
        self.places.retain(|place| !place.is_own);
        self.frame.is_allowed = false;
        let arguments = self.arguments(&self.program.functions[callee].signature, None);
        let call = self.invoke("return_call", callee, &arguments.operands);
        Some(format!("{}\n{} {call}", self.publish(), Frame::EPILOGUE))
    }

    /// Calls each formatter of a `Param::Arguments` with its address.
    pub(super) fn format_arguments(&mut self) -> Option<String> {
        let index = (self.signature.params.iter()).position(|&it| it == Param::Arguments)?;
        let formatters = self.program.functions[..FORMATTERS].iter();
        self.cost += 3 * self.repeats * formatters.map(|it| it.cost).max()?;
        let (pair, end, next) = (self.new_local(), self.new_local(), self.new_label());
        let call = self.consume(&format!(
            "(call_indirect (param i32) (result i32)\n\
             (i32.load (local.get {pair})) (i32.load offset=4 (local.get {pair})))"
        ));
        Some(format!(
            "(local.set {end} (i32.add (local.tee {pair} (i32.load (local.get $p{index})))\n\
             (i32.shl (i32.load offset=4 (local.get $p{index})) (i32.const 3))))\n\
             (loop {next} {call}\n\
             (br_if {next} (i32.ne (local.tee {pair} (i32.add (local.get {pair}) (i32.const 8))) (local.get {end}))))"
        ))
    }

    fn can_supply(&self, signature: &Signature) -> bool {
        self.frame.is_allowed || !signature.needs_frame()
    }

    fn callees(&self, accept: impl Fn(&Signature) -> bool) -> Vec<usize> {
        let functions = self.program.functions.iter().enumerate();
        let possible = functions.filter(|(_, function)| {
            accept(&function.signature)
                && self.can_supply(&function.signature)
                && self.can_afford(function.cost)
                && (self.may_throw || !function.throws || self.role == Role::Entry)
                && !function.is_entry
        });
        possible.map(|(index, _)| index).collect()
    }

    /// Later functions are preferred, since they call the earlier ones.
    fn choose_callee(&mut self, accept: impl Fn(&Signature) -> bool) -> Option<usize> {
        let callees = self.callees(accept);
        if self.is_leaf || callees.is_empty() {
            return None;
        }
        let callee = self.pick(&callees).max(self.pick(&callees));
        self.cost += self.program.functions[callee].cost * self.repeats;
        Some(callee)
    }

    /// Directly, or through the table with `callee` as the dominant target.
    fn invoke(&mut self, opcode: &str, callee: usize, operands: &[String]) -> String {
        let (functions, operands) = (&self.program.functions, operands.join(" "));
        if !functions[callee].in_table || self.chance(50) {
            return format!("({opcode} $f{callee} {operands})");
        }
        let signature = &functions[callee].signature;
        let mut others = self.callees(|other| other == signature);
        others.retain(|&other| other != callee && functions[other].in_table);
        let other = self.rng.choice(others).unwrap_or(callee);
        let mut index = format!(
            "(select {} {} {})",
            int(other as u32),
            int(callee as u32),
            self.rarely(3)
        );
        if self.chance(70) {
            index = format!("(i32.load8_u offset={VTABLE} {index})");
        }
        format!(
            "({opcode}_indirect {} {operands} {index})",
            signature.type_text()
        )
    }

    fn arguments(&mut self, signature: &Signature, first: Option<&Place>) -> Arguments {
        let mut arguments = Arguments::default();
        let mut previous: Option<Place> = None;
        for (index, &param) in signature.params.iter().enumerate() {
            let wants_slot = self.frame.is_allowed && self.chance(60);
            let operand = match (param, first.filter(|_| index == 0)) {
                (_, Some(place)) => self.address(place),
                (Param::Value, _) => self.value(),
                (Param::Depth, _) => self.bits(2),
                (Param::Out(size), _) => {
                    let place = match wants_slot {
                        true => self.frame.new_slot(size),
                        false => previous.insert(self.writable(size)).clone(),
                    };
                    arguments.slots.extend(wants_slot.then(|| place.clone()));
                    self.address(&place)
                }
                (Param::OptionOut(size), _) => {
                    let option = arguments.option.insert(self.frame.new_slot(PAYLOAD + size));
                    self.address(option)
                }
                (
                    Param::Reference {
                        size,
                        bias,
                        writable,
                    },
                    _,
                ) => {
                    let again = previous.filter(|it| it.size >= size && (it.writable || !writable));
                    let place = match again {
                        Some(place) if self.chance(35) => place,
                        _ if wants_slot && self.chance(70) => {
                            self.filled_slot(size, &mut arguments)
                        }
                        _ => self.find_place(size, |place| place.writable || !writable),
                    };
                    let address = self.address(&place.part(bias, 0));
                    previous = Some(place);
                    address
                }
                (Param::Arguments, _) => self.build_arguments(&mut arguments),
            };
            arguments.operands.push(operand);
        }
        arguments
    }

    fn filled_slot(&mut self, size: u32, arguments: &mut Arguments) -> Place {
        let slot = self.frame.new_slot(size);
        arguments.setup += &self.initialize(&slot);
        arguments.slots.push(slot.clone());
        slot
    }

    fn build_arguments(&mut self, arguments: &mut Arguments) -> String {
        let count = self.rng.u32(1..=3);
        let (pairs, header) = (self.frame.new_slot(count * 8), self.frame.new_slot(8));
        let mut words = Vec::new();
        for pair in 0..count {
            let place = match self.chance(50) {
                true => self.filled_slot(8, arguments),
                false => self.readable(8),
            };
            let formatter = self.rng.usize(..FORMATTERS);
            let address = self.address(&place);
            // rustc writes both halves of a pair at once.
            if self.chance(40) {
                let both = format!(
                    "(i64.or (i64.extend_i32_u {address}) (i64.const {}))",
                    (formatter as u64) << 32
                );
                words.push(self.access("i64.store", &pairs, pair * 8, &both));
            } else {
                words.push(self.access("i32.store", &pairs, pair * 8, &address));
                words.push(self.access("i32.store", &pairs, pair * 8 + 4, &int(formatter as u32)));
            }
        }
        let address = self.address(&pairs);
        words.push(self.access("i32.store", &header, 0, &address));
        words.push(self.access("i32.store", &header, 4, &int(count)));
        self.rng.shuffle(&mut words);
        arguments.setup += &(words.join("\n") + "\n");
        self.address(&header)
    }

    /// The whole statement. What the call wrote or returned comes into scope.
    fn use_results(&mut self, signature: &Signature, arguments: Arguments, call: &str) -> String {
        let mut code = arguments.setup;
        self.places.extend(arguments.slots);
        code += &match signature.returns {
            Returns::Nothing => call.to_owned(),
            Returns::Value => self.consume(call),
            Returns::Address => {
                let address = self.new_local();
                self.places.push(Place::own(get(&address), 4));
                format!("(local.set {address} {call})")
            }
        };
        code + &arguments
            .option
            .map_or(String::new(), |option| self.match_option(option))
    }

    fn match_option(&mut self, mut option: Place) -> String {
        let mut code = "\n".to_owned();
        if self.chance(20) {
            let moved = self.frame.new_slot(option.size);
            code += &self.copy(&moved, &option);
            option = moved;
        }
        let tag = self.access("i32.load8_u", &option, 0, "");
        let some = self.block(&[option.part(PAYLOAD, option.size - PAYLOAD)]);
        let none = self.consume(&int(77));
        format!("{code}(if {tag} (then {some}) (else {none}))")
    }
}
