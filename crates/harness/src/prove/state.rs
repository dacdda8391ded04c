//! What a symbolic run changes beside its locals: the first trap, memory and the stack pointer.
//!
//! Every change is under the condition that its path is taken, so paths need no merging here.

use super::operators::Trap;
use super::terms::{Term, Terms, literal};

/// Memory is one page, which never grows.
pub(super) const MEMORY_BYTES: u64 = 1 << ADDRESS_BITS;
pub(super) const ADDRESS_BITS: u32 = 16;

pub(super) struct State<'a> {
    pub(super) terms: &'a mut Terms,
    /// The number of the first [`Trap`], or 0.
    pub(super) trap: Term,
    pub(super) stack_pointer: Term,
    /// The condition, address and byte of each write, in order.
    writes: Vec<(Term, Term, Term)>,
}

impl<'a> State<'a> {
    pub(super) fn new(terms: &'a mut Terms) -> Self {
        Self {
            trap: terms.constant(8, 0),
            stack_pointer: terms.vector(32, "stack_pointer"),
            terms,
            writes: Vec::new(),
        }
    }

    /// Whether `guard` holds and nothing has trapped yet.
    fn runs(&mut self, guard: Term) -> Term {
        let is_alive = self.terms.equals(self.trap, 0);
        self.terms.and(guard, is_alive)
    }

    pub(super) fn trap_if(&mut self, guard: Term, condition: Term, trap: Trap) {
        let runs = self.runs(guard);
        let traps = self.terms.and(runs, condition);
        let number = self.terms.constant(8, trap as u64);
        self.trap = self.terms.choose(traps, number, self.trap);
    }

    /// Checks an access's bounds, and gives the address of each of its bytes, lowest first.
    pub(super) fn access(&mut self, guard: Term, base: Term, offset: u64, bits: u32) -> Vec<Term> {
        let bytes = u64::from(bits / 8);
        let is_outside = match MEMORY_BYTES.checked_sub(offset.saturating_add(bytes)) {
            Some(last) => format!("(bvugt {base} {})", literal(base.bits, last)),
            None => "true".to_owned(),
        };
        let is_outside = self.terms.boolean(is_outside);
        self.trap_if(guard, is_outside, Trap::OutOfBounds);
        let base = self.terms.extract(base, 0, ADDRESS_BITS);
        let address = |index: u64| {
            let offset = literal(ADDRESS_BITS, offset.wrapping_add(index));
            (self.terms).vector(ADDRESS_BITS, format!("(bvadd {base} {offset})"))
        };
        (0..bytes).map(address).collect()
    }

    /// Reads a little-endian number.
    pub(super) fn read(&mut self, addresses: &[Term]) -> Term {
        let bytes: Vec<Term> = addresses.iter().map(|&it| self.read_byte(it)).collect();
        let number = bytes.into_iter().reduce(|low, high| {
            (self.terms).vector(low.bits + 8, format!("(concat {high} {low})"))
        });
        number.expect("an access has bytes")
    }

    fn read_byte(&mut self, address: Term) -> Term {
        let mut byte = self.terms.initial_byte(address);
        for &(runs, target, written) in &self.writes {
            let hits = (self.terms).boolean(format!("(and {runs} (= {target} {address}))"));
            byte = self.terms.choose(hits, written, byte);
        }
        byte
    }

    pub(super) fn write(&mut self, guard: Term, addresses: &[Term], value: Term) {
        let runs = self.runs(guard);
        for (index, &address) in (0..).zip(addresses) {
            let byte = self.terms.extract(value, index * 8, 8);
            self.writes.push((runs, address, byte));
        }
    }
}
