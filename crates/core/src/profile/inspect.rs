//! What a profile says of a module, without optimizing it.

use inline_opt_config::Settings;

use super::{FuncCounts, ModuleCounts, Profile};
use crate::ir::Func;
use crate::module::{self, FuncNames};
use crate::{Error, Report};

impl Profile {
    /// The counts that the optimizer would use, by function index. For tests: not a stable API.
    #[doc(hidden)]
    pub fn counts(&self, wasm: &[u8]) -> Result<(Vec<Option<FuncCounts>>, Report), Error> {
        let input = module::read(wasm)?;
        let total = input.env.funcs.len();
        let names = FuncNames::new(&input.customs, &input.shell.links(), total);
        let bodies: Vec<_> = input.bodies.iter().map(|(_, body)| body).collect();
        let first = (total - bodies.len()) as u32;
        let (mut settings, mut report) = (Settings::default(), Report::default());
        settings.pgo_bytes = Some(self.to_bytes().into());
        let counts = ModuleCounts::load(&settings, wasm, &bodies, first, &names, &mut report)?;
        let of = |index| counts.as_ref()?.of(Func(index)).cloned();
        Ok(((0..total as u32).map(of).collect(), report))
    }
}
