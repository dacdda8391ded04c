//! What the `size` preset must reach, and whether it does.

use super::comparison::{Comparison, Figure, by_group, mean_ratio};
use super::page::Page;
use super::scaling::{Scaling, growth};
use crate::table::Table;

/// The most that a group's geometric mean may be, as a share of wasm-opt's.
const MEAN_LIMITS: [(Figure, &str, f64); 5] = [
    (Figure::Code, "Code section", 0.99),
    (Figure::Whole, "Whole module", 1.0),
    (Figure::Gzip, "Gzip", 1.0),
    (Figure::CpuSeconds, "CPU time", 0.2),
    (Figure::PeakMebibytes, "Peak memory", 1.0),
];
/// The same for the code section of any one module.
const MODULE_LIMIT: f64 = 1.02;
/// The most that time and memory may grow on a module ten times as large.
const GROWTH_LIMIT: f64 = 12.0;

pub fn print(page: &mut Page, comparisons: &[Comparison], scaling: Option<&Scaling>) {
    let mut table = Table::new(["Target", "At most", "Measured", "Met"]);
    let mut add = |label: String, limit: f64, measured: f64| {
        let met = if measured <= limit { "yes" } else { "**no**" };
        table.row([&label, &limit.to_string(), &format!("{measured:.4}"), met]);
    };
    for (figure, label, limit) in MEAN_LIMITS {
        for members in by_group(comparisons) {
            let group = members[0].group;
            if let Some(mean) = mean_ratio(members, figure) {
                add(format!("{label}, {}", group.name()), limit, mean);
            }
        }
    }
    let ratios = comparisons.iter().filter_map(|it| it.ratio(Figure::Code));
    if let Some(worst) = ratios.reduce(f64::max) {
        add("Code section, worst module".to_owned(), MODULE_LIMIT, worst);
    }
    if let Some(scaling) = scaling {
        for (label, values) in [
            ("CPU time", scaling.cpu_seconds),
            ("Peak memory", scaling.peak_mebibytes),
        ] {
            let label = format!("{label}, growth on ten times the code");
            add(label, GROWTH_LIMIT, growth(values));
        }
    }
    page.section("Targets", table);
}
