//! A script's arguments, result patterns and trap messages, in Wasmtime's terms.

use anyhow::{Context, Result, bail, ensure};
use wasmtime::{AnyRef, ExternRef, Rooted, Store, Trap, Val, ValType};
use wast::core::{NanPattern, V128Pattern, WastArgCore, WastRetCore};
use wast::token::{F32, F64};
use wast::{WastArg, WastRet};

pub(super) fn argument(store: &mut Store<()>, arg: &WastArg<'_>, ty: &ValType) -> Result<Val> {
    let WastArg::Core(arg) = arg else {
        bail!("component values are not supported");
    };
    Ok(match arg {
        WastArgCore::I32(value) => Val::I32(*value),
        WastArgCore::I64(value) => Val::I64(*value),
        WastArgCore::F32(value) => Val::F32(value.bits),
        WastArgCore::F64(value) => Val::F64(value.bits),
        WastArgCore::V128(value) => Val::V128(u128::from_le_bytes(value.to_le_bytes()).into()),
        WastArgCore::RefNull(_) => {
            Val::null_ref(ty.as_ref().context("null for a number")?.heap_type())
        }
        WastArgCore::RefExtern(number) => ExternRef::new(store, *number)?.into(),
        WastArgCore::RefHost(number) => {
            let object = ExternRef::new(&mut *store, *number)?;
            AnyRef::convert_extern(store, object)?.into()
        }
    })
}

pub(super) fn check_results(
    store: &mut Store<()>,
    values: &[Val],
    patterns: &[WastRet<'_>],
) -> Result<()> {
    let mut all_match = values.len() == patterns.len();
    for (value, pattern) in values.iter().zip(patterns) {
        all_match &= matches!(pattern, WastRet::Core(pattern) if is_match(store, value, pattern)?);
    }
    ensure!(all_match, "expected {patterns:?}, got {values:?}");
    Ok(())
}

pub(super) fn check_trap(error: &wasmtime::Error, message: &str) -> Result<()> {
    let is_match = error.downcast_ref::<Trap>().is_some_and(|trap| match trap {
        // The spec says which kind of reference it was, or which element; Wasmtime does not.
        Trap::NullReference => message.starts_with("null"),
        Trap::IndirectCallToNull => message.starts_with("uninitialized element"),
        _ => trap.to_string().contains(message),
    });
    ensure!(is_match, "expected the trap `{message}`, got `{error:#}`");
    Ok(())
}

fn is_match(store: &mut Store<()>, value: &Val, pattern: &WastRetCore<'_>) -> Result<bool> {
    Ok(match (pattern, *value) {
        (WastRetCore::Either(choices), _) => {
            let mut any = false;
            for choice in choices {
                any |= is_match(store, value, choice)?;
            }
            any
        }
        (WastRetCore::I32(expected), Val::I32(value)) => *expected == value,
        (WastRetCore::I64(expected), Val::I64(value)) => *expected == value,
        (WastRetCore::F32(pattern), Val::F32(bits)) => is_f32_match(pattern, bits),
        (WastRetCore::F64(pattern), Val::F64(bits)) => is_f64_match(pattern, bits),
        (WastRetCore::V128(pattern), Val::V128(value)) => is_v128_match(pattern, value.as_u128()),
        (WastRetCore::RefNull(_), _) => value.ref_().is_some_and(|value| value.is_null()),
        (WastRetCore::RefFunc(_), Val::FuncRef(Some(_)))
        | (WastRetCore::RefExtern(None), Val::ExternRef(Some(_)))
        | (WastRetCore::RefAny, Val::AnyRef(Some(_))) => true,
        (WastRetCore::RefExtern(Some(number)), Val::ExternRef(Some(object))) => {
            host_number(store, object)? == Some(*number)
        }
        (WastRetCore::RefHost(number), Val::AnyRef(Some(object))) => {
            let object = ExternRef::convert_any(&mut *store, object)?;
            host_number(store, object)? == Some(*number)
        }
        (WastRetCore::RefEq, Val::AnyRef(Some(object))) => object.is_eqref(&*store)?,
        (WastRetCore::RefArray, Val::AnyRef(Some(object))) => object.is_array(&*store)?,
        (WastRetCore::RefStruct, Val::AnyRef(Some(object))) => object.is_struct(&*store)?,
        (WastRetCore::RefI31, Val::AnyRef(Some(object))) => object.is_i31(&*store)?,
        _ => false,
    })
}

fn host_number(store: &Store<()>, object: Rooted<ExternRef>) -> Result<Option<u32>> {
    Ok(object
        .data(store)?
        .and_then(|data| data.downcast_ref().copied()))
}

fn is_f32_match(pattern: &NanPattern<F32>, bits: u32) -> bool {
    const QUIET_NAN: u32 = 0x7fc0_0000;
    match pattern {
        NanPattern::CanonicalNan => bits << 1 == QUIET_NAN << 1,
        NanPattern::ArithmeticNan => bits & QUIET_NAN == QUIET_NAN,
        NanPattern::Value(expected) => expected.bits == bits,
    }
}

fn is_f64_match(pattern: &NanPattern<F64>, bits: u64) -> bool {
    const QUIET_NAN: u64 = 0x7ff8_0000_0000_0000;
    match pattern {
        NanPattern::CanonicalNan => bits << 1 == QUIET_NAN << 1,
        NanPattern::ArithmeticNan => bits & QUIET_NAN == QUIET_NAN,
        NanPattern::Value(expected) => expected.bits == bits,
    }
}

fn is_v128_match(pattern: &V128Pattern, bits: u128) -> bool {
    fn all_lanes<T>(lanes: &[T], bits: u128, is_match: impl Fn(&T, u128) -> bool) -> bool {
        let width = 128 / lanes.len();
        (lanes.iter().enumerate()).all(|(i, lane)| is_match(lane, bits >> (i * width)))
    }
    match pattern {
        V128Pattern::I8x16(lanes) => all_lanes(lanes, bits, |&lane, bits| lane == bits as i8),
        V128Pattern::I16x8(lanes) => all_lanes(lanes, bits, |&lane, bits| lane == bits as i16),
        V128Pattern::I32x4(lanes) => all_lanes(lanes, bits, |&lane, bits| lane == bits as i32),
        V128Pattern::I64x2(lanes) => all_lanes(lanes, bits, |&lane, bits| lane == bits as i64),
        V128Pattern::F32x4(lanes) => {
            all_lanes(lanes, bits, |lane, bits| is_f32_match(lane, bits as u32))
        }
        V128Pattern::F64x2(lanes) => {
            all_lanes(lanes, bits, |lane, bits| is_f64_match(lane, bits as u64))
        }
    }
}
