//! A file's parts and crates, each as it is and compressed.

use indicatif::HumanCount;
use inline_opt_core::{Error, FunctionSizes};
use inline_opt_report::{Breakdown, Group, Sizes, crate_of};
use serde::Serialize;

use crate::compression;

const LISTED_FUNCTIONS: usize = 10;

#[derive(Serialize)]
pub struct Table {
    #[serde(flatten)]
    pub whole: Sizes,
    parts: Vec<Row>,
    crates: Vec<Row>,
    functions: Vec<Function>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    sizes: Sizes,
}

#[derive(Serialize)]
struct Function {
    name: String,
    #[serde(rename = "crate")]
    crate_name: String,
    size: usize,
}

impl Table {
    /// `functions` is as for [`Breakdown::new`].
    pub fn new(wasm: &[u8], functions: &[FunctionSizes]) -> Result<Self, Error> {
        let breakdown = Breakdown::new(wasm, functions)?;
        let row = |group: Group| Row {
            name: group.name,
            sizes: compression::sizes(&group.bytes),
        };
        let function = |(name, size): (String, usize)| Function {
            crate_name: crate_of(&name).to_owned(),
            name,
            size,
        };
        Ok(Self {
            whole: compression::sizes(wasm),
            parts: breakdown.parts.into_iter().map(row).collect(),
            crates: breakdown.crates.into_iter().map(row).collect(),
            functions: breakdown.functions.into_iter().map(function).collect(),
        })
    }

    pub(crate) fn without_functions(self) -> Self {
        let functions = Vec::new();
        Self { functions, ..self }
    }

    pub fn lines(&self) -> Vec<String> {
        let count = |bytes: usize| HumanCount(bytes as u64).to_string();
        let share = |bytes: usize| 100.0 * bytes as f64 / self.whole.size as f64;
        let line = |name: &str, sizes: Sizes| {
            let [size, gzip, brotli] = [sizes.size, sizes.gzip, sizes.brotli].map(count);
            format!(
                "{size:>11} {:>5.1}% {gzip:>10} {brotli:>10}  {name}",
                share(sizes.size)
            )
        };
        let mut lines = vec![
            format!(
                "{:>11} {:>6} {:>10} {:>10}",
                "bytes", "share", "gzip", "brotli"
            ),
            line("whole file", self.whole),
        ];
        for part in &self.parts {
            lines.push(line(&format!("  {}", part.name), part.sizes));
            if part.name == Breakdown::CODE {
                lines.extend(
                    self.crates
                        .iter()
                        .map(|it| line(&format!("    {}", it.name), it.sizes)),
                );
            }
        }
        if !self.functions.is_empty() {
            lines.extend([String::new(), "Largest functions".to_owned()]);
        }
        for Function { name, size, .. } in self.functions.iter().take(LISTED_FUNCTIONS) {
            lines.push(format!(
                "{:>11} {:>5.1}%  {name}",
                count(*size),
                share(*size)
            ));
        }
        lines
    }
}
