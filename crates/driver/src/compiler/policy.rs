//! Decides which code is hot, and which options LLVM gets.

use std::collections::BTreeSet;

use super::training::Function;

/// For both builds. LLVM's early inliner would make a function's control flow depend on its callees
/// and on its opt-level, so that counts would stop matching. It also inlines cold calls.
const COMMON: [&str; 2] = ["disable-vp", "disable-preinline"];

const STEERING: [&str; 9] = [
    // We say ourselves which functions have changed.
    "no-pgo-warn-mismatch",
    // A call that is not hot is inlined about as at opt-level z, which has 5.
    "inline-threshold=15",
    "inline-cold-callsite-threshold=15",
    // These two copy hot code whatever its size.
    "inline-enable-cost-benefit-analysis=false",
    "enable-chr=false",
    // Copies of a loop whose trip count is not known gain nothing on average, at any growth.
    "unroll-runtime=false",
    "unroll-allow-partial=false",
    "unroll-peel-max-count=0",
    "unswitch-threshold=0",
];

/// For inlining a hot call. Under opt-level 3's 250, the rounds of a hash stay calls. Past the upper
/// end the code grows fast, and runs no faster.
const HOT_THRESHOLDS: (f64, f64) = (250.0, 425.0);

/// What stands in for an unlimited `max-growth`.
const MAX_GROWTH: f64 = 100.0;

pub struct Policy {
    /// A block that ran this often is hot, and any other is cold.
    pub hot: u64,
    growth: f64,
}

/// The counting build runs once, so it is compiled for size, which takes the least time.
pub fn counting_options() -> Vec<String> {
    let own = [
        "enable-name-compression=false",
        "force-attribute=optsize",
        "force-attribute=minsize",
    ];
    COMMON.into_iter().chain(own).map(str::to_owned).collect()
}

impl Policy {
    pub fn new(functions: &[Function], growth: Option<f64>) -> Self {
        let blocks: usize = functions.iter().map(|it| it.counts.len()).sum();
        // A function with no branch is mostly a helper of a few instructions, such as an operator.
        // Its calls can far outnumber all other counts, and take little of the time.
        let with_branches = functions.iter().filter(|it| it.counts.len() > 1);
        let total: f64 = with_branches.map(Function::weight).sum();
        let peak = functions.iter().map(Function::peak).max().unwrap_or(0);
        let growth = growth.unwrap_or(MAX_GROWTH).min(MAX_GROWTH);
        // A block is worth its bytes if its share of the time is large beside its share of the code.
        let worthwhile = total / blocks as f64 / (1.0 + growth);
        let hot = (worthwhile as u64).min(peak).max(2);
        Self { hot, growth }
    }

    pub fn options(&self, is_minsize: bool, hot_symbols: &BTreeSet<String>) -> Vec<String> {
        let mut options = Vec::from(COMMON.map(str::to_owned));
        options.extend(STEERING.map(str::to_owned));
        let (least, most) = HOT_THRESHOLDS;
        let threshold = (175.0 + 25.0 * self.growth).clamp(least, most) as u32;
        options.push(format!("hot-callsite-threshold={threshold}"));
        // This one decides in an edited function, which has no counts of its own. LLVM's is 325.
        options.push(format!("inlinehint-threshold={}", threshold.min(325)));
        for attribute in ["optsize"]
            .into_iter()
            .chain(is_minsize.then_some("minsize"))
        {
            options.push(format!("force-attribute={attribute}"));
            // rustc splits LLVM's options at white space.
            let symbols = hot_symbols
                .iter()
                .filter(|it| !it.contains(char::is_whitespace));
            options.extend(symbols.map(|it| format!("force-remove-attribute={it}:{attribute}")));
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hot(counts: &[u64], growth: Option<f64>) -> u64 {
        let function = Function {
            name: String::new(),
            hash: 0,
            counts: counts.to_vec(),
        };
        Policy::new(&[function], growth).hot
    }

    #[test]
    fn more_growth_makes_more_code_hot() {
        let counts = [40_000, 0, 0, 0];
        let thresholds = [Some(0.0), Some(3.0), Some(15.0), None].map(|it| hot(&counts, it));
        assert_eq!(thresholds, [10_000, 2500, 625, 99]);
    }

    #[test]
    fn code_that_ran_once_is_never_hot() {
        assert_eq!(hot(&[1, 1, 0], None), 2);
        assert_eq!(hot(&[], Some(3.0)), 2);
    }
}
