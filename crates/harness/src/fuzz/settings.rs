//! Random settings for a case.

use fastrand::Rng;

use super::Generator;
use crate::Configuration;
use crate::configuration::PRESETS;

const RUSTC: &str = r#"(@producers (language "Rust" "") (processed-by "rustc" "1.95.0"))"#;
/// None of these is evidence that the assumptions about the shadow stack hold.
const OTHER_PRODUCERS: [&str; 5] = [
    "",
    "",
    r#"(@producers (language "C11" "") (processed-by "clang" "22.1.0"))"#,
    r#"(@producers (language "Go" "") (processed-by "TinyGo" "0.39.0"))"#,
    r#"(@producers (language "Rust" "") (language "C11" "")
      (processed-by "rustc" "1.95.0") (processed-by "clang" "22.1.0"))"#,
];
const COSTS: &[&str] = &["0", "1", "60", "[0, 200]", "[40, 0, 5]"];
const KEYS: [(&str, &[&str]); 20] = [
    ("threshold", &["-10", "20", "100", "1000", "[-5, 300]"]),
    ("toplevel-threshold", &["-10", "50", "1000"]),
    ("call-penalty", &["0", "5", "200", "[0, 100]"]),
    ("loop-penalty", &["0", "200"]),
    ("alloc-cost", COSTS),
    ("prim-cost", COSTS),
    ("branch-cost", COSTS),
    ("indirect-cost", COSTS),
    ("lifting-benefit", COSTS),
    ("branch-factor", &["0", "1", "[9, 0.5]"]),
    ("rounds", &["1", "2", "5"]),
    ("converge", &["true"]),
    ("bisect", &["0", "3", "20"]),
    ("max-depth", &["1", "2", "4"]),
    ("max-unroll", &["1", "2", "3"]),
    ("max-growth", &["0", "10", "200"]),
    ("max-function-size", &["30", "200", "1500"]),
    ("max-locals", &["2", "8", "20", "1000"]),
    ("never", &["[\"*\"]", "[\"#*1\", \"#*4\", \"#*7\"]"]),
    ("names", &["\"strip\""]),
];
const FUNCTIONS: &[&str] = &["\"*\"", "\"f*\"", "\"#*[02468]\"", "\"#*[369]\""];
const RULE_KEYS: [(&str, &[&str]); 4] = [
    ("caller", FUNCTIONS),
    ("callee", FUNCTIONS),
    ("in-loop", &["true", "false"]),
    ("site", &["0", "1", "2"]),
];

/// A value of `shadow-stack`, and a `producers` section for the module.
pub(super) fn random_trust(rng: &mut Rng, keeps_assumptions: bool) -> (&'static str, &'static str) {
    let other = pick(rng, &OTHER_PRODUCERS);
    match rng.u8(..10) {
        0 => ("off", other),
        1 => ("auto", other),
        _ if !keeps_assumptions => ("auto", other),
        2 | 3 => ("auto", RUSTC),
        _ => ("assume", other),
    }
}

/// The hint oracle needs `speed`, `separate` and no profile: else a hint may rightly be false.
pub(super) fn random(
    rng: &mut Rng,
    generator: Generator,
    for_hints: bool,
    shadow_stack: &str,
) -> Configuration {
    let mut line = pick(rng, if for_hints { &["speed"] } else { &PRESETS }).to_owned();
    if rng.bool() {
        line += " forced";
    }
    match rng.u8(..4) {
        _ if for_hints => line += "; hint-conflict = \"separate\"",
        0 => line += " profiled",
        1 => line += &format!(" misprofiled={}", rng.u16(..)),
        _ => {}
    }
    line += &format!("; shadow-stack = \"{shadow_stack}\"");
    if rng.u8(..3) == 0 {
        for (key, values) in KEYS {
            if rng.u8(..5) == 0 {
                line += &format!("; {key} = {}", pick(rng, values));
            }
        }
        // Not for programs: `host.poke` writes to an imported memory, used or not.
        if generator == Generator::Smith && rng.u8(..3) == 0 {
            line += "; unused-imports = \"remove\"";
        }
    }
    if rng.u8(..5) == 0 {
        let rules: Vec<_> = (0..rng.u8(1..=3)).map(|_| random_rule(rng)).collect();
        line += &format!("; rule = [{}]", rules.join(", "));
    }
    if rng.u8(..3) == 0 {
        line += &format!("; goal = \"{}\"", pick(rng, &["gzip", "brotli"]));
    }
    Configuration::parse(&line).expect("the fuzzer's settings are valid")
}

fn random_rule(rng: &mut Rng) -> String {
    let mut fields = Vec::new();
    let certain = rng.usize(..2);
    for (index, (key, values)) in RULE_KEYS.into_iter().enumerate() {
        if index == certain || rng.u8(..3) == 0 {
            fields.push(format!("{key} = {}", pick(rng, values)));
        }
    }
    fields.push(match pick(rng, &["always", "always", "never", "auto"]) {
        "always" => format!("inline = \"always\", depth = {}", rng.u8(1..=4)),
        other => format!("inline = \"{other}\""),
    });
    format!("{{ {} }}", fields.join(", "))
}

fn pick<'a>(rng: &mut Rng, values: &[&'a str]) -> &'a str {
    values[rng.usize(..values.len())]
}
