//! For tests: the counts that a profile gives a module, and synthetic profiles.

use inline_opt_config::Settings;

use super::identity::Identity;
use super::targets::{ELEMENT_BITS, Site};
use super::{Build, FuncCounts, Layout, ModuleCounts, Profile, Tally};
use crate::ir::Func;
use crate::module::{self, FuncNames};
use crate::{Error, Report};

impl Profile {
    /// The counts that the optimizer would use, by function index. For tests: not a stable API.
    #[doc(hidden)]
    pub fn counts(&self, wasm: &[u8]) -> Result<(Vec<Option<FuncCounts>>, Report), Error> {
        let input = module::read(wasm)?;
        let total = input.env.funcs.len();
        let names = FuncNames::new(&input.customs, &input.declarations.links(), total);
        let bodies: Vec<_> = input.bodies.iter().map(|(_, body)| body).collect();
        let first = (total - bodies.len()) as u32;
        let (mut settings, mut report) = (Settings::default(), Report::default());
        settings.pgo_bytes = Some(self.to_bytes().into());
        let counts = ModuleCounts::load(&settings, wasm, &bodies, first, &names, &mut report)?;
        let of = |index| counts.as_ref()?.of(Func(index)).cloned();
        Ok(((0..total as u32).map(of).collect(), report))
    }

    /// A profile that fits `wasm`, with counts from `count`. `choose(n)` picks each indirect
    /// target among `0..n`. For tests: not a stable API.
    #[doc(hidden)]
    pub fn invent(
        wasm: &[u8],
        mut count: impl FnMut() -> u64,
        mut choose: impl FnMut(usize) -> usize,
    ) -> Result<Self, Error> {
        let input = module::read(wasm)?;
        let total = input.env.funcs.len();
        let names = FuncNames::new(&input.customs, &input.declarations.links(), total);
        let bodies: Vec<_> = input.bodies.iter().map(|(_, body)| body).collect();
        let layout = Layout::of(wasm, &bodies, (total - bodies.len()) as u32, &names)?;
        let tally = |identity: &Identity| {
            let counters: Vec<_> = (0..identity.counters).map(|_| count()).collect();
            let mut entry = |_| {
                let element = layout.elements.get(choose(layout.elements.len() + 1));
                count() << ELEMENT_BITS | element.map_or(0, |element| element.index.into())
            };
            let sites = (0..identity.sites).map(|_| Site(std::array::from_fn(&mut entry)));
            let sites = sites.collect();
            (*counters.first()? > 0).then_some(Tally { counters, sites })
        };
        let tallies = layout.funcs.iter().map(tally).collect();
        Ok(Self {
            builds: vec![Build::new(layout, false, tallies)],
            ..Self::default()
        })
    }
}
