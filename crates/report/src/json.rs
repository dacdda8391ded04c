//! Writes and reads the format of `docs/report.schema.json`.

use inline_opt_core::{Conflict, Decision, Reason, Report};
use serde::{Deserialize, Serialize};

use crate::{Sizes, Verdict, is_printable};

const FORMAT: &str = "inline-opt-report";
/// Raised when a field is removed or changes its meaning, but not when one is added.
const VERSION: u64 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format: &'a str,
    version: u64,
    optimizer: &'a str,
    input: &'a str,
    code_before: usize,
    code_after: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Sizes>,
    calls_inlined: usize,
    shadow_stack: ShadowStack,
    warnings: &'a [String],
    hint_conflicts: &'a [Conflict],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    functions: Vec<Function>,
    decisions: Vec<Entry>,
}

/// A function of the output, and the bytes of its body.
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    pub size: usize,
    /// In a component, the number of its core module.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<u32>,
    /// With a profile, its share of the run's time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heat: Option<f64>,
}

#[derive(Serialize)]
struct ShadowStack {
    assumed: bool,
    reason: &'static str,
    text: String,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    decision: Decision,
    verdict: Verdict,
    last_call: bool,
}

/// What every version has.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    /// Of any type: other programs' files have a `version` too.
    version: Option<serde_json::Value>,
}

/// The part of a report that is read back.
#[derive(Deserialize)]
#[non_exhaustive]
pub struct Saved {
    pub code_after: usize,
    /// Empty in a report of an earlier release.
    #[serde(default)]
    pub functions: Vec<Function>,
    pub decisions: Vec<Decision>,
}

pub fn render(input_name: &str, report: &Report, output: Option<Sizes>) -> String {
    let document = Document {
        format: FORMAT,
        version: VERSION,
        optimizer: env!("CARGO_PKG_VERSION"),
        input: input_name,
        code_before: report.code_before,
        code_after: report.code_after,
        output,
        calls_inlined: report.calls_inlined,
        shadow_stack: ShadowStack {
            assumed: report.shadow_stack.is_assumed(),
            reason: report.shadow_stack.key(),
            text: report.shadow_stack.to_string(),
        },
        warnings: &report.warnings,
        hint_conflicts: &report.hint_conflicts,
        functions: (report.functions.iter().filter(|it| it.after > 0))
            .map(|it| Function {
                name: it.name.clone(),
                size: it.after,
                module: it.module,
                heat: it.heat,
            })
            .collect(),
        decisions: report.decisions.iter().map(Entry::new).collect(),
    };
    to_text(&document)
}

/// JSON that is safe to show at a terminal.
pub fn to_text(document: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(document).expect("every key is a string");
    escape_control_codes(&json) + "\n"
}

/// The error says what is wrong, and may quote the file.
pub fn parse(bytes: &[u8]) -> Result<Saved, String> {
    const NOT_A_REPORT: &str = "not a JSON report of inline-opt; `--report FILE.json` writes one";
    let damaged = |error: serde_json::Error| format!("the report is damaged: {error}");
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(NOT_A_REPORT.to_owned());
    }
    let header: Header = serde_json::from_slice(bytes).map_err(damaged)?;
    if header.format.as_deref() != Some(FORMAT) {
        return Err(NOT_A_REPORT.to_owned());
    }
    match header.version.and_then(|version| version.as_u64()) {
        Some(VERSION) => serde_json::from_slice(bytes).map_err(damaged),
        Some(newer) if newer > VERSION => Err(format!(
            "the report has format version {newer}, and this inline-opt reads up to version {VERSION}; update inline-opt"
        )),
        _ => Err("the report is damaged: it has no valid `version`".to_owned()),
    }
}

impl Entry {
    fn new(decision: &Decision) -> Self {
        let mut decision = decision.clone();
        // Huge settings overflow to infinity, which JSON would turn into `null`.
        decision.penalty = decision.penalty.min(f64::MAX);
        decision.benefit = decision.benefit.min(f64::MAX);
        decision.frequency = decision.frequency.min(f64::MAX);
        Self {
            verdict: Verdict::of(decision.reason),
            last_call: decision.reason == Reason::LastCall,
            decision,
        }
    }
}

/// JSON escapes only the codes below a space, but a terminal interprets others too.
fn escape_control_codes(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character == '\n' || is_printable(character) {
            escaped.push(character);
        } else {
            escaped += &format!("\\u{:04x}", u32::from(character));
        }
    }
    escaped
}
