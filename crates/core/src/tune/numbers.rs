//! Searches the threshold, the penalties and the count of rounds, one after the other.

use inline_opt_config::PerRound;

use super::search::{Point, Search};
use crate::{Error, Settings};

/// The share of the budget to spend on numbers, before moving on to individual decisions.
const SHARE: f64 = 0.25;

struct Number {
    field: fn(&mut Settings) -> &mut PerRound,
    least: f64,
    first_step: f64,
}

#[rustfmt::skip]
const NUMBERS: [Number; 5] = [
    Number { field: |it| &mut it.threshold, least: f64::MIN, first_step: 2.0 },
    Number { field: |it| &mut it.call_penalty, least: 0.0, first_step: 1.0 },
    Number { field: |it| &mut it.loop_penalty, least: 0.0, first_step: 16.0 },
    Number { field: |it| &mut it.branch_cost, least: 0.0, first_step: 2.0 },
    Number { field: |it| &mut it.prim_cost, least: 0.0, first_step: 1.0 },
];

pub fn search(search: &mut Search<'_>) -> Result<(), Error> {
    let mut aimed = search.best.point.clone();
    if std::mem::replace(&mut aimed.settings.goal, search.host.goal()) != aimed.settings.goal {
        improves(search, vec![aimed])?;
    }

    // The plain preset may beat the start, which can have the user's numbers or another build's
    // rules.
    let mut plain = search.best.point.settings.clone();
    let mut preset = Settings::preset(plain.preset);
    for Number { field, .. } in NUMBERS {
        *field(&mut plain) = field(&mut preset).clone();
    }
    if plain != search.best.point.settings || !search.best.point.choices.is_empty() {
        let point = Point {
            settings: plain,
            choices: Default::default(),
        };
        improves(search, vec![point])?;
    }

    for number in NUMBERS {
        vary(search, &number)?;
    }
    while search.host.spent() < SHARE {
        let mut point = search.best.point.clone();
        point.settings.rounds = point.settings.rounds.saturating_add(1);
        if !improves(search, vec![point])? {
            break;
        }
    }
    Ok(())
}

/// Line search on one number: tries a step each way, doubling it after a gain and quartering it
/// otherwise.
fn vary(search: &mut Search<'_>, number: &Number) -> Result<(), Error> {
    let current =
        |search: &Search<'_>| (number.field)(&mut search.best.point.settings.clone()).at(0);
    let mut tried = vec![current(search)];
    let mut step = (tried[0].abs() / 2.0).ceil().max(number.first_step);
    while step >= number.first_step / 2.0 && step >= 1.0 && search.host.spent() < SHARE {
        let mut values = [-step, step]
            .map(|step| (current(search) + step).max(number.least))
            .to_vec();
        values.retain(|value| value.is_finite() && !tried.contains(value));
        tried.extend(&values);
        let at = |value: f64| {
            let mut point = search.best.point.clone();
            *(number.field)(&mut point.settings) = value.into();
            point
        };
        let points = values.into_iter().map(at).collect();
        step = match improves(search, points)? {
            true => (step * 2.0).min(f64::MAX),
            false => (step / 4.0).round(),
        };
    }
    Ok(())
}

fn improves(search: &mut Search<'_>, points: Vec<Point>) -> Result<bool, Error> {
    let outcomes = search.run(points.into_iter().map(|point| (point, true)).collect())?;
    let mut has_improved = false;
    for outcome in outcomes.into_iter().flatten() {
        search.status.trials += 1;
        has_improved |= search.offer(outcome);
    }
    Ok(has_improved)
}
