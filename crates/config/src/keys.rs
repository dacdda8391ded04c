//! Every key of the format, and what it does to the settings.

use std::sync::Arc;

use crate::entry::Entry;
use crate::{
    ColdOptLevel, DebugInfo, Error, Goal, HintConflict, Names, Panics, Preset, Settings,
    ShadowStack, UnusedImports, include, rule, suggest,
};

/// A checked entry, ready to apply.
pub(crate) type Edit = Arc<dyn Fn(&mut Settings) + Send + Sync>;

type Reader = fn(Entry<'_>) -> Result<Edit, Error>;

#[rustfmt::skip]
const KEYS: &[(&str, Reader)] = &[
    ("preset", |e| set(e.word(PRESETS)?, |s| &mut s.preset)),
    ("goal", |e| set(e.word(GOALS)?, |s| &mut s.goal)),
    ("threshold", |e| set(e.per_round(Entry::number)?, |s| &mut s.threshold)),
    ("toplevel-threshold", |e| set(e.per_round(Entry::number)?, |s| &mut s.toplevel_threshold)),
    ("call-penalty", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.call_penalty)),
    ("loop-penalty", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.loop_penalty)),
    ("alloc-cost", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.alloc_cost)),
    ("prim-cost", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.prim_cost)),
    ("branch-cost", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.branch_cost)),
    ("indirect-cost", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.indirect_cost)),
    ("branch-factor", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.branch_factor)),
    ("lifting-benefit", |e| set(e.per_round(Entry::non_negative)?, |s| &mut s.lifting_benefit)),
    ("rounds", |e| set(e.count(0)?, |s| &mut s.rounds)),
    ("converge", |e| set(e.flag()?, |s| &mut s.converge)),
    ("max-depth", |e| set(e.count(0)?, |s| &mut s.max_depth)),
    ("max-unroll", |e| set(e.count(0)?, |s| &mut s.max_unroll)),
    ("max-growth", |e| set(growth_cap(e)?, |s| &mut s.max_growth)),
    ("max-function-size", |e| set(e.count(0)?, |s| &mut s.max_function_size)),
    ("max-locals", |e| set(e.count(0)?, |s| &mut s.max_locals)),
    ("host", |e| set(Some(host(e)?), |s| &mut s.host)),
    ("features", |e| set(Some(crate::features::read(e)?), |s| &mut s.features)),
    ("max-total-locals", |e| set(Some(e.count(0)?), |s| &mut s.max_total_locals)),
    ("max-params", |e| set(Some(e.count(0)?), |s| &mut s.max_params)),
    ("max-functions", |e| set(Some(e.count(0)?), |s| &mut s.max_functions)),
    ("max-data-segments", |e| set(Some(e.count(0)?), |s| &mut s.max_data_segments)),
    ("zero-filled-memory", |e| set(e.flag()?, |s| &mut s.zero_filled_memory)),
    ("bisect", |e| set(Some(e.count(0)?), |s| &mut s.bisect)),
    ("skip-passes", |e| append(e.names()?, |s| &mut s.skip_passes)),
    ("always", |e| append(e.globs()?, |s| &mut s.always)),
    ("never", |e| append(e.globs()?, |s| &mut s.never)),
    ("rule", |e| append(rule::read_all(e, is_key)?, |s| &mut s.rules)),
    ("hint-conflict", |e| set(e.word(HINT_CONFLICTS)?, |s| &mut s.hint_conflict)),
    ("pgo", |e| set(e.optional_path()?, |s| &mut s.pgo)),
    ("cold-opt-level", |e| set(Some(cold_opt_level(e)?), |s| &mut s.cold_opt_level)),
    ("shadow-stack", |e| set(e.word(SHADOW_STACKS)?, |s| &mut s.shadow_stack)),
    ("unused-imports", |e| set(e.word(UNUSED_IMPORTS)?, |s| &mut s.unused_imports)),
    ("names", |e| set(e.word(NAMES)?, |s| &mut s.names)),
    ("debug", |e| set(e.word(DEBUG)?, |s| &mut s.debug)),
    ("panics", |e| set(e.word(PANICS)?, |s| &mut s.panics)),
    ("keep-exports", |e| append(e.globs()?, |s| &mut s.keep_exports)),
    ("remove-exports", |e| append(e.globs()?, |s| &mut s.remove_exports)),
    ("max-size", |e| set(e.byte_limit()?, |s| &mut s.max_size)),
    ("max-gzip", |e| set(e.byte_limit()?, |s| &mut s.max_gzip)),
    ("max-brotli", |e| set(e.byte_limit()?, |s| &mut s.max_brotli)),
];

/// The key that holds the tables for cargo profiles. Valid only at the top level of the settings.
pub(crate) const PROFILE: &str = "profile";

pub(crate) const PRESETS: &[(&str, Preset)] = &[
    ("size", Preset::Size),
    ("balanced", Preset::Balanced),
    ("speed", Preset::Speed),
];
pub(crate) const GOALS: &[(&str, Goal)] = &[
    ("size", Goal::Size),
    ("gzip", Goal::Gzip),
    ("brotli", Goal::Brotli),
];
pub(crate) const HINT_CONFLICTS: &[(&str, HintConflict)] = &[
    ("keep-first", HintConflict::KeepFirst),
    ("drop", HintConflict::Drop),
    ("separate", HintConflict::Separate),
];
pub(crate) const SHADOW_STACKS: &[(&str, ShadowStack)] = &[
    ("auto", ShadowStack::Auto),
    ("assume", ShadowStack::Assume),
    ("off", ShadowStack::Off),
];
pub(crate) const UNUSED_IMPORTS: &[(&str, UnusedImports)] = &[
    ("keep", UnusedImports::Keep),
    ("remove", UnusedImports::Remove),
];
pub(crate) const COLD_OPT_LEVELS: &[(&str, ColdOptLevel)] =
    &[("z", ColdOptLevel::Z), ("s", ColdOptLevel::S)];
pub(crate) const PANICS: &[(&str, Panics)] = &[("keep", Panics::Keep), ("trap", Panics::Trap)];
pub(crate) const NAMES: &[(&str, Names)] = &[("keep", Names::Keep), ("strip", Names::Strip)];
pub(crate) const DEBUG: &[(&str, DebugInfo)] =
    &[("keep", DebugInfo::Keep), ("strip", DebugInfo::Strip)];

pub(crate) fn read(entry: Entry<'_>) -> Result<Edit, Error> {
    let key = entry.key;
    if let Some((_, reader)) = KEYS.iter().find(|known| known.0 == key) {
        return reader(entry);
    }
    let message = if key.split('.').next() == Some(PROFILE) {
        format!("`{PROFILE}` tables stand only at the top level of the settings in a file")
    } else if rule::KEYS.contains(&key) {
        format!("unknown key `{key}`; it belongs in a `rule` table")
    } else {
        let known: Vec<_> = names().chain([PROFILE, include::KEY]).collect();
        format!("unknown key `{key}`; {}", suggest::nearest_key(key, &known))
    };
    Err(entry.key_error(message))
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|key| key.0)
}

/// A percentage, or `"none"` to lift the cap that an earlier layer set.
fn growth_cap(entry: Entry<'_>) -> Result<Option<f64>, Error> {
    match entry.as_str() {
        Some("none") => Ok(None),
        _ => entry.non_negative().map(Some),
    }
}

fn cold_opt_level(entry: Entry<'_>) -> Result<ColdOptLevel, Error> {
    match (entry.as_str(), entry.flag()) {
        (Some(_), _) => entry.word(COLD_OPT_LEVELS),
        (None, Ok(false)) => Ok(ColdOptLevel::Off),
        (None, _) => Err(entry.wrong_type("\"z\", \"s\" or `false`", "\"z\"")),
    }
}

fn is_key(key: &str) -> bool {
    key == include::KEY || names().any(|name| name == key)
}

fn host(entry: Entry<'_>) -> Result<&'static crate::Host, Error> {
    entry.word(&Vec::from_iter(crate::HOSTS.iter().map(|it| (it.name, it))))
}

fn set<T>(value: T, field: fn(&mut Settings) -> &mut T) -> Result<Edit, Error>
where
    T: Clone + Send + Sync + 'static,
{
    Ok(Arc::new(move |settings| *field(settings) = value.clone()))
}

fn append<T>(items: Vec<T>, field: fn(&mut Settings) -> &mut Vec<T>) -> Result<Edit, Error>
where
    T: Clone + Send + Sync + 'static,
{
    Ok(Arc::new(move |settings| {
        field(settings).extend_from_slice(&items);
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_has_every_key() {
        let schema = include_str!("../../../docs/settings.schema.json");
        for key in super::names().chain(crate::rule::KEYS.iter().copied()) {
            assert!(schema.contains(&format!("\"{key}\": {{")), "{key}");
        }
    }
}
