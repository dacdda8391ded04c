//! Inlines the calls that the policy accepted.

use std::borrow::Cow;

use inline_opt_config::Settings;

use super::policy::Judgement;
use crate::frame;
use crate::ir::{Body, Env, Func, Value};
use crate::program::{Finished, Program};
use crate::report::Reason;
use crate::simplify::{Plan, simplify_with};

/// Inlines the accepted calls of `caller`. `body_of` supplies the callees' bodies.
///
/// Trials only estimate the caller's new size. If the result exceeds a limit, it is redone without
/// the largest callees, whose judgements are changed to refusals.
pub fn apply<'a>(
    program: &Program,
    settings: &Settings,
    caller: Func,
    judgements: &mut [Judgement],
    body_of: impl Fn(Func) -> &'a Body,
) -> Finished {
    let (env, old) = (&program.env, &program[caller]);
    loop {
        let mut accepted: Vec<&mut Judgement> = judgements
            .iter_mut()
            .filter(|it| it.reason.inlines())
            .collect();
        let callees = || accepted.iter().map(|it| body_of(it.site.callee));
        let is_explicit = callees()
            .chain([&old.body])
            .any(|it| it.moves_stack_pointer);
        let bodies: Vec<_> = callees()
            .map(|it| placed_if(is_explicit, env, it))
            .collect();
        let calls = accepted.iter().map(|it| it.site.call);
        let mut inline: Vec<(Value, &Body)> = calls.zip(bodies.iter().map(Cow::as_ref)).collect();
        inline.sort_by_key(|&(call, _)| call);
        let copied = simplify_with(
            env,
            &placed_if(is_explicit, env, &old.body),
            &Plan {
                inline: &inline,
                ..Plan::default()
            },
        );
        let finished = Finished::new(
            env,
            caller,
            copied.expect("a copy without a limit ends").body,
        );

        let reason = if finished.code.size > settings.max_function_size.max(old.code.size) {
            accepted.sort_by_key(|it| it.growth());
            Reason::MaxFunctionSize
        } else if finished.code.locals > settings.max_locals.max(old.code.locals) {
            accepted.sort_by_key(|it| it.trial.map(|trial| trial.locals));
            Reason::MaxLocals
        } else {
            return finished;
        };
        if accepted.is_empty() {
            return finished;
        }
        let kept = accepted.len() * 3 / 4;
        accepted[kept..]
            .iter_mut()
            .for_each(|it| it.reason = reason);
    }
}

/// Lowers the body's frames to explicit stack-pointer arithmetic if `is_explicit`. Code that reads
/// the stack pointer itself expects it to be below every live frame, so the two forms can't be
/// mixed in one function.
fn placed_if<'a>(is_explicit: bool, env: &Env, body: &'a Body) -> Cow<'a, Body> {
    let mut body = Cow::Borrowed(body);
    if is_explicit && body.has_frames() {
        frame::place(env, body.to_mut());
    }
    body
}
