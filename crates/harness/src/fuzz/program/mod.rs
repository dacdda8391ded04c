//! Generates what wasm-smith rarely does: programs with call graphs, frames and a compiler's
//! idioms, which run deep and seldom trap.
//!
//! Every program ends. Functions call earlier ones, recursion and loops count to a small bound,
//! and each function has a budget of steps that its calls are charged to.

mod body;
mod calls;
mod control;
mod exceptions;
mod expressions;
mod memory;
mod statements;
mod types;

use fastrand::Rng;
use inline_opt_verify::arguments;

use crate::oracle::Call;
use body::Body;
use types::{Exceptions, Features, Function, Param, Signature, Ty, declare};

/// Marks a constant that any other may replace without making the program trap or loop.
const FREE: &str = "(;free;)";
/// Pointers and data lie below this address, and frames well above it.
const HEAP_END: u32 = 256;
const STACK_TOP: u32 = 60_000;
const TAGS: [&[Ty]; 4] = [&[], &[Ty::I32], &[Ty::I64], &[Ty::I32, Ty::I64]];

/// What has been generated so far, for the next function to use.
struct Program {
    features: Features,
    /// Mutable ones are `$g0`, `$g1`...; `$k0`, `$k1`... have the same types, and are never set.
    globals: Vec<Ty>,
    /// `$f0`, `$f1`... Function n is in slot n + 1 of the table, if it is there at all.
    functions: Vec<Function>,
}

pub(super) fn generate(rng: &mut Rng, legacy_exceptions: bool) -> (String, Vec<Call>) {
    let features = Features::random(rng, legacy_exceptions);
    let mut globals = vec![Ty::I32, Ty::I64];
    globals.extend((0..rng.u8(..3)).map(|_| features.random_type(rng)));
    let mut program = Program {
        features,
        globals,
        functions: Vec::new(),
    };
    for _ in 0..rng.usize(2..12) {
        match rng.u8(..12) {
            0 => program.add_recursive_group(rng),
            1 | 2 if !program.functions.is_empty() => program.add_look_alikes(rng),
            _ => program.add_function(rng, false),
        }
    }
    for _ in 0..rng.usize(1..=2) {
        program.add_function(rng, true);
    }

    let mut items = program.imports_and_state(rng);
    items.extend(program.table(rng));
    items.extend(memory::data_segments(rng));
    let mut functions: Vec<_> = (program.functions.iter().enumerate())
        .map(|(index, function)| format!("(func $f{index} {})", function.text))
        .collect();
    rng.shuffle(&mut functions);
    items.extend(functions);
    items.extend(program.start(rng));
    let calls = program.export_functions(rng, &mut items);
    (format!("(module\n{}\n)\n", items.join("\n")), calls)
}

impl Program {
    fn random_signature(&self, rng: &mut Rng) -> Signature {
        // Shared signatures give tail calls and indirect calls a choice of callees.
        match rng.choice(&self.functions) {
            Some(function) if rng.u8(..3) == 0 && !function.is_recursive() => {
                function.signature.clone()
            }
            _ => Signature::random(rng, &self.features),
        }
    }

    fn add_function(&mut self, rng: &mut Rng, is_entry: bool) {
        let signature = self.random_signature(rng);
        let function = Body::new(rng, self, signature, 0..0).build(is_entry);
        self.functions.push(function);
    }

    /// Functions that call each other, with a first parameter that counts down.
    fn add_recursive_group(&mut self, rng: &mut Rng) {
        let mut signature = self.random_signature(rng);
        signature.params.insert(0, Param::Depth);
        let group = self.functions.len()..self.functions.len() + rng.usize(1..=3);
        let mut members: Vec<_> = (group.clone())
            .map(|_| Body::new(rng, self, signature.clone(), group.clone()).build(false))
            .collect();
        let cost = members.iter().map(|member| member.cost).max().unwrap_or(0);
        members
            .iter_mut()
            .for_each(|member| member.cost = cost * calls::MAX_ACTIVATIONS);
        self.functions.extend(members);
    }

    /// Copies of a function: exact, or with some constants changed.
    fn add_look_alikes(&mut self, rng: &mut Rng) {
        let original = self.functions[rng.usize(..self.functions.len())].clone();
        let pieces: Vec<_> = original.text.split(FREE).collect();
        let changed: Vec<_> = (0..rng.u8(..4))
            .map(|_| rng.usize(..pieces.len()))
            .collect();
        for _ in 0..rng.u8(1..=3) {
            let mut text = pieces[0].to_owned();
            for (index, piece) in pieces.iter().enumerate().skip(1) {
                text += FREE;
                match piece.split_once(')').filter(|_| changed.contains(&index)) {
                    Some((_, rest)) => text += &format!(" {}){rest}", arguments::integer(rng, 32)),
                    None => text += piece,
                }
            }
            self.functions.push(Function {
                text,
                ..original.clone()
            });
        }
    }

    fn imports_and_state(&self, rng: &mut Rng) -> Vec<String> {
        let mut items = vec![
            r#"(import "host" "poke" (func $poke (param i32)))"#.to_owned(),
            r#"(import "host" "next" (func $next (result i32)))"#.to_owned(),
        ];
        for ty in self.features.types() {
            items.push(format!(
                r#"(import "host" "log_{ty}" (func $log_{ty} (param {ty})))"#
            ));
        }
        if self.features.exceptions != Exceptions::None {
            items.push(r#"(import "host" "throw" (func $throw))"#.to_owned());
        }
        items.push(match rng.u8(..5) {
            0 => r#"(import "host" "memory" (memory 1 3))"#.to_owned(),
            _ => r#"(memory (export "memory") 1 3)"#.to_owned(),
        });
        items.push(format!("(global $sp (mut i32) (i32.const {STACK_TOP}))"));
        for (index, ty) in self.globals.iter().enumerate() {
            let export = maybe_export(rng, 70, &format!("g{index}"));
            items.push(format!(
                "(global $g{index} {export} (mut {ty}) {})",
                ty.constant(rng)
            ));
            let ty_text = if rng.bool() {
                format!("(mut {ty})")
            } else {
                ty.to_string()
            };
            items.push(format!("(global $k{index} {ty_text} {})", ty.constant(rng)));
        }
        if self.features.exceptions != Exceptions::None {
            for (index, payload) in TAGS.iter().enumerate() {
                let export = maybe_export(rng, 70, &format!("tag{index}"));
                items.push(format!(
                    "(tag $tag{index} {export} {})",
                    declare("param", payload)
                ));
            }
        }
        if self.features.gc {
            items.push("(type $cell (struct (field (mut i32)) (field (mut i8))))".to_owned());
        }
        items.push(
            "(func $panic (param i32) (call $log_i32 (local.get 0)) unreachable)\n\
             (func $fail (param i32) (result i32) (call $panic (local.get 0)) (i32.const 0))"
                .to_owned(),
        );
        items
    }

    fn table(&self, rng: &mut Rng) -> Vec<String> {
        let members = (self.functions.iter().enumerate()).filter(|(_, function)| function.in_table);
        let mut items: Vec<_> = members
            .map(|(index, _)| format!("(elem (i32.const {}) $f{index})", index + 1))
            .collect();
        let export = maybe_export(rng, 20, "table");
        items.push(format!(
            "(table {export} {} funcref)",
            self.functions.len() + 1
        ));
        items
    }

    fn start(&self, rng: &mut Rng) -> Option<String> {
        let index = rng.usize(..self.functions.len());
        let function = &self.functions[index];
        if rng.u8(..8) != 0 || function.throws || self.features.risk > 0 {
            return None;
        }
        let args: String = (function.signature.params.iter())
            .map(|param| format!(" ({}.const {})", param.ty(), param.argument(rng)))
            .collect();
        let drops = " drop".repeat(function.signature.results.len());
        Some(format!(
            "(func $start (call $f{index}{args}){drops})\n(start $start)"
        ))
    }

    /// Exports the last function and a few more, and returns calls to them.
    fn export_functions(&self, rng: &mut Rng, items: &mut Vec<String>) -> Vec<Call> {
        let mut calls = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            if function.is_entry || rng.u8(..7) == 0 {
                items.push(format!("(export \"f{index}\" (func $f{index}))"));
                let params = &function.signature.params;
                calls.extend((0..if function.is_entry { 8 } else { 4 }).map(|_| Call {
                    export: format!("f{index}"),
                    args: params.iter().map(|param| param.argument(rng)).collect(),
                }));
            }
        }
        rng.shuffle(&mut calls);
        calls
    }
}

fn maybe_export(rng: &mut Rng, percent: u8, name: &str) -> String {
    match rng.u8(..100) < percent {
        true => format!("(export \"{name}\")"),
        false => String::new(),
    }
}
