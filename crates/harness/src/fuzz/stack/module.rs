//! What these programs share: a stack, a table, imports, and functions of one type.
//!
//! A function takes a number `$x` and an address `$p`, and returns `$h`, in which it gathers all
//! that it reads. `$fp` is its frame; `$i` and `$at` are free.

use fastrand::Rng;

use crate::fuzz::frames::optional;
use crate::oracle::Call;
use crate::oracle::shadow_stack::IMPORTED_STACK_TOP;
use crate::text::NAMELESS;

pub(super) const TOP: u32 = IMPORTED_STACK_TOP;
/// Byte n is n: a table index that the optimizer can't know.
const VTABLE: u32 = TOP;
/// Free memory, above the stack.
pub(super) const HEAP: u32 = TOP + 256;

pub(super) const X: &str = "(local.get $x)";
pub(super) const H: &str = "(local.get $h)";
pub(super) const P: &str = "(local.get $p)";
pub(super) const FP: &str = "(local.get $fp)";
pub(super) const NULL: &str = "(i32.const 0)";
const TYPE: &str = "(param i32 i32) (result i32)";
/// What LLVM lets a leaf use below the stack pointer.
const RED_ZONE: u32 = 128;

const IMPORTS: &str = r#"(import "host" "log" (func $log (param i32)))
(import "host" "read" (func $read (param i32 i32)))
(import "host" "write" (func $write (param i32 i32)))
(import "host" "fill" (func $fill (param i32 i32 i32)))
(import "host" "secret" (func $secret (param i32)))
(import "host" "throw" (func $throw))
(import "host" "call_back" (func $call_back (param i32 i32) (result i32)))
(import "host" "attempt" (func $attempt (param i32 i32) (result i32)))"#;

pub(super) struct Module<'a> {
    pub rng: &'a mut Rng,
    /// The stack pointer is the first.
    pub globals: Vec<String>,
    pub items: Vec<String>,
    pub has_names: bool,
    functions: Vec<String>,
    names: usize,
    table: Vec<String>,
    calls: Vec<Call>,
}

impl<'a> Module<'a> {
    pub(super) fn new(rng: &'a mut Rng) -> Self {
        let export = if rng.u8(..6) == 0 {
            "(export \"sp\")"
        } else {
            ""
        };
        Self {
            globals: vec![format!(
                "(global $__stack_pointer {export} (mut i32) (i32.const {TOP}))"
            )],
            items: Vec::new(),
            has_names: rng.u8(..4) != 0,
            functions: Vec::new(),
            names: 0,
            table: Vec::new(),
            calls: Vec::new(),
            rng,
        }
    }

    /// For a function that is called before it is defined.
    pub(super) fn new_name(&mut self) -> String {
        self.names += 1;
        format!("$f{}", self.names - 1)
    }

    /// Adds a function with a frame of this size, or none for 0, and gives its name.
    pub(super) fn function(&mut self, frame: u32, code: &str) -> String {
        let name = self.new_name();
        self.define(&name, frame, code);
        name
    }

    pub(super) fn define(&mut self, name: &str, frame: u32, code: &str) {
        let base = format!("(i32.sub (global.get $__stack_pointer) {})", int(frame));
        let is_leaf = !code.contains("call") && !code.contains("$__stack_pointer");
        let (prologue, epilogue) = match frame {
            0 => Default::default(),
            ..=RED_ZONE if is_leaf && self.chance(60) => {
                (format!("(local.set $fp {base})"), String::new())
            }
            _ => (
                format!("(global.set $__stack_pointer (local.tee $fp {base}))"),
                format!("(global.set $__stack_pointer {})", plus(FP, frame)),
            ),
        };
        self.functions.push(optional(&format!(
            "(func {name} (param $x i32) (param $p i32) (result i32)\n\
             (local $h i32) (local $fp i32) (local $i i32) (local $at i32)\n\
             {prologue}\n{code}\n{epilogue} {H})"
        )));
    }

    /// Mostly direct.
    pub(super) fn call(&mut self, callee: &str, x: &str, p: &str) -> String {
        match self.chance(15) {
            true => self.call_through_table(callee, x, p),
            false => call(callee, x, p),
        }
    }

    pub(super) fn call_through_table(&mut self, callee: &str, x: &str, p: &str) -> String {
        let known = self.table.iter().position(|name| name == callee);
        let slot = known.unwrap_or(self.table.len()) as u32;
        self.table
            .extend(known.is_none().then(|| callee.to_owned()));
        let index = match self.chance(85) {
            true => format!("(i32.load8_u {})", int(VTABLE + slot)),
            false => int(slot),
        };
        gather(&format!("(call_indirect {TYPE} {x} {p} {index})"))
    }

    /// `callee` itself, or a function that reaches it through up to `most` with no frame.
    pub(super) fn wrap(&mut self, callee: &str, most: u8) -> String {
        (0..self.rng.u8(..=most)).fold(callee.to_owned(), |callee, _| {
            let code = self.call(&callee, X, P);
            self.function(0, &code)
        })
    }

    /// Code that writes a slot of a frame of this size, and code that reads it later.
    /// Most slots are used in a way that keeps them in memory.
    pub(super) fn use_frame(&mut self, frame: u32) -> (String, String) {
        if frame == 0 {
            return Default::default();
        }
        let anywhere = self.rng.u32(..frame / 8) * 8;
        let slot = plus(FP, self.pick(&[0, frame - 8, anywhere]));
        let mut write =
            format!("(i64.store {slot} (i64.extend_i32_u (i32.xor {X} (i32.const 77))))");
        let mut address = slot.clone();
        match self.rng.u8(..5) {
            0 | 1 => write += &format!("(call $read {slot} (i32.const 8))"),
            2 => write += &format!("(call $write {slot} (i32.const 4))"),
            3 => address = format!("(i32.add {slot} (i32.and {X} (i32.const 3)))"),
            _ => {}
        }
        (write, gather(&format!("(i32.load {address})")))
    }

    /// A function that runs `code` while a slot of its frame is live.
    pub(super) fn function_round(&mut self, frame: u32, code: &str) -> String {
        let (write, read) = self.use_frame(frame);
        self.function(frame, &format!("{write}\n{code}\n{read}"))
    }

    /// Exports `function`, and calls it a few times.
    pub(super) fn enter(&mut self, function: &str) {
        let name = format!("run{}", self.items.len());
        self.export(&name, function);
        for _ in 0..5 {
            let call = format!("{name} {} 0", self.rng.i32(..));
            self.calls.push(Call::parse(&call));
        }
    }

    pub(super) fn export(&mut self, name: &str, function: &str) {
        (self.items).push(format!("(export \"{name}\" (func {function}))"));
    }

    /// Makes `function` the one that `$call_back` and `$attempt` call.
    pub(super) fn set_callback(&mut self, function: &str) {
        match self.rng.bool() {
            true => self.export("callback", function),
            false => self.items.push(format!(
                "(table (export \"callbacks\") funcref (elem {function}))"
            )),
        }
    }

    /// `about` becomes the first comment.
    pub(super) fn finish(mut self, about: &str) -> (String, Vec<Call>) {
        self.rng.shuffle(&mut self.calls);
        let header = if self.has_names { "" } else { NAMELESS };
        // Never empty: the oracle would take an empty segment to lie below the stack.
        let vtable: String = (0..=self.table.len())
            .map(|slot| format!("\\{slot:02x}"))
            .collect();
        let text = format!(
            ";; {about}\n{header}\n(module\n{IMPORTS}\n(memory (export \"memory\") 2)\n\
             (data {} \"{}\")\n(table funcref (elem {}))\n{}\n{}\n{}\n)\n",
            int(VTABLE),
            vtable,
            self.table.join(" "),
            self.globals.join("\n"),
            self.items.join("\n"),
            self.functions.join("\n"),
        );
        (text, self.calls)
    }

    /// A condition on one bit of `$x`.
    pub(super) fn condition(&mut self) -> String {
        format!("(i32.and {X} {})", int(1 << self.rng.u32(..6)))
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }
}

pub(super) fn call(callee: &str, x: &str, p: &str) -> String {
    gather(&format!("(call {callee} {x} {p})"))
}

/// Mixes `value` into `$h`.
pub(super) fn gather(value: &str) -> String {
    format!("(local.set $h (i32.add (i32.mul {H} (i32.const 31)) {value}))\n")
}

/// Runs `code` with `$i` at each multiple of `step` below `end`.
pub(super) fn repeat(end: u32, step: u32, code: &str) -> String {
    format!(
        "(local.set $i (i32.const 0))\n(loop $next {code}\n\
         (br_if $next (i32.lt_u (local.tee $i {}) {})))",
        plus("(local.get $i)", step),
        int(end)
    )
}

pub(super) fn plus(value: &str, added: u32) -> String {
    format!("(i32.add {value} {})", int(added))
}

pub(super) fn int(value: u32) -> String {
    format!("(i32.const {value})")
}
