//! The phrases that reports, `explain` and `compare` share.

use inline_opt_core::Decision;

/// A reason or a pass, as the JSON report spells it.
pub fn key(variant: impl serde::Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(key)) => key,
        _ => unreachable!("a variant without fields is a string"),
    }
}

/// At most two decimals, unless that would hide the number altogether.
pub fn amount(number: f64) -> String {
    if number == 0.0 {
        return "0".to_owned();
    }
    if !(0.005..1e12).contains(&number.abs()) {
        return format!("{number:.1e}");
    }
    let rounded = format!("{number:.2}");
    let shortened = rounded.trim_end_matches('0').trim_end_matches('.');
    shortened.to_owned()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn threshold_key(decision: &Decision) -> &'static str {
    if decision.toplevel {
        "toplevel-threshold"
    } else {
        "threshold"
    }
}

/// The terms of the net cost.
pub fn sum(decision: &Decision) -> String {
    format!(
        "growth {} + penalties {} - benefit {}",
        amount(decision.growth),
        amount(decision.penalty),
        amount(decision.benefit),
    )
}

pub fn removed(decision: &Decision) -> [(&'static str, u32); 5] {
    let removed = decision.removed;
    [
        ("calls", removed.calls),
        ("allocs", removed.allocs),
        ("prims", removed.prims),
        ("branches", removed.branches),
        ("indirect", removed.indirect),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_short_and_never_round_to_nothing() {
        let shown = [100.0, -2.5, 22.727, -0.0, 0.0001, 1e300].map(amount);
        assert_eq!(shown, ["100", "-2.5", "22.73", "0", "1.0e-4", "1.0e300"]);
    }
}
