//! The crates and functions that grew between two builds.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use inline_opt_report::crate_of;
use inline_opt_report::json::Function;

use crate::decisions::hashes::without_hashes;

const LISTED: usize = 20;

/// Empty unless both reports list their functions.
pub fn lines(old: &[Function], new: &[Function]) -> Vec<String> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let crates = grown(old, new, |name| crate_of(name).to_owned());
    let functions = grown(old, new, without_hashes);
    [
        section("Crates that grew", &crates),
        section("Functions that grew", &functions),
    ]
    .concat()
}

/// Each key with its bytes in both builds, the greatest growth first.
fn grown(old: &[Function], new: &[Function], key: fn(&str) -> String) -> Vec<(String, [usize; 2])> {
    let mut sizes: BTreeMap<String, [usize; 2]> = BTreeMap::new();
    for (build, functions) in [old, new].into_iter().enumerate() {
        for function in functions {
            let size = &mut sizes.entry(key(&function.name)).or_default()[build];
            *size = size.saturating_add(function.size);
        }
    }
    let mut grown = Vec::from_iter(sizes.into_iter().filter(|(_, [old, new])| new > old));
    grown.sort_by_key(|&(_, [old, new])| Reverse(new - old));
    grown
}

fn section(heading: &str, grown: &[(String, [usize; 2])]) -> Vec<String> {
    if grown.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![String::new(), heading.to_owned()];
    for (name, [old, new]) in grown.iter().take(LISTED) {
        lines.push(format!("  {:>+7}  {name}: {old} -> {new} bytes", new - old));
    }
    lines.extend((grown.len() > LISTED).then(|| format!("  and {} more", grown.len() - LISTED)));
    lines
}
