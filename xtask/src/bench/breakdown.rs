//! Attributes every byte of a module's function bodies to an instruction and to a function.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use wasmparser::{FunctionBody, KnownCustom, Name, Operator, Parser, Payload, TypeRef};

const DECLARATIONS: &str = "(declarations of locals)";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub bytes: usize,
    /// Instructions, or in [`Breakdown::functions`] the functions of that name.
    pub count: usize,
}

pub type Tallies = BTreeMap<String, Tally>;

#[derive(Default)]
pub struct Breakdown {
    pub kinds: Tallies,
    pub instructions: Tallies,
    pub functions: Tallies,
}

/// A module's bodies and their names.
pub struct Functions<'a> {
    /// With each function's index.
    pub bodies: Vec<(u32, FunctionBody<'a>)>,
    pub names: HashMap<u32, &'a str>,
}

impl Breakdown {
    pub fn of(wasm: &[u8]) -> Result<Self> {
        let functions = Functions::read(wasm)?;
        let mut breakdown = Self::default();
        for (index, body) in &functions.bodies {
            let name = functions.names.get(index).unwrap_or(&"(unnamed)");
            add(&mut breakdown.functions, name, body.range().len());

            let mut reader = body.get_operators_reader()?;
            let declarations = reader.original_position() - body.range().start;
            breakdown.add_instruction(DECLARATIONS, declarations);
            while !reader.eof() {
                let (operator, start) = reader.read_with_offset()?;
                let bytes = reader.original_position() - start;
                breakdown.add_instruction(operator_name(&operator), bytes);
            }
        }
        Ok(breakdown)
    }

    fn add_instruction(&mut self, name: &str, bytes: usize) {
        add(&mut self.instructions, name, bytes);
        add(&mut self.kinds, kind(name), bytes);
    }
}

impl<'a> Functions<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Self> {
        let (mut bodies, mut names) = (Vec::new(), HashMap::new());
        let mut next_index = 0;
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        next_index += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    bodies.push((next_index, body));
                    next_index += 1;
                }
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(subsections) = section.as_known() {
                        names.extend(function_names(subsections)?);
                    }
                }
                _ => {}
            }
        }
        Ok(Self { bodies, names })
    }
}

fn function_names(subsections: wasmparser::NameSectionReader<'_>) -> Result<Vec<(u32, &str)>> {
    for subsection in subsections {
        if let Name::Function(map) = subsection? {
            let names = map.into_iter().map(|n| n.map(|n| (n.index, n.name)));
            return Ok(names.collect::<Result<_, _>>()?);
        }
    }
    Ok(Vec::new())
}

fn add(tallies: &mut Tallies, key: &str, bytes: usize) {
    let tally = tallies.entry(key.to_owned()).or_default();
    tally.bytes += bytes;
    tally.count += 1;
}

/// wasmparser's name, such as `LocalGet`.
fn operator_name(operator: &Operator<'_>) -> &'static str {
    macro_rules! name {
        ($(@$proposal:ident $op:ident $({ $($fields:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
            match operator {
                $(Operator::$op { .. } => stringify!($op),)*
                _ => "(unknown)",
            }
        };
    }
    wasmparser::for_each_operator!(name)
}

fn kind(instruction: &str) -> &'static str {
    const CONTROL: &[&str] = &[
        "Block",
        "Loop",
        "If",
        "Else",
        "End",
        "Br",
        "Return",
        "Unreachable",
        "Try",
        "Catch",
        "Delegate",
        "Throw",
        "Rethrow",
    ];
    let has = |parts: &[&str]| parts.iter().any(|part| instruction.contains(part));
    if instruction == DECLARATIONS || has(&["Local"]) {
        "locals"
    } else if has(&["Global"]) {
        "globals"
    } else if has(&["Const"]) {
        "constants"
    } else if has(&["Load", "Store", "Memory", "Atomic"]) {
        "memory"
    } else if has(&["Call"]) {
        "calls"
    } else if CONTROL.iter().any(|start| instruction.starts_with(start)) {
        "control"
    } else {
        "arithmetic and others"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_counted_once_in_each_view() {
        let text = r#"(module
            (import "host" "log" (func $log (param i32)))
            (func $f (local i32) (call $log (i32.add (local.get 0) (i32.const 1000)))))"#;
        let breakdown = Breakdown::of(&wat::parse_str(text).unwrap()).unwrap();
        let kinds = breakdown.kinds.iter();
        let bytes: Vec<_> = kinds.map(|(kind, tally)| (&**kind, tally.bytes)).collect();
        let expected = [
            ("arithmetic and others", 1),
            ("calls", 2),
            ("constants", 3),
            ("control", 1),
            ("locals", 5),
        ];
        assert_eq!(bytes, expected);
        assert_eq!(breakdown.instructions["LocalGet"].bytes, 2);
        assert_eq!(breakdown.functions["f"].bytes, 12);
    }
}
