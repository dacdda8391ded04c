//! Turns settings back into text.

use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::keys::{
    COLD_OPT_LEVELS, DEBUG, GOALS, HINT_CONFLICTS, NAMES, PANICS, PRESETS, SHADOW_STACKS,
    UNUSED_IMPORTS,
};
use crate::rule::VERDICTS;
use crate::{ColdOptLevel, PerRound, Rule, Settings};

impl Settings {
    /// An `inline.toml` that gives these settings, by itself or layered over `base`.
    ///
    /// It names the preset, and each key that differs from the preset or from `base`. `pgo` is
    /// written unchanged, so make it relative to the file first.
    pub fn to_toml(&self, base: &Self) -> String {
        let others = [Self::preset(self.preset).values(), base.values()];
        let mut text = format!("preset = {}\n", word(PRESETS, self.preset));
        for (place, (key, value)) in self.values().into_iter().enumerate() {
            let differs = others.iter().any(|other| other[place].1 != value);
            if let Some(value) = value.filter(|_| differs) {
                text += &format!("{key} = {value}\n");
            }
        }
        if !self.rules.is_empty() {
            let rules: String = self.rules.iter().map(rule_line).collect();
            text += &format!("\nrule = [\n{rules}]\n");
        }
        text
    }

    /// Each key but `preset` and `rule`, with its value as TOML.
    fn values(&self) -> Vec<(&'static str, Option<String>)> {
        // Destructured, so that a new key can't be forgotten.
        let Self {
            preset: _,
            goal,
            threshold,
            call_penalty,
            loop_penalty,
            alloc_cost,
            prim_cost,
            branch_cost,
            indirect_cost,
            branch_factor,
            toplevel_threshold,
            lifting_benefit,
            rounds,
            converge,
            max_depth,
            max_unroll,
            bisect,
            skip_passes,
            max_growth,
            max_function_size,
            max_locals,
            host,
            features,
            max_total_locals,
            max_params,
            max_functions,
            max_data_segments,
            zero_filled_memory,
            always,
            never,
            rules: _,
            hint_conflict,
            shadow_stack,
            built_from_rust: _,
            unused_imports,
            names,
            debug,
            panics,
            keep_exports,
            remove_exports,
            max_size,
            max_gzip,
            max_brotli,
            pgo,
            pgo_bytes: _,
            included: _,
            cold_opt_level,
        } = self;
        let always_set = [
            ("goal", word(GOALS, *goal)),
            ("threshold", per_round(threshold)),
            ("call-penalty", per_round(call_penalty)),
            ("loop-penalty", per_round(loop_penalty)),
            ("alloc-cost", per_round(alloc_cost)),
            ("prim-cost", per_round(prim_cost)),
            ("branch-cost", per_round(branch_cost)),
            ("indirect-cost", per_round(indirect_cost)),
            ("branch-factor", per_round(branch_factor)),
            ("toplevel-threshold", per_round(toplevel_threshold)),
            ("lifting-benefit", per_round(lifting_benefit)),
            ("rounds", rounds.to_string()),
            ("converge", converge.to_string()),
            ("max-depth", max_depth.to_string()),
            ("max-unroll", max_unroll.to_string()),
            (
                "max-growth",
                max_growth.map_or_else(|| string("none"), number),
            ),
            ("max-function-size", max_function_size.to_string()),
            ("max-locals", max_locals.to_string()),
            ("zero-filled-memory", zero_filled_memory.to_string()),
            (
                "skip-passes",
                list(skip_passes.iter().map(|name| string(name))),
            ),
            ("always", list(always.iter().map(|glob| string(glob)))),
            ("never", list(never.iter().map(|glob| string(glob)))),
            ("hint-conflict", word(HINT_CONFLICTS, *hint_conflict)),
            ("shadow-stack", word(SHADOW_STACKS, *shadow_stack)),
            ("unused-imports", word(UNUSED_IMPORTS, *unused_imports)),
            ("names", word(NAMES, *names)),
            ("debug", word(DEBUG, *debug)),
            ("panics", word(PANICS, *panics)),
            (
                "keep-exports",
                list(keep_exports.iter().map(|glob| string(glob))),
            ),
            (
                "remove-exports",
                list(remove_exports.iter().map(|glob| string(glob))),
            ),
            ("max-size", byte_limit(*max_size)),
            ("max-gzip", byte_limit(*max_gzip)),
            ("max-brotli", byte_limit(*max_brotli)),
        ];
        let optional = [
            ("host", host.map(|it| string(it.name))),
            (
                "features",
                features.map(|it| list(crate::features::names(it).map(string))),
            ),
            (
                "max-total-locals",
                max_total_locals.map(|it| it.to_string()),
            ),
            ("max-params", max_params.map(|it| it.to_string())),
            ("max-functions", max_functions.map(|it| it.to_string())),
            (
                "max-data-segments",
                max_data_segments.map(|it| it.to_string()),
            ),
            (
                "cold-opt-level",
                cold_opt_level.map(|level| match level {
                    ColdOptLevel::Off => false.to_string(),
                    _ => word(COLD_OPT_LEVELS, level),
                }),
            ),
            ("bisect", bisect.map(|limit| limit.to_string())),
            (
                "pgo",
                Some(
                    pgo.as_ref()
                        .map_or_else(|| false.to_string(), |path| string(&path.to_string_lossy())),
                ),
            ),
        ];
        let always_set = always_set.map(|(key, value)| (key, Some(value)));
        always_set.into_iter().chain(optional).collect()
    }
}

fn rule_line(rule: &Rule) -> String {
    let Rule {
        caller,
        callee,
        in_loop,
        site,
        inline,
        depth,
        tuned,
    } = rule;
    let entries = [
        ("inline", Some(word(VERDICTS, *inline))),
        ("callee", callee.as_deref().map(string)),
        ("caller", caller.as_deref().map(string)),
        ("in-loop", in_loop.map(|it| it.to_string())),
        ("site", site.map(|it| it.to_string())),
        ("depth", (*depth != 1).then(|| depth.to_string())),
        ("tuned", tuned.then(|| true.to_string())),
    ];
    let given: Vec<String> = entries
        .into_iter()
        .filter_map(|(key, value)| Some(format!("{key} = {}", value?)))
        .collect();
    format!("  {{ {} }},\n", given.join(", "))
}

fn word<T: PartialEq>(words: &[(&str, T)], value: T) -> String {
    let found = words.iter().find(|(_, meaning)| *meaning == value);
    string(found.expect("every value has a word").0)
}

fn string(text: &str) -> String {
    TomlStringBuilder::new(text).as_default().to_toml_value()
}

fn number(value: f64) -> String {
    // Past this, a whole number would not fit TOML's integers.
    match value.abs() < 1e15 {
        true => value.to_string(),
        false => format!("{value:e}"),
    }
}

fn byte_limit(limit: Option<u32>) -> String {
    limit.map_or_else(|| string("none"), |bytes| bytes.to_string())
}

fn per_round(values: &PerRound) -> String {
    match values.values() {
        &[only] => number(only),
        several => list(several.iter().copied().map(number)),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
