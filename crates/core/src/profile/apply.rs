//! Matches the profile in the settings to the input, giving counts for each function.

use inline_opt_config::Settings;
use rustc_hash::FxHashMap;
use wasmparser::FunctionBody;

use super::counts::{FuncCounts, Target};
use super::matching::{Fate, Pairing};
use super::merge::add_counters;
use super::staleness::{Loss, staleness};
use super::steps::{Kind, Step};
use super::tables::{self, Element};
use super::{Profile, Tally, identity, steps, targets};
use crate::ir::Func;
use crate::module::FuncNames;
use crate::support::parallel;
use crate::{Error, ProfileError, ProfileMatch, Report};

pub struct ModuleCounts {
    first: u32,
    funcs: Vec<Option<FuncCounts>>,
    /// The average of the counters, with those of the functions that never ran.
    pub mean: f64,
    /// They are of a module that was compiled with the profile's counts.
    pub is_steered: bool,
}

/// What the recorded builds say of one function of the input.
#[derive(Clone, Default)]
struct Evidence<'a> {
    /// Some build has it with the same control flow.
    is_unchanged: bool,
    /// From those of them in which it ran.
    tallies: Vec<(&'a Pairing<'a>, &'a Tally)>,
    /// From a build in which it was different, with the counters that carry over.
    earlier: Option<(&'a Pairing<'a>, &'a Tally, &'a [Option<u64>])>,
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
        let pair = |build| Pairing::new(build, &current, bodies, first);
        let pairings = profile.builds.iter().map(pair).collect::<Result<_, _>>()?;
        let sources = sources(pairings).map_err(refuse)?;

        let mut evidence = vec![Evidence::default(); bodies.len()];
        for source in &sources {
            for (fate, tally) in source.fates.iter().zip(&source.build.tallies) {
                match (fate, tally.as_ref()) {
                    (&Fate::Same(place), tally) => {
                        let found = &mut evidence[place as usize];
                        found.is_unchanged = true;
                        found.tallies.extend(tally.map(|tally| (source, tally)));
                    }
                    (Fate::Changed(place, counters), Some(tally)) => {
                        evidence[*place as usize].earlier = Some((source, tally, counters));
                    }
                    _ => {}
                }
            }
        }
        let share = share(&sources, true);
        report.profile = Some(ProfileMatch {
            functions: bodies.len(),
            matched: evidence.iter().filter(|it| it.is_unchanged).count(),
            share,
        });
        report.warnings.extend(match weight(&sources) > 0.0 {
            true => staleness(&name, losses(&sources, first, names), share),
            false => Some(format!("no function ran while {name} was recorded")),
        });

        let tables = Tables::new(tables::elements(wasm, first)?, first);
        let work = evidence.into_iter().zip(bodies).collect();
        let funcs = parallel::map(work, |(evidence, body)| evidence.counts(body, &tables));
        let funcs = funcs.into_iter().collect::<Result<_, _>>()?;
        let counters: f64 = current.iter().map(|it| it.counters as f64).sum();
        Ok(Some(Self {
            first,
            funcs,
            mean: weight(&sources) / counters.max(1.0),
            is_steered: sources.iter().any(|it| it.build.is_steered),
        }))
    }

    /// `None` for a function that the profile doesn't know. That differs from one that never ran.
    pub fn of(&self, func: Func) -> Option<&FuncCounts> {
        let place = func.0.checked_sub(self.first)?;
        self.funcs.get(place as usize)?.as_ref()
    }
}

/// The profile's builds that match the input. Others are skipped, since one run may load several
/// modules.
///
/// `train` records a program twice, as the user's settings compile it and as the profile does. Only
/// the way that fits better is used.
fn sources(pairings: Vec<Pairing<'_>>) -> Result<Vec<Pairing<'_>>, ProfileError> {
    let (mut plain, mut steered, mut refusal) = (Vec::new(), Vec::new(), ProfileError::Empty);
    for pairing in pairings {
        match pairing.check() {
            Ok(()) if pairing.build.is_steered => steered.push(pairing),
            Ok(()) => plain.push(pairing),
            Err(error) => refusal = error,
        }
    }
    // Counts that apply as they are beat counts that are carried over.
    let fit = |it: &[Pairing<'_>]| share(it, true) + share(it, false);
    match (plain.is_empty(), steered.is_empty()) {
        (true, true) => Err(refusal),
        (false, false) if fit(&plain) >= fit(&steered) => Ok(plain),
        (false, true) => Ok(plain),
        (_, false) => Ok(steered),
    }
}

fn weight(sources: &[Pairing<'_>]) -> f64 {
    sources.iter().map(|it| it.build.weight()).sum()
}

fn share(sources: &[Pairing<'_>], with_changed: bool) -> f64 {
    let kept = sources
        .iter()
        .fold(0.0, |sum, it| sum + it.kept_weight(with_changed));
    match weight(sources) {
        total if total > 0.0 => (kept / total).min(1.0),
        _ => 1.0,
    }
}

fn losses(sources: &[Pairing<'_>], first: u32, names: &FuncNames<'_>) -> Vec<Loss> {
    let (mut losses, total) = (Vec::new(), weight(sources));
    for source in sources {
        for (old, (fate, tally)) in source.fates.iter().zip(&source.build.tallies).enumerate() {
            let Some(tally) = tally else { continue };
            let name = match (fate, &*source.build.layout.outlines[old].name) {
                (Fate::Same(_), _) => continue,
                (Fate::Changed(place, _), _) => names.display(Func(first + place)),
                (Fate::Gone, "") => "?".to_owned(),
                (Fate::Gone, name) => name.to_owned(),
            };
            losses.push(Loss {
                name,
                share: tally.weight() / total,
                is_gone: matches!(fate, Fate::Gone),
            });
        }
    }
    losses
}

impl Evidence<'_> {
    fn counts(
        &self,
        body: &FunctionBody<'_>,
        tables: &Tables,
    ) -> Result<Option<FuncCounts>, Error> {
        let walk = || steps::walk(body, |_, _| {});
        Ok(match (&self.tallies[..], self.earlier) {
            ([(_, head), rest @ ..], _) => {
                let mut counters = head.counters.clone();
                rest.iter()
                    .for_each(|(_, tally)| add_counters(&mut counters, &tally.counters));
                let counters = Vec::from_iter(counters.into_iter().map(Some));
                let targets = |site, table| tables.targets(&self.tallies, site, table);
                Some(FuncCounts::derive(&walk()?, &counters, 0, &targets))
            }
            ([], Some((source, tally, counters))) => {
                let steps = walk()?;
                let is_site = |it: &&Step| matches!(it.kind, Kind::CallIndirect { .. });
                let has_same_sites = steps.iter().filter(is_site).count() == tally.sites.len();
                let targets = |site, table| match has_same_sites {
                    true => tables.targets(&[(source, tally)], site, table),
                    false => Vec::new(),
                };
                let peak = tally.counters.iter().copied().max().unwrap_or(0);
                Some(FuncCounts::derive(&steps, counters, peak, &targets).without_branches())
            }
            ([], None) => self.is_unchanged.then(FuncCounts::default),
        })
    }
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

    /// What the `site`th indirect call of a function reached.
    fn targets(&self, tallies: &[(&Pairing<'_>, &Tally)], site: usize, table: u32) -> Vec<Target> {
        let reached = tallies.iter().flat_map(|(source, tally)| {
            tally.sites[site].entries().filter_map(|(element, count)| {
                let recorded = tables::lookup(&source.build.layout.elements, table, element)?;
                let place = source.place(recorded)?;
                Some((self.locate(table, place, element), count))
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
