//! Wasmtime's values, from and to the text that runs are compared by.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use wasmtime::{AnyRef, ExnRef, Extern, ExternRef, Func, HeapType, I31, Rooted, Tag, Val, ValType};

use super::{Cx, Watcher};

/// Levels of a GC object that are shown; objects may form cycles.
const MAX_DEPTH: u32 = 2;
const MAX_FIELDS: usize = 8;

/// A host can tell functions apart, so each gets a name: its import's or export's, or a number.
#[derive(Default)]
pub struct Identities {
    by_address: HashMap<usize, String>,
    unnamed: Vec<(String, Func)>,
}

impl Identities {
    pub fn unnamed_functions(&self) -> Vec<(String, Func)> {
        self.unnamed.clone()
    }
}

/// Gives `func` this name unless it has one, and returns the one that it has.
pub fn name_function(cx: &mut Cx<'_, impl Watcher>, func: Func, name: &str) -> String {
    let address = func.to_raw(&mut *cx).addr();
    let names = &mut cx.data_mut().identities.by_address;
    let name = names
        .entry(address)
        .or_insert_with(|| format!("func:{name}"));
    name.clone()
}

/// Whether [`parse`] makes a value of this type from a number.
pub fn can_make(ty: &ValType) -> bool {
    ty.as_ref().is_none_or(|ty| {
        ty.is_nullable()
            || matches!(
                ty.heap_type(),
                HeapType::Extern | HeapType::Any | HeapType::Eq | HeapType::I31
            )
    })
}

/// Parses a value. For a reference type, a number becomes a host object or an `i31` if the type
/// allows, and otherwise null.
pub fn parse(cx: &mut Cx<'_, impl Watcher>, ty: &ValType, text: &str) -> Result<Val> {
    Ok(match ty {
        ValType::I32 => Val::I32(parse_integer(text)? as i32),
        ValType::I64 => Val::I64(parse_integer(text)? as i64),
        ValType::V128 => Val::V128(parse_integer(text)?.into()),
        ValType::F32 => Val::F32(match text.strip_prefix("bits:") {
            Some(bits) => parse_integer(bits)? as u32,
            None => text.parse::<f32>()?.to_bits(),
        }),
        ValType::F64 => Val::F64(match text.strip_prefix("bits:") {
            Some(bits) => parse_integer(bits)? as u64,
            None => text.parse::<f64>()?.to_bits(),
        }),
        ValType::Ref(reference) => match reference.heap_type() {
            HeapType::Extern if text != "null" => {
                ExternRef::new(&mut *cx, parse_integer(text)? as u32)?.into()
            }
            HeapType::Any | HeapType::Eq | HeapType::I31 if text != "null" => {
                let value = I31::wrapping_u32(parse_integer(text)? as u32);
                AnyRef::from_i31(&mut *cx, value).into()
            }
            heap_type if reference.is_nullable() => Val::null_ref(heap_type),
            _ => bail!("the host can't make a `{ty}`"),
        },
    })
}

fn parse_integer(text: &str) -> Result<u128> {
    match text.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => text.parse::<i128>().map(i128::cast_unsigned),
    }
    .with_context(|| format!("`{text}` is not an integer"))
}

pub fn show(cx: &mut Cx<'_, impl Watcher>, value: &Val) -> Result<String> {
    show_to_depth(cx, value, MAX_DEPTH)
}

pub fn show_all(cx: &mut Cx<'_, impl Watcher>, values: &[Val]) -> Result<String> {
    show_list(cx, values, MAX_DEPTH)
}

pub fn show_exception(cx: &mut Cx<'_, impl Watcher>, exception: Rooted<ExnRef>) -> Result<String> {
    show_exception_to_depth(cx, exception, MAX_DEPTH)
}

fn show_list(cx: &mut Cx<'_, impl Watcher>, values: &[Val], depth: u32) -> Result<String> {
    let texts = values.iter().map(|value| show_to_depth(cx, value, depth));
    Ok(texts.collect::<Result<Vec<_>>>()?.join(" "))
}

/// Arithmetic may produce any quiet NaN, so those are all shown as `nan`. Signalling NaNs keep
/// their bits.
fn show_to_depth(cx: &mut Cx<'_, impl Watcher>, value: &Val, depth: u32) -> Result<String> {
    const F32_QUIET_NAN: u32 = 0x7fc0_0000;
    const F64_QUIET_NAN: u64 = 0x7ff8_0000_0000_0000;
    Ok(match *value {
        Val::I32(value) => value.to_string(),
        Val::I64(value) => value.to_string(),
        Val::F32(bits) if bits & F32_QUIET_NAN == F32_QUIET_NAN => "nan".to_owned(),
        Val::F64(bits) if bits & F64_QUIET_NAN == F64_QUIET_NAN => "nan".to_owned(),
        Val::F32(bits) if f32::from_bits(bits).is_nan() => format!("bits:{bits:#x}"),
        Val::F64(bits) if f64::from_bits(bits).is_nan() => format!("bits:{bits:#x}"),
        Val::F32(bits) => f32::from_bits(bits).to_string(),
        Val::F64(bits) => f64::from_bits(bits).to_string(),
        Val::V128(value) => format!("{:#034x}", value.as_u128()),
        Val::FuncRef(Some(func)) => show_function(cx, func),
        Val::AnyRef(Some(_)) | Val::ExternRef(Some(_)) | Val::ExnRef(Some(_)) if depth == 0 => {
            "object".to_owned()
        }
        Val::AnyRef(Some(object)) => show_object(cx, object, depth - 1)?,
        Val::ExternRef(Some(object)) => {
            let object = AnyRef::convert_extern(&mut *cx, object)?;
            show_object(cx, object, depth - 1)?
        }
        Val::ExnRef(Some(exception)) => {
            format!(
                "exn({})",
                show_exception_to_depth(cx, exception, depth - 1)?
            )
        }
        _ => "null".to_owned(),
    })
}

fn show_function(cx: &mut Cx<'_, impl Watcher>, func: Func) -> String {
    let address = func.to_raw(&mut *cx).addr();
    let identities = &mut cx.data_mut().identities;
    let name = identities.by_address.entry(address).or_insert_with(|| {
        let name = format!("func#{}", identities.unnamed.len());
        identities.unnamed.push((name.clone(), func));
        name
    });
    name.clone()
}

fn show_object(
    cx: &mut Cx<'_, impl Watcher>,
    object: Rooted<AnyRef>,
    depth: u32,
) -> Result<String> {
    if let Some(value) = object.as_i31(&*cx)? {
        return Ok(format!("i31({})", value.get_i32()));
    }
    if let Some(object) = object.as_struct(&*cx)? {
        let fields: Vec<_> = object.fields(&mut *cx)?.take(MAX_FIELDS).collect();
        return Ok(format!("struct({})", show_list(cx, &fields, depth)?));
    }
    if let Some(array) = object.as_array(&*cx)? {
        let length = array.len(&*cx)?;
        let elements: Vec<_> = array.elems(&mut *cx)?.take(MAX_FIELDS).collect();
        return Ok(format!(
            "array{length}({})",
            show_list(cx, &elements, depth)?
        ));
    }
    let object = ExternRef::convert_any(&mut *cx, object)?;
    let number = object
        .data(&*cx)?
        .and_then(|data| data.downcast_ref::<u32>());
    Ok(format!(
        "host({})",
        number.context("a foreign host object")?
    ))
}

fn show_exception_to_depth(
    cx: &mut Cx<'_, impl Watcher>,
    exception: Rooted<ExnRef>,
    depth: u32,
) -> Result<String> {
    let tag = exception.tag(&mut *cx)?;
    let name = (cx.data().items.iter())
        .find(|(_, item)| matches!(item, Extern::Tag(known) if Tag::eq(known, &tag, &*cx)))
        .map_or("private".to_owned(), |(name, _)| name.clone());
    let payload: Vec<_> = exception.fields(&mut *cx)?.collect();
    Ok(format!("{name} {}", show_list(cx, &payload, depth)?))
}
