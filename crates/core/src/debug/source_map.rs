//! Version 3 source maps. A wasm module's map has one line, whose columns are byte offsets in the
//! file.

use serde_json::{Map, Value};

use super::bodies::Bodies;
use super::function::Written;
use crate::ir::trace::{Activation, Common, Position, Precision};

pub struct SourceMap {
    /// All but the mappings.
    fields: Map<String, Value>,
    /// Each mapping with the offset at which it starts, sorted.
    segments: Vec<(u32, Option<Mapping>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mapping {
    /// Lines and columns count from 1 here, but from 0 in the file.
    pub position: Position,
    name: Option<u32>,
}

impl SourceMap {
    /// An error says what is wrong with it.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let mut fields: Map<String, Value> = serde_json::from_slice(json)
            .map_err(|error| format!("it is not valid JSON: {error}"))?;
        if fields.get("version") != Some(&3.into()) {
            return Err("its `version` is not 3".to_owned());
        }
        let Some(Value::String(mappings)) = fields.remove("mappings") else {
            return Err("it has no `mappings`".to_owned());
        };
        let count = |key: &str| {
            fields
                .get(key)
                .and_then(Value::as_array)
                .map_or(0, Vec::len)
        };
        let segments = decode(&mappings, count("sources"), count("names"))
            .ok_or("its `mappings` are not those of a module")?;
        // These identify the module before optimizing.
        fields.retain(|key, _| !["file", "debugId", "debug_id"].contains(&key.as_str()));
        Ok(Self { fields, segments })
    }

    /// The mapping at `loc`. A segment never extends past the end of its function.
    pub fn at(&self, loc: u32, bodies: &Bodies) -> Option<Mapping> {
        let before = &self.segments[..self.segments.partition_point(|it| it.0 <= loc)];
        let &(start, mapping) = before.last()?;
        let (_, body) = bodies.at(loc)?;
        let is_foreign = bodies.at(start).is_some_and(|(_, own)| own != body);
        mapping.filter(|_| !is_foreign)
    }

    /// The map of the output, whose code section has its contents at `code_start`.
    pub fn rewrite(&self, functions: &[Written<'_>], code_start: u32) -> String {
        let mut encoder = Encoder::default();
        for function in functions {
            let start = function.input.start_of(function.source());
            let opening = start.and_then(|start| self.at(start, function.input));
            encoder.add(code_start + function.range.start, opening);
            for run in function.runs() {
                let stack = run.place.map(|place| function.trace.stack(place));
                // Source maps can't express inlining, so code with no line of its own gets that of
                // its call site.
                let mut activations = stack.iter().flat_map(|it| it.activations.iter().rev());
                let mapping = activations.find_map(|it| self.certain(it, function.input));
                encoder.add(code_start + function.addresses(&run.steps).start, mapping);
            }
        }
        let mut fields = self.fields.clone();
        fields.insert(
            "mappings".to_owned(),
            String::from_utf8_lossy(&encoder.text).into(),
        );
        Value::Object(fields).to_string()
    }

    fn certain(&self, &Activation { at, .. }: &Activation, bodies: &Bodies) -> Option<Mapping> {
        let mapping = self.at(at.loc, bodies)?;
        match at.precision {
            _ if at.frames != Common::ALL_FRAMES => None,
            Precision::Function => None,
            Precision::Line => Some(Mapping {
                position: Position {
                    column: 1,
                    ..mapping.position
                },
                name: None,
            }),
            Precision::Column => Some(mapping),
        }
    }
}

fn decode(text: &str, sources: usize, names: usize) -> Option<Vec<(u32, Option<Mapping>)>> {
    let mut totals = [0u32; 5];
    let mut segments = Vec::new();
    let parts = text.trim_end_matches(';').split(',');
    for segment in parts.filter(|segment| !segment.is_empty()) {
        let (mut digits, mut count) = (segment.bytes(), 0);
        while digits.len() > 0 {
            let total = totals.get_mut(count)?;
            // Seven digits hold any 32-bit number with its sign.
            let change = vlq::decode(&mut digits.by_ref().take(7)).ok()?;
            *total = u32::try_from(i64::from(*total) + change).ok()?;
            count += 1;
        }
        let [offset, file, line, column, name] = totals;
        let mapping = match count {
            1 => None,
            4 | 5 if (file as usize) < sources && (count == 4 || (name as usize) < names) => {
                Some(Mapping {
                    position: Position {
                        file,
                        line: line.checked_add(1)?,
                        column: column.checked_add(1)?,
                    },
                    name: (count == 5).then_some(name),
                })
            }
            _ => return None,
        };
        segments.push((offset, mapping));
    }
    segments.sort_by_key(|&(offset, _)| offset);
    Some(segments)
}

#[derive(Default)]
struct Encoder {
    text: Vec<u8>,
    totals: [u32; 5],
    last: Option<Mapping>,
}

impl Encoder {
    fn add(&mut self, offset: u32, mapping: Option<Mapping>) {
        if std::mem::replace(&mut self.last, mapping) == mapping {
            return;
        }
        if !self.text.is_empty() {
            self.text.push(b',');
        }
        let source = mapping.into_iter().flat_map(|Mapping { position, name }| {
            let numbers = [position.file, position.line - 1, position.column - 1];
            numbers.into_iter().chain(name)
        });
        for (total, number) in self
            .totals
            .iter_mut()
            .zip([offset].into_iter().chain(source))
        {
            let change = i64::from(number) - i64::from(std::mem::replace(total, number));
            vlq::encode(change, &mut self.text).expect("a vector takes any write");
        }
    }
}
