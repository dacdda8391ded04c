//! Chooses which local each value gets, so that the module compresses well.
//!
//! Local indices are about a quarter of a compressed module. They are also nearly free to choose,
//! so code that has the same instructions can mostly be given the same bytes.

mod model;
mod search;

use inline_opt_config::{Goal, Limit, Settings};

use crate::Error;
use crate::ir::Func;
use crate::lower::{Code, draft, lower_numbered};
use crate::program::Program;
use crate::support::{Meter, parallel};
use model::Model;
use search::Search;

/// Each round gains about half of what the one before did.
const ROUNDS: usize = 3;

/// Requires that no function is stale. `order` lists the functions as they will be written.
pub fn number_locals(
    program: &mut Program,
    order: &[Func],
    settings: &Settings,
    progress: &Meter<'_>,
) -> Result<(), Error> {
    let groups = groups(program, order, settings.goal);
    for numbered in parallel::map(groups, |group| number(program, group, progress)) {
        for (func, code) in numbered? {
            if is_within_limits(&program[func].code, &code, settings) {
                program.install_code(func, code);
            }
        }
    }
    Ok(())
}

/// Splits the functions into runs of about equal size, each to be searched on its own. Repeats
/// count only within a run: gzip looks back 32 KiB, and brotli pays more for a distant match.
fn groups<'a>(program: &Program, order: &'a [Func], goal: Goal) -> Vec<&'a [Func]> {
    let most = if goal == Goal::Gzip {
        128 << 10
    } else {
        1 << 20
    };
    let total = program.footprint() as u64;
    let share = total / total.div_ceil(most).max(1);
    let mut bytes = 0;
    let ends_group = |&func: &Func| {
        bytes += u64::from(program[func].code.footprint());
        let is_full = bytes >= share;
        bytes %= share;
        is_full
    };
    order.split_inclusive(ends_group).collect()
}

fn number(
    program: &Program,
    group: &[Func],
    progress: &Meter<'_>,
) -> Result<Vec<(Func, Code)>, Error> {
    let env = &program.env;
    let drafts = parallel::map_funcs(group.to_vec(), |func| {
        let draft = draft(env, &program[func].body, &env.signature(func).results)?;
        Some((func, draft))
    });
    let mut model = Model::new(drafts.iter().flatten().map(|it| it.1.text.len()).sum());
    let mut searches = Vec::new();
    for entry in drafts {
        searches.extend(entry.map(|(func, draft)| (func, Search::start(draft, &mut model))));
        progress.advance(1)?;
    }
    for _ in 0..ROUNDS {
        for (_, search) in &mut searches {
            search.improve(&mut model);
            progress.advance(0)?;
        }
    }
    Ok(parallel::map_funcs(searches, |(func, search)| {
        let (body, results) = (&program[func].body, &env.signature(func).results);
        (func, lower_numbered(env, body, results, &search.numbering))
    }))
}

/// The search spends locals, and now and then a few bytes.
fn is_within_limits(old: &Code, new: &Code, settings: &Settings) -> bool {
    let max_locals = match settings.limit(Limit::TotalLocals) {
        Some(_) => 0,
        None => settings.max_locals,
    };
    new.locals <= old.locals.max(max_locals) && new.size <= old.size.max(settings.max_function_size)
}
