//! Resolves the `always`, `never` and rule settings into a [`Steer`] mark on each call.
//!
//! Marks are set once, on the input's calls, and copies of a call inherit them. So merging or
//! inlining functions can't change what a name matched.

use std::sync::atomic::{AtomicBool, Ordering};

use inline_opt_config::{Inline, Rule, Settings};

use super::Lookup;
use crate::Error;
use crate::ir::{Body, Env, Func, Loops, Preds, Steer};
use crate::module::FuncNames;
use crate::report::{Report, Selector};

/// How many of the globs that match nothing are shown with the nearest names.
const MAX_ADVISED: usize = 10;

pub struct Steering<'a> {
    rules: Vec<Matcher<'a>>,
    /// The indices of the rules whose globs all match some function.
    live: Vec<usize>,
    /// The globs that match no function, each with its warning.
    unmatched: Vec<(Selector, String)>,
}

struct Matcher<'a> {
    rule: &'a Rule,
    /// Sorted. `None` matches every function.
    callers: Option<Vec<Func>>,
    callees: Option<Vec<Func>>,
    has_matched: AtomicBool,
}

impl<'a> Steering<'a> {
    /// Also stores in `env` which functions `always` and `never` match.
    pub fn new(
        settings: &'a Settings,
        names: &FuncNames<'_>,
        env: &mut Env,
    ) -> Result<Self, Error> {
        let mut steering = Self {
            rules: Vec::new(),
            live: Vec::new(),
            unmatched: Vec::new(),
        };
        if settings.always.is_empty() && settings.never.is_empty() && settings.rules.is_empty() {
            return Ok(steering);
        }
        let lookup = Lookup::new(names, env.funcs.len());
        // `key` is `None` for a rule that the tuner wrote, which gets no warning of its own.
        let mut matching = |glob: &str,
                            key: Option<&str>,
                            selector: Selector|
         -> Result<Vec<Func>, Error> {
            let matches = lookup.matching(glob)?;
            if let Some(key) = key.filter(|_| matches.is_empty()) {
                let mut warning = format!("{key} `{glob}` matches no function");
                if !names.has_name_section() {
                    warning +=
                        ": the module has no name section, so only exports and `#INDEX` can match";
                } else if steering.unmatched.len() < MAX_ADVISED {
                    warning += &format!(": {}", lookup.nearest(glob));
                }
                steering.unmatched.push((selector, warning));
            }
            Ok(matches)
        };
        let always: fn(String) -> Selector = Selector::Always;
        for (globs, key, selector, steer) in [
            (&settings.always, "always", always, Steer::FORCED),
            (&settings.never, "never", Selector::Never, Steer::Never),
        ] {
            for glob in globs {
                for func in matching(glob, Some(key), selector(glob.clone()))? {
                    env.funcs[func].steer = steer;
                }
            }
        }
        let mut rules = Vec::new();
        for (number, rule) in (1..).zip(&settings.rules) {
            let mut side = |glob: &Option<String>, key: &str| {
                let key = (!rule.tuned).then(|| format!("rule {number}: {key}"));
                glob.as_ref()
                    .map(|glob| {
                        matching(
                            glob,
                            key.as_deref(),
                            Selector::Rule {
                                number,
                                is_glob: true,
                            },
                        )
                    })
                    .transpose()
            };
            let (callers, callees) = (side(&rule.caller, "caller")?, side(&rule.callee, "callee")?);
            let is_hopeless = [&callers, &callees]
                .into_iter()
                .flatten()
                .any(Vec::is_empty);
            steering.live.extend((!is_hopeless).then_some(rules.len()));
            rules.push(Matcher {
                rule,
                callers,
                callees,
                // Avoid a second warning for a user's glob that matches no function.
                has_matched: AtomicBool::new(is_hopeless && !rule.tuned),
            });
        }
        steering.rules = rules;
        Ok(steering)
    }

    /// Marks the calls of a body that was just lifted.
    pub fn mark(&self, env: &Env, caller: Func, body: &mut Body) {
        let accepts = |set: &Option<Vec<Func>>, func: Func| {
            set.as_ref()
                .is_none_or(|set| set.binary_search(&func).is_ok())
        };
        let mut rules: Vec<_> = self
            .live
            .iter()
            .map(|&index| &self.rules[index])
            .filter(|it| accepts(&it.callers, caller))
            .map(|it| (it, 0))
            .collect();
        let asks_of_loops = rules.iter().any(|(it, _)| it.rule.in_loop.is_some());
        let loops = asks_of_loops.then(|| Loops::new(body, &Preds::new(body)));
        for (block, call, callee) in body.direct_calls().collect::<Vec<_>>() {
            // An annotation on the call overrides the setting for its callee.
            let mut steer = Some(body[call].note.steer)
                .filter(|&own| own != Steer::Auto)
                .unwrap_or(env.funcs[callee].steer);
            let in_loop = loops.as_ref().is_some_and(|loops| loops.depth(block) > 0);
            let mut is_users = steer != Steer::Auto;
            for (matcher, seen) in &mut rules {
                let rule = matcher.rule;
                if !accepts(&matcher.callees, callee)
                    || rule.in_loop.is_some_and(|wanted| wanted != in_loop)
                {
                    continue;
                }
                *seen += 1;
                if rule.site.is_none_or(|site| site + 1 == *seen) {
                    matcher.has_matched.store(true, Ordering::Relaxed);
                    if rule.tuned && is_users {
                        continue;
                    }
                    is_users = !rule.tuned;
                    steer = match rule.inline {
                        Inline::Always => Steer::Always {
                            levels: u8::try_from(rule.depth).unwrap_or(u8::MAX),
                        },
                        Inline::Never => Steer::Never,
                        _ => Steer::Auto,
                    };
                }
            }
            body[call].note.steer = steer;
        }
    }

    /// To be called once every body is marked.
    pub fn finish(self, report: &mut Report) {
        for (selector, warning) in self.unmatched {
            report.warn_unmatched(selector, warning);
        }
        let (mut tuned, mut stale) = (0, 0);
        for (number, matcher) in (1..).zip(self.rules) {
            let has_matched = matcher.has_matched.into_inner();
            if matcher.rule.tuned {
                tuned += 1;
                stale += u32::from(!has_matched);
            } else if !has_matched {
                let selector = Selector::Rule {
                    number,
                    is_glob: false,
                };
                report.warn_unmatched(selector, format!("rule {number} matches no call"));
            }
        }
        if stale > 0 {
            report.warnings.push(format!(
                "the program has changed since it was tuned: no call matches {stale} of the {tuned} tuned rules; tune it again"
            ));
        }
    }
}
