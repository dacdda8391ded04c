//! Checks an output against `max-size`, `max-gzip` and `max-brotli`.

use std::cmp::Reverse;

use indicatif::HumanCount;
use inline_opt_core::Settings;
use inline_opt_report::Breakdown;

use crate::compression::{brotli_size, gzip_size};
use crate::optimize::run_core;
use crate::sections::{self, NAME_SECTION};
use crate::text::printable;
use crate::{Failure, Input, RunFlags, SourceMap};

const LISTED_PARTS: usize = 5;

type Measure = fn(&[u8]) -> usize;

/// The message for the limits that `wasm`, the output called `name`, is past. `None` if it fits.
pub fn excess(
    name: &str,
    wasm: &[u8],
    input: &Input,
    settings: &Settings,
    run: &RunFlags,
) -> Result<Option<String>, Failure> {
    let limits: [(_, _, _, Measure); 3] = [
        ("max-size", "", settings.max_size, <[u8]>::len),
        ("max-gzip", " with gzip", settings.max_gzip, gzip_size),
        (
            "max-brotli",
            " with brotli",
            settings.max_brotli,
            brotli_size,
        ),
    ];
    let count = |bytes: usize| HumanCount(bytes as u64);
    let (mut lines, mut last) = (Vec::new(), None);
    for (key, how, limit, measure) in limits {
        let Some(limit) = limit else { continue };
        let (size, limit) = (measure(wasm), limit as usize);
        if size > limit {
            lines.push(format!(
                "{name} has {} bytes{how}, which is {} over `{key}` ({})",
                count(size),
                count(size - limit),
                count(limit)
            ));
            last = Some((how, measure));
        }
    }
    let Some((how, measure)) = last else {
        return Ok(None);
    };
    // Recover stripped names by optimizing again: listing functions in the first run would slow
    // every build.
    let has_lost_names =
        sections::has(&input.wasm, NAME_SECTION) && !sections::has(wasm, NAME_SECTION);
    let quietly = RunFlags {
        quiet: true,
        ..run.clone()
    };
    let functions = match has_lost_names {
        true => {
            run_core(input, &SourceMap::default(), settings, &quietly, true)?
                .report
                .functions
        }
        false => Vec::new(),
    };
    let breakdown = Breakdown::new(wasm, &functions).map_err(|error| Failure::Module {
        name: name.to_owned(),
        error,
    })?;
    let crates =
        (breakdown.crates.iter()).map(|it| (format!("code: {}", printable(&it.name)), &it.bytes));
    let others = breakdown
        .parts
        .iter()
        .filter(|it| it.name != Breakdown::CODE);
    let parts = crates.chain(others.map(|it| (it.name.clone(), &it.bytes)));
    let mut parts = Vec::from_iter(parts.map(|(name, bytes)| (name, measure(bytes))));
    parts.sort_by_key(|&(_, size)| Reverse(size));
    lines.push(format!("the largest parts{how} are:"));
    for (name, size) in parts.into_iter().take(LISTED_PARTS) {
        lines.push(format!("{:>11}  {name}", count(size).to_string()));
    }
    Ok(Some(lines.join("\n")))
}
