//! Generates programs like rustc's at opt-level z: small functions that hand each other the
//! addresses of slots in their frames.
//!
//! Every program keeps the assumptions about the shadow stack, so any difference is a bug:
//! - code reads only from a [`Place`](places::Place), whose bytes are all written and alive;
//! - an address is never stored in a place, and never becomes a value, except as a distance or an
//!   order within one frame, an equality, or its low four bits.

mod addressing;
mod body;
mod calls;
mod control;
mod escapes;
mod frame;
mod places;
mod signature;
mod support;
mod values;
mod writes;

use fastrand::Rng;
use inline_opt_verify::arguments;

use crate::oracle::Call;
use crate::oracle::shadow_stack::IMPORTED_STACK_TOP;
use crate::text::NAMELESS;
use body::Body;
use signature::{Param, Returns, Signature};

/// Text between these can go, and the program still keeps the assumptions.
pub(super) const OPTIONAL: (&str, &str) = ("(;<;)", "(;>;)");

/// Data lies right above the stack, as in Rust, so that a write past the first frame shows.
const HEAP: u32 = IMPORTED_STACK_TOP;
const HEAP_SIZE: u32 = 64;
/// Holds an address that the program keeps.
const KEPT_CELL: u32 = HEAP + HEAP_SIZE;
/// Byte n is n: a table index that the optimizer can't know.
const VTABLE: u32 = KEPT_CELL + 16;
/// The first functions take one address, and are called through the table as `Display::fmt` is.
const FORMATTERS: usize = 2;

/// How frames are laid out. It has no effect on the random choices.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Plain,
    /// Each frame is larger, and is filled with rubbish on entry and on exit.
    Disturbed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exceptions {
    None,
    TryTable,
    Legacy,
}

struct Program {
    layout: Layout,
    exceptions: Exceptions,
    bulk_memory: bool,
    simd: bool,
    tail_calls: bool,
    host_has_memory: bool,
    /// Some functions move the stack pointer in other ways than by a prologue and an epilogue.
    irregular: bool,
    /// Addresses are kept in a global and in the heap.
    keeps: bool,
    /// `$f0`, `$f1`... Function n is in slot n of the table, if it is there at all.
    functions: Vec<Function>,
    /// The function that `host.call_back` calls.
    callback: Option<usize>,
}

struct Function {
    signature: Signature,
    text: String,
    /// Statements that one call may run.
    cost: u32,
    throws: bool,
    is_entry: bool,
    in_table: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Called by code that knows nothing of it, so it is cheap and does not throw.
    Handler,
    Inner,
    Entry,
}

pub(super) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    generate_with(rng, Layout::Plain)
}

/// The program of this seed, with every frame moved and full of rubbish outside its life. It
/// behaves as the plain one does if the program keeps the assumptions.
pub fn with_disturbed_frames(seed: u64) -> String {
    generate_with(&mut Rng::with_seed(seed), Layout::Disturbed).0
}

fn generate_with(rng: &mut Rng, layout: Layout) -> (String, Vec<Call>) {
    let mut program = Program::random(rng, layout);
    for _ in 0..FORMATTERS {
        program.add(rng, Signature::of_handler(false), Role::Handler);
    }
    for _ in 0..rng.usize(2..13) {
        if program.callback.is_none() && rng.u8(..8) == 0 {
            program.callback = Some(program.add(rng, Signature::of_handler(true), Role::Handler));
        }
        // Shared signatures give indirect calls a choice of callees.
        let signature = match rng.choice(&program.functions) {
            Some(function) if rng.u8(..4) == 0 => function.signature.clone(),
            _ => Signature::random(rng),
        };
        program.add(rng, signature, Role::Inner);
    }

    let mut items = support::items(&program, rng);
    let mut calls = Vec::new();
    for _ in 0..rng.u8(1..=2) {
        let signature = Signature {
            params: vec![Param::Value, Param::Value],
            returns: Returns::Value,
        };
        let index = program.add(rng, signature, Role::Entry);
        items.push(format!("(export \"f{index}\" (func $f{index}))"));
        for _ in 0..6 {
            let (first, second) = (arguments::integer(rng, 32), rng.i32(..));
            calls.push(Call::parse(&format!("f{index} {first} {second}")));
        }
    }
    if program.irregular {
        calls.push(Call::parse("add_to_stack_pointer -32"));
    }
    rng.shuffle(&mut calls);

    items.push(format!("(table {} funcref)", program.functions.len()));
    items.extend((program.callback).map(|index| format!("(export \"callback\" (func $f{index}))")));
    for (index, function) in program.functions.iter().enumerate() {
        let mut text = function.text.clone();
        if function.in_table {
            text += &format!("\n(elem (i32.const {index}) $f{index})");
        }
        items.push(optional(&text));
    }
    let header = if rng.u8(..3) == 0 { NAMELESS } else { "" };
    (
        format!("{header}\n(module\n{}\n)\n", items.join("\n")),
        calls,
    )
}

impl Program {
    fn random(rng: &mut Rng, layout: Layout) -> Self {
        Self {
            layout,
            exceptions: match rng.u8(..10) {
                0 => Exceptions::Legacy,
                1..4 => Exceptions::TryTable,
                _ => Exceptions::None,
            },
            bulk_memory: rng.u8(..4) != 0,
            simd: rng.u8(..6) == 0,
            tail_calls: rng.u8(..4) == 0,
            host_has_memory: rng.u8(..8) != 0,
            irregular: rng.u8(..4) == 0,
            keeps: rng.bool(),
            functions: Vec::new(),
            callback: None,
        }
    }

    fn add(&mut self, rng: &mut Rng, signature: Signature, role: Role) -> usize {
        let function = Body::new(rng, self, signature, role).build();
        self.functions.push(function);
        self.functions.len() - 1
    }
}

pub(super) fn optional(text: &str) -> String {
    format!("{}{text}{}", OPTIONAL.0, OPTIONAL.1)
}

fn int(value: impl Into<i64>) -> String {
    format!("(i32.const {})", value.into())
}

fn get(local: &str) -> String {
    format!("(local.get {local})")
}
