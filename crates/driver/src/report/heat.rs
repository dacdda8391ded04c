//! The text report's table of where the time goes, beside where the bytes are.

use std::cmp::Reverse;

use indicatif::HumanCount;
use inline_opt_core::FunctionSizes;

/// A function with less than this share of the time is cold.
const COLD_BELOW: f64 = 0.001;
const LISTED: usize = 10;

/// Empty without a profile.
pub fn lines(functions: &[FunctionSizes]) -> Vec<String> {
    let with_code = functions.iter().filter(|it| it.after > 0);
    let (mut cold, mut hot): (Vec<_>, Vec<_>) = with_code
        .filter_map(|it| Some((it.after, it.heat?, &*it.name)))
        .partition(|it| it.1 < COLD_BELOW);
    if cold.is_empty() && hot.is_empty() {
        return Vec::new();
    }
    hot.sort_by(|a, b| b.1.total_cmp(&a.1));
    cold.sort_by_key(|it| Reverse(it.0));
    let line = |(bytes, heat, name): (usize, f64, &str)| {
        let bytes = HumanCount(bytes as u64).to_string();
        format!("{bytes:>11} {:>5.1}%  {name}", 100.0 * heat)
    };
    let mut lines = vec![format!("{:>11} {:>6}", "bytes", "time")];
    for (title, group) in [
        ("hot code, hottest first", hot),
        ("cold code, largest first", cold),
    ] {
        let (bytes, heat) = (group.iter()).fold((0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        lines.push(line((bytes, heat, title)));
        let listed = group.into_iter().take(LISTED);
        lines.extend(listed.map(|(bytes, heat, name)| line((bytes, heat, &format!("  {name}")))));
    }
    lines
}
