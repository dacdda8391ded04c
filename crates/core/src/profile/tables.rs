//! Which function each table entry holds after instantiation. The program may change tables later,
//! so this only says what an indirect call probably reached.

use std::collections::BTreeMap;

use wasmparser::{ConstExpr, ElementItems, ElementKind, Operator, Payload};

use super::targets::ELEMENT_MASK;
use crate::{Error, module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Element {
    pub table: u8,
    pub index: u32,
    /// An index among the defined functions.
    pub func: u32,
}

/// The elements that hold a defined function, sorted. `first` is the first such function.
pub fn elements(wasm: &[u8], first: u32) -> Result<Vec<Element>, Error> {
    let mut entries = BTreeMap::new();
    for payload in module::parser().parse_all(wasm) {
        let Payload::ElementSection(section) = payload? else {
            continue;
        };
        for element in section {
            let element = element?;
            if let ElementKind::Active {
                table_index,
                offset_expr,
            } = &element.kind
                && let Ok(table) = u8::try_from(table_index.unwrap_or(0))
                && let Some(start) = offset(offset_expr)
            {
                let places = (start..=ELEMENT_MASK).map(|index| (table, index as u32));
                entries.extend(places.zip(funcs(element.items)?));
            }
        }
        break;
    }
    let element = |((table, index), func): (_, Option<u32>)| {
        let func = func?.checked_sub(first)?;
        Some(Element { table, index, func })
    };
    Ok(entries.into_iter().filter_map(element).collect())
}

/// The function in an element, among sorted `elements`.
pub fn lookup(elements: &[Element], table: u32, index: u32) -> Option<u32> {
    let place = elements.binary_search_by_key(&(table, index), |it| (it.table.into(), it.index));
    Some(elements[place.ok()?].func)
}

fn funcs(items: ElementItems<'_>) -> wasmparser::Result<Vec<Option<u32>>> {
    let func = |expression: ConstExpr<'_>| match sole_operator(&expression)? {
        Operator::RefFunc { function_index } => Some(function_index),
        _ => None,
    };
    match items {
        ElementItems::Functions(list) => list.into_iter().map(|it| it.map(Some)).collect(),
        ElementItems::Expressions(_, list) => list.into_iter().map(|it| it.map(func)).collect(),
    }
}

fn offset(expression: &ConstExpr<'_>) -> Option<u64> {
    match sole_operator(expression)? {
        Operator::I32Const { value } => Some((value as u32).into()),
        Operator::I64Const { value } => Some(value as u64),
        _ => None,
    }
}

fn sole_operator<'a>(expression: &ConstExpr<'a>) -> Option<Operator<'a>> {
    let mut operators = expression.get_operators_reader();
    let first = operators.read().ok()?;
    operators.is_end_then_eof().then_some(first)
}
