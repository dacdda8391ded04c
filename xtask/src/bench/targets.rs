//! What the `size` preset must reach, and whether it does.

use super::comparison::{Comparison, Figure, by_group, mean_ratio};
use super::page::Page;
use super::scaling::{Scaling, growth};
use super::subject::Group;
use crate::table::Table;

/// The most that a group's geometric mean may be, as a share of wasm-opt's.
const MEAN_LIMITS: [(Figure, &str, f64); 5] = [
    (Figure::Code, "Code section", 0.99),
    (Figure::Whole, "Whole module", 1.0),
    (Figure::Gzip, "Gzip", 1.0),
    (Figure::CpuSeconds, "CPU time", 0.1),
    (Figure::PeakMebibytes, "Peak memory", 1.0),
];
/// The same for the code section of any one module.
const MODULE_LIMIT: f64 = 1.02;
/// The most that time and memory may grow on a module ten times as large.
const GROWTH_LIMIT: f64 = 12.0;

/// What must hold under one `goal`.
struct Targets {
    means: Vec<(Figure, &'static str, f64)>,
    worst: (Figure, &'static str, f64),
}

impl Targets {
    fn of(goal: &str, group: Group) -> Self {
        let (figure, label, mean) = match (goal, group) {
            ("gzip", _) => (Figure::Gzip, "Gzip", 0.945),
            ("brotli", Group::Corpus) => (Figure::Brotli, "Brotli", 0.97),
            ("brotli", _) => (Figure::Brotli, "Brotli", 0.95),
            _ => {
                return Self {
                    means: MEAN_LIMITS.into(),
                    worst: (Figure::Code, "Code section", MODULE_LIMIT),
                };
            }
        };
        Self {
            means: vec![(figure, label, mean), (Figure::CpuSeconds, "CPU time", 1.0)],
            worst: (figure, label, 1.0),
        }
    }
}

pub fn print(page: &mut Page, goal: &str, comparisons: &[Comparison], scaling: Option<&Scaling>) {
    let mut table = Table::new(["Target", "At most", "Measured", "Met"]);
    let mut add = |label: String, limit: f64, measured: f64| {
        let met = if measured <= limit { "yes" } else { "**no**" };
        table.row([&label, &limit.to_string(), &format!("{measured:.4}"), met]);
    };
    for members in by_group(comparisons) {
        let group = members[0].group;
        let Targets { means, worst } = Targets::of(goal, group);
        for (figure, label, limit) in means {
            if let Some(mean) = mean_ratio(members, figure) {
                add(format!("{label}, {}", group.name()), limit, mean);
            }
        }
        let (figure, label, limit) = worst;
        if let Some(worst) = members
            .iter()
            .filter_map(|it| it.ratio(figure))
            .reduce(f64::max)
        {
            add(
                format!("{label}, {}, worst module", group.name()),
                limit,
                worst,
            );
        }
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
