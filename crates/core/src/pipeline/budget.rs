//! Turns `max-growth` into bytes.

use inline_opt_config::{Settings, ShadowStack};

use crate::hot::Terms;
use crate::inline::Phase;
use crate::program::Program;

/// The size of the code that `max-growth` is a percentage of.
#[derive(Clone, Copy)]
pub struct Reference {
    footprint: i64,
    /// A lower bound, with one byte for each index: indices may turn out shorter than estimated.
    certain: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Budget {
    /// The result of the `size` preset, if a separate run has measured it.
    reference: Option<Reference>,
    /// The limit on the total size of all functions; `None` without `max-growth`.
    ceiling: Option<i64>,
    /// The benefit per byte of the best call that did not fit in the last round's budget.
    pub price: Option<f64>,
}

impl Reference {
    /// Requires that no function is stale.
    pub fn of(program: &Program) -> Self {
        let codes = program.defined().map(|(_, it)| &it.code);
        Self {
            footprint: program.footprint(),
            certain: codes.map(|it| it.bytes.len() + it.holes.len()).sum(),
        }
    }

    fn plus(self, percent: f64) -> i64 {
        self.footprint + i64::from((self.certain as f64 * percent / 100.0) as u32)
    }
}

impl Budget {
    pub fn new(reference: Reference) -> Self {
        Self {
            reference: Some(reference),
            ..Self::default()
        }
    }

    /// `program` is the result of the baseline stage. Without a reference, it stands in for one.
    pub fn set(&mut self, program: &Program, settings: &Settings) {
        // The `size` preset leaves frames alone under `auto`, and may come out slightly smaller than
        // the baseline. A small budget holds some bytes back for that. A large one needs none, since
        // its percentage is of `certain`, which is a little under the real size.
        let differs_from_size =
            program.env.stack_pointer.is_some() && settings.shadow_stack == ShadowStack::Auto;
        self.ceiling = settings.max_growth.map(|percent| match self.reference {
            Some(reference) => reference.plus(percent),
            None if differs_from_size && percent <= 5.0 => {
                Reference::of(program).plus(percent - (percent / 5.0).min(0.5))
            }
            None => Reference::of(program).plus(percent),
        });
    }

    /// Whether `baseline`, the size after that stage, is already past the limit.
    pub fn is_overdrawn(self, baseline: Reference, settings: &Settings) -> bool {
        let limit = self.reference.zip(settings.max_growth);
        limit.is_some_and(|(reference, percent)| baseline.footprint > reference.plus(percent))
    }

    /// What an edit of hot code must meet. Requires that no function is stale.
    pub fn terms<'a>(self, program: &Program, phase: Phase<'a>) -> Terms<'a> {
        Terms {
            settings: phase.settings,
            round: phase.round,
            price: self.price,
            bytes: self.ceiling() - program.footprint(),
        }
    }

    pub fn ceiling(self) -> i64 {
        self.ceiling.unwrap_or(u32::MAX.into())
    }
}
