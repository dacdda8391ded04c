//! Splits a component into its core modules and the rest, which must not change.

use wasmparser::{Parser, Payload, Validator, WasmFeatures};

pub struct Parts<'a> {
    pub is_component: bool,
    /// In file order, including nested ones. For a core module, just itself.
    pub modules: Vec<&'a [u8]>,
    /// Each section's id and contents. Those that hold a module or a component count as empty,
    /// and `None` ends a component.
    outline: Vec<Option<(u8, &'a [u8])>>,
}

impl<'a> Parts<'a> {
    pub fn of(wasm: &'a [u8]) -> Result<Self, String> {
        let mut parts = Self {
            is_component: Parser::is_component(wasm),
            modules: Vec::new(),
            outline: Vec::new(),
        };
        if parts.is_component {
            parts.split(wasm).map_err(|error| error.to_string())?;
        } else if wasm.starts_with(b"\0asm") {
            parts.modules.push(wasm);
        } else {
            return Err("it does not start with `\\0asm`".to_owned());
        }
        Ok(parts)
    }

    pub fn difference(&self, after: &Self) -> Option<String> {
        let what = if self.is_component != after.is_component {
            "one is a component, and the other a core module"
        } else if self.outline != after.outline {
            "the components differ outside their core modules"
        } else {
            return None;
        };
        Some(what.to_owned())
    }

    fn split(&mut self, component: &'a [u8]) -> wasmparser::Result<()> {
        Validator::new_with_features(WasmFeatures::all()).validate_all(component)?;
        let mut in_module = false;
        for payload in Parser::new(0).parse_all(component) {
            let payload = payload?;
            match (&payload, payload.as_section()) {
                (Payload::End(_), _) if in_module => in_module = false,
                _ if in_module => {}
                (Payload::End(_), _) => self.outline.push(None),
                (Payload::ModuleSection { .. }, Some((id, range))) => {
                    in_module = true;
                    self.modules.push(&component[range]);
                    self.outline.push(Some((id, &[])));
                }
                (Payload::ComponentSection { .. }, Some((id, _))) => {
                    self.outline.push(Some((id, &[])));
                }
                (Payload::CustomSection(_), _) | (_, None) => {}
                (_, Some((id, range))) => self.outline.push(Some((id, &component[range]))),
            }
        }
        Ok(())
    }
}
