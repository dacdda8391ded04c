//! What the numeric operators compute, after the specification's chapter on numerics.
//!
//! Nothing here is shared with the optimizer. A float is its bits.

use anyhow::{Context, Result, bail};

use super::terms::{Term, Terms, literal};

/// The traps that are told apart. 0 stands for none.
#[derive(Clone, Copy, Debug)]
pub(super) enum Trap {
    Unreachable = 1,
    DivisionByZero,
    Overflow,
    OutOfBounds,
}

/// An operator's result, and the conditions under which it traps instead.
type Computed = (Term, Vec<(Term, Trap)>);

/// Takes the operands of `operator` from `stack`. It is named as wasmparser does: `I32DivS`.
pub(super) fn compute(
    terms: &mut Terms,
    operator: &str,
    stack: &mut Vec<Term>,
) -> Result<Computed> {
    let (ty, name) = operator.split_at_checked(3).unwrap_or((operator, ""));
    let bits = match ty {
        "I32" | "F32" => 32,
        "I64" | "F64" => 64,
        _ => bail!("{operator} has no translation"),
    };
    let last = stack.pop().context("an operand is missing")?;
    if name.starts_with("Reinterpret") {
        return Ok((last, Vec::new()));
    }
    if let Some(result) = unary(terms, name, bits, last) {
        return Ok((result, Vec::new()));
    }
    let result = stack.pop().and_then(|first| match ty.starts_with('F') {
        true => Some((float_comparison(terms, name, first, last)?, Vec::new())),
        false => Some((
            binary(terms, name, first, last)?,
            traps(terms, name, first, last),
        )),
    });
    result.with_context(|| format!("{operator} has no translation"))
}

fn flag(terms: &mut Terms, condition: String) -> Term {
    terms.vector(32, format!("(ite {condition} (_ bv1 32) (_ bv0 32))"))
}

fn unary(terms: &mut Terms, name: &str, bits: u32, a: Term) -> Option<Term> {
    let mut sign_extend = |kept: u32| {
        let low = terms.extract(a, 0, kept);
        terms.extend(low, bits, true)
    };
    let bit = |index: u32| format!("((_ extract {index} {index}) {a})");
    Some(match name {
        "Extend8S" => sign_extend(8),
        "Extend16S" => sign_extend(16),
        "Extend32S" | "ExtendI32S" => sign_extend(32),
        "ExtendI32U" => terms.extend(a, bits, false),
        "WrapI64" => terms.extract(a, 0, bits),
        "Eqz" => flag(terms, format!("(= {a} {})", literal(bits, 0))),
        "Clz" | "Ctz" => {
            let number = |count: u32| literal(bits, count.into());
            let first_set = (0..bits).rev().fold(number(bits), |rest, count| {
                let index = if name == "Ctz" {
                    count
                } else {
                    bits - 1 - count
                };
                format!("(ite (= {} #b1) {} {rest})", bit(index), number(count))
            });
            terms.vector(bits, first_set)
        }
        "Popcnt" => {
            let ones = (0..bits).map(|index| format!("((_ zero_extend 7) {})", bit(index)));
            let sum = terms.vector(8, format!("(bvadd {})", ones.collect::<String>()));
            terms.extend(sum, bits, false)
        }
        _ => return None,
    })
}

fn binary(terms: &mut Terms, name: &str, a: Term, b: Term) -> Option<Term> {
    let masked =
        |count: String| format!("(bvand {count} {})", literal(a.bits, (a.bits - 1).into()));
    let (count, rest) = (masked(b.to_string()), masked(format!("(bvneg {b})")));
    let plain = |function: &str| format!("({function} {a} {b})");
    let expression = match name {
        "Add" => plain("bvadd"),
        "Sub" => plain("bvsub"),
        "Mul" => plain("bvmul"),
        "DivS" => plain("bvsdiv"),
        "DivU" => plain("bvudiv"),
        "RemS" => plain("bvsrem"),
        "RemU" => plain("bvurem"),
        "And" => plain("bvand"),
        "Or" => plain("bvor"),
        "Xor" => plain("bvxor"),
        "Shl" => format!("(bvshl {a} {count})"),
        "ShrS" => format!("(bvashr {a} {count})"),
        "ShrU" => format!("(bvlshr {a} {count})"),
        "Rotl" => format!("(bvor (bvshl {a} {count}) (bvlshr {a} {rest}))"),
        "Rotr" => format!("(bvor (bvlshr {a} {count}) (bvshl {a} {rest}))"),
        _ => return Some(flag(terms, plain(comparison(name)?))),
    };
    Some(terms.vector(a.bits, expression))
}

fn comparison(name: &str) -> Option<&'static str> {
    Some(match name {
        "Eq" => "=",
        "Ne" => "distinct",
        "LtS" => "bvslt",
        "LtU" => "bvult",
        "GtS" => "bvsgt",
        "GtU" => "bvugt",
        "LeS" => "bvsle",
        "LeU" => "bvule",
        "GeS" => "bvsge",
        "GeU" => "bvuge",
        _ => return None,
    })
}

fn traps(terms: &mut Terms, name: &str, a: Term, b: Term) -> Vec<(Term, Trap)> {
    let mut traps = Vec::new();
    if matches!(name, "DivS" | "DivU" | "RemS" | "RemU") {
        traps.push((terms.equals(b, 0), Trap::DivisionByZero));
    }
    if name == "DivS" {
        let (least, minus_one) = (
            terms.equals(a, 1 << (a.bits - 1)),
            terms.equals(b, u64::MAX),
        );
        traps.push((terms.and(least, minus_one), Trap::Overflow));
    }
    traps
}

/// Floats other than NaNs are ordered as their signs and magnitudes are.
fn float_comparison(terms: &mut Terms, name: &str, a: Term, b: Term) -> Option<Term> {
    let function = comparison(name).or_else(|| comparison(&format!("{name}S")))?;
    let infinity = match a.bits {
        32 => literal(32, f32::INFINITY.to_bits().into()),
        _ => literal(64, f64::INFINITY.to_bits()),
    };
    let [(a_is_nan, a), (b_is_nan, b)] = [a, b].map(|float| {
        let magnitude = terms.extract(float, 0, float.bits - 1);
        let magnitude = terms.extend(magnitude, float.bits, false);
        let signed = format!("(ite (= {float} {magnitude}) {magnitude} (bvneg {magnitude}))");
        (format!("(bvugt {magnitude} {infinity})"), signed)
    });
    let unordered = name == "Ne";
    let holds = format!("(ite (or {a_is_nan} {b_is_nan}) {unordered} ({function} {a} {b}))");
    Some(flag(terms, holds))
}
