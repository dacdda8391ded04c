//! Finds the inlining decision or the pass that causes a difference, by bisecting and by skipping
//! passes.

use inline_opt_config::ShadowStack;
use inline_opt_core::{Decision, Report, Settings};

use crate::Failure;

/// Disabling any one of these removes the difference.
pub struct Causes {
    pub stack_assumptions: bool,
    /// By their names in `skip-passes`.
    pub passes: Vec<&'static str>,
    pub decision: Option<Decision>,
}

/// Optimizes, and gives the report if the output has the difference.
type Attempt<'a> = &'a dyn Fn(&Settings) -> Result<Option<Report>, Failure>;

pub fn find(settings: &Settings, attempt: Attempt<'_>) -> Result<Causes, Failure> {
    let is_cured_by = |edit: &dyn Fn(&mut Settings)| {
        let mut edited = settings.clone();
        edit(&mut edited);
        Ok::<_, Failure>(edited != *settings && attempt(&edited)?.is_none())
    };
    let decision = bisect(settings, attempt)?;
    let mut passes = Vec::new();
    // Skip this if one inlined call is to blame: every pass that enables that call would look
    // guilty too.
    for pass in inline_opt_core::passes().filter(|it| it.is_optional && decision.is_none()) {
        if is_cured_by(&|it| it.skip_passes.push(pass.name.to_owned()))? {
            passes.push(pass.name);
        }
    }
    Ok(Causes {
        stack_assumptions: is_cured_by(&|it| it.shadow_stack = ShadowStack::Off)?,
        passes,
        decision,
    })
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
