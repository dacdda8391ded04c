//! SMT-LIB terms over bit vectors, each defined once by name.

use std::collections::HashMap;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Term {
    id: usize,
    /// 0 for a Boolean.
    pub(super) bits: u32,
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.id)
    }
}

#[derive(Default)]
pub(super) struct Terms {
    pub(super) definitions: String,
    /// The addresses at which the initial memory is read.
    pub(super) reads: Vec<Term>,
    known: HashMap<String, Term>,
}

pub(super) fn literal(bits: u32, value: u64) -> String {
    format!("(_ bv{} {bits})", value & (u64::MAX >> (64 - bits)))
}

impl Terms {
    pub(super) fn vector(&mut self, bits: u32, expression: impl Into<String>) -> Term {
        let id = self.known.len();
        *(self.known.entry(expression.into())).or_insert_with_key(|expression| {
            let sort = match bits {
                0 => "Bool".to_owned(),
                _ => format!("(_ BitVec {bits})"),
            };
            self.definitions += &format!("(define-fun t{id} () {sort} {expression})\n");
            Term { id, bits }
        })
    }

    pub(super) fn boolean(&mut self, expression: impl Into<String>) -> Term {
        self.vector(0, expression)
    }

    pub(super) fn constant(&mut self, bits: u32, value: u64) -> Term {
        self.vector(bits, literal(bits, value))
    }

    pub(super) fn initial_byte(&mut self, address: Term) -> Term {
        self.reads.push(address);
        self.vector(8, format!("(memory {address})"))
    }

    pub(super) fn equals(&mut self, term: Term, value: u64) -> Term {
        self.boolean(format!("(= {term} {})", literal(term.bits, value)))
    }

    pub(super) fn not(&mut self, term: Term) -> Term {
        self.boolean(format!("(not {term})"))
    }

    pub(super) fn and(&mut self, a: Term, b: Term) -> Term {
        self.boolean(format!("(and {a} {b})"))
    }

    pub(super) fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match then == otherwise {
            true => then,
            false => self.vector(then.bits, format!("(ite {condition} {then} {otherwise})")),
        }
    }

    pub(super) fn extract(&mut self, term: Term, low: u32, bits: u32) -> Term {
        let high = low + bits - 1;
        self.vector(bits, format!("((_ extract {high} {low}) {term})"))
    }

    pub(super) fn extend(&mut self, term: Term, bits: u32, signed: bool) -> Term {
        let (kind, added) = (if signed { "sign" } else { "zero" }, bits - term.bits);
        self.vector(bits, format!("((_ {kind}_extend {added}) {term})"))
    }
}
