//! Finds the decision or the pass behind a difference, by optimizing with less and less.

use inline_opt_config::ShadowStack;
use inline_opt_core::{Decision, Report, Settings};

use crate::Failure;

/// A part of the optimizer that settings can switch off.
pub struct Pass {
    pub name: &'static str,
    /// How the user does that.
    pub switch: &'static str,
    turn_off: fn(&mut Settings),
}

const PASSES: &[Pass] = &[Pass {
    name: "the passes on the shadow stack",
    switch: "`--set shadow-stack=off`",
    turn_off: |settings| settings.shadow_stack = ShadowStack::Off,
}];

/// Leaving out any one of these ends the difference.
pub struct Causes {
    pub passes: Vec<&'static Pass>,
    pub decision: Option<Decision>,
}

/// Optimizes, and gives the report if the output has the difference.
type Attempt<'a> = &'a dyn Fn(&Settings) -> Result<Option<Report>, Failure>;

pub fn find(settings: &Settings, attempt: Attempt<'_>) -> Result<Causes, Failure> {
    let mut passes = Vec::new();
    for pass in PASSES {
        let mut without = settings.clone();
        (pass.turn_off)(&mut without);
        if without != *settings && attempt(&without)?.is_none() {
            passes.push(pass);
        }
    }
    let decision = bisect(settings, attempt)?;
    Ok(Causes { passes, decision })
}

/// `None` if the difference is there with no call inlined.
fn bisect(settings: &Settings, attempt: Attempt<'_>) -> Result<Option<Decision>, Failure> {
    let with = |limit: u32| {
        let mut settings = settings.clone();
        settings.bisect = Some(limit);
        attempt(&settings)
    };
    let (None, Some(mut report)) = (with(0)?, attempt(settings)?) else {
        return Ok(None);
    };
    let numbers = report.decisions.iter().filter_map(|it| it.number);
    let last = numbers.max().unwrap_or(0);
    let (mut good, mut bad) = (0, settings.bisect.map_or(last, |limit| limit.min(last)));
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        match with(middle)? {
            Some(faulty) => (bad, report) = (middle, faulty),
            None => good = middle,
        }
    }
    Ok((report.decisions.into_iter()).find(|it| it.number == Some(bad)))
}
