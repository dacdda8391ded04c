//! Matches the profile in the settings to the input, giving counts for each function.

use inline_opt_config::Settings;
use rustc_hash::FxHashMap;
use wasmparser::FunctionBody;

use super::counts::{FuncCounts, Target};
use super::identity::{self, Identity};
use super::matching::Pairing;
use super::merge::add_counters;
use super::tables::{self, Element};
use super::{Build, Profile, Tally, steps, targets};
use crate::ir::Func;
use crate::module::FuncNames;
use crate::support::parallel;
use crate::{Error, ProfileError, ProfileMatch, Report};

pub struct ModuleCounts {
    first: u32,
    funcs: Vec<Option<FuncCounts>>,
}

/// A recorded build that matches the input, with the pairing of their functions.
struct Source<'a> {
    build: &'a Build,
    pairing: Pairing,
}

impl ModuleCounts {
    /// `None` if the settings have no profile. `bodies` are those of the functions from `first` on.
    pub fn load(
        settings: &Settings,
        wasm: &[u8],
        bodies: &[&FunctionBody<'_>],
        first: u32,
        names: &FuncNames<'_>,
        report: &mut Report,
    ) -> Result<Option<Self>, Error> {
        let name = (settings.pgo.as_ref()).map_or("the profile".to_owned(), |path| {
            format!("the profile {}", path.display())
        });
        let Some(bytes) = &settings.pgo_bytes else {
            return match settings.pgo {
                Some(_) => Err(Error::Settings(format!(
                    "`pgo` names {name}, whose contents were not supplied"
                ))),
                None => Ok(None),
            };
        };
        let refuse = |error| Error::Profile {
            name: name.clone(),
            error,
        };
        let profile = Profile::from_bytes(bytes).map_err(refuse)?;
        let current = identity::identify(bodies, first, names)?;
        let sources = sources(&profile, &current).map_err(refuse)?;

        let mut tallies: Vec<Option<Vec<(&Source<'_>, &Tally)>>> = vec![None; bodies.len()];
        for source in &sources {
            for (place, tally) in source.pairing.fitting(source.build, &current) {
                let list = tallies[place].get_or_insert_default();
                list.extend(tally.map(|tally| (source, tally)));
            }
        }
        let fitting = tallies.iter().flatten().flatten().map(|it| it.1.weight());
        let total: f64 = sources.iter().map(|it| it.build.weight()).sum();
        let matched = ProfileMatch {
            functions: bodies.len(),
            matched: tallies.iter().flatten().count(),
            share: match total > 0.0 {
                true => (fitting.fold(0.0, |sum, it| sum + it) / total).min(1.0),
                false => 1.0,
            },
        };
        report.warnings.extend(warning(&name, matched, total));
        report.profile = Some(matched);

        let tables = Tables::new(tables::elements(wasm, first)?, first);
        let work = tallies.into_iter().zip(bodies).collect();
        let funcs = parallel::map(work, |(tallies, body)| {
            tallies.map(|it| counts(body, &it, &tables)).transpose()
        });
        let funcs = funcs.into_iter().collect::<Result<_, _>>()?;
        Ok(Some(Self { first, funcs }))
    }

    /// `None` for a function that the profile doesn't know. That differs from one that never ran.
    pub fn of(&self, func: Func) -> Option<&FuncCounts> {
        let place = func.0.checked_sub(self.first)?;
        self.funcs.get(place as usize)?.as_ref()
    }
}

/// The profile's builds that match the input. Others are skipped, since one run may load several
/// modules.
fn sources<'a>(
    profile: &'a Profile,
    current: &[Identity],
) -> Result<Vec<Source<'a>>, ProfileError> {
    let (mut sources, mut refusal) = (Vec::new(), ProfileError::Empty);
    for build in &profile.builds {
        match Pairing::new(build, current) {
            Ok(pairing) => sources.push(Source { build, pairing }),
            Err(error) => refusal = error,
        }
    }
    match sources.is_empty() {
        true => Err(refusal),
        false => Ok(sources),
    }
}

fn warning(name: &str, matched: ProfileMatch, total: f64) -> Option<String> {
    const STALE_BELOW: f64 = 0.8;
    if total == 0.0 {
        return Some(format!("no function ran while {name} was recorded"));
    }
    (matched.share < STALE_BELOW).then(|| {
        let percent = 100.0 * (1.0 - matched.share);
        format!("{percent:.0}% of {name} is of code that has changed since: record it again")
    })
}

fn counts(
    body: &FunctionBody<'_>,
    tallies: &[(&Source<'_>, &Tally)],
    tables: &Tables,
) -> Result<FuncCounts, Error> {
    let Some(((_, head), rest)) = tallies.split_first() else {
        return Ok(FuncCounts::default());
    };
    let mut counters = head.counters.clone();
    rest.iter()
        .for_each(|(_, tally)| add_counters(&mut counters, &tally.counters));
    let targets = |site: usize, table: u32| {
        let reached = tallies.iter().flat_map(|(source, tally)| {
            tally.sites[site].entries().filter_map(|(element, count)| {
                let recorded = tables::lookup(&source.build.layout.elements, table, element)?;
                let place = source.pairing.place(recorded)?;
                Some((tables.locate(table, place, element), count))
            })
        });
        let ranked = targets::ranked(reached).into_iter();
        ranked
            .map(|((func, element), count)| Target {
                func: Func(func),
                element,
                count,
            })
            .collect()
    };
    let steps = steps::walk(body, |_, _| {})?;
    Ok(FuncCounts::derive(&steps, &counters, targets))
}

/// The input's tables, for finding the current table index of a recorded call target.
struct Tables {
    first: u32,
    elements: Vec<Element>,
    by_func: FxHashMap<(u32, u32), u32>,
}

impl Tables {
    fn new(elements: Vec<Element>, first: u32) -> Self {
        let entry = |it: &Element| ((it.table.into(), it.func), it.index);
        Self {
            first,
            by_func: elements.iter().rev().map(entry).collect(),
            elements,
        }
    }

    /// Returns the function index of the `place`th defined function, and its table index:
    /// `recorded`, if it is still there.
    fn locate(&self, table: u32, place: u32, recorded: u32) -> (u32, Option<u32>) {
        let element = match tables::lookup(&self.elements, table, recorded) == Some(place) {
            true => Some(recorded),
            false => self.by_func.get(&(table, place)).copied(),
        };
        (self.first + place, element)
    }
}
