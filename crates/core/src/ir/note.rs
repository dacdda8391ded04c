//! What an instruction carries besides its operator: hints, counts and the user's wishes.

/// Metadata on an instruction, which copies of it inherit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Note {
    /// Of a branch: whether edge 0 is the likely one.
    pub hint: Option<bool>,
    /// Of a branch: how much more often a profile saw edge 0 taken than edge 1, as four times the
    /// binary logarithm.
    pub bias: i8,
    /// Of a load or store: an earlier access proves that it can't trap.
    pub in_bounds: bool,
    /// Of a call: whether the user forced or forbade inlining it.
    pub steer: Steer,
    /// Of a call: how many inlinings brought it here, for `max-depth`.
    pub depth: u8,
    /// Of a call: 32 + log2 of its executions per call of its function. 0 means never, 127 always.
    pub frequency: Option<u8>,
    /// Of an indirect call, a switch or a `memory.copy`: a test before it takes its usual case.
    pub is_guarded: bool,
}

impl Note {
    /// Decodes `frequency` into executions per call of the function.
    pub fn runs(self) -> Option<f64> {
        let level = self.frequency?.min(64);
        Some((1u128 << level) as f64 / (1u64 << 32) as f64)
    }

    /// The `bias` of a branch whose edges were taken this often.
    pub fn bias_of(first: u64, second: u64) -> i8 {
        let quarters = |count: u64| {
            let excess = (count | 1).ilog2().saturating_sub(30);
            (u128::from(count >> excess) + 1).pow(4).ilog2() + 4 * excess
        };
        (quarters(first) as i32 - quarters(second) as i32).clamp(-127, 127) as i8
    }

    /// The probability of edge 0 that `bias` stands for.
    pub fn odds(self) -> f32 {
        // Not `exp2`, whose result differs between platforms.
        const QUARTERS: [f32; 4] = [1.0, 1.19, 1.41, 1.68];
        let steps = self.bias.unsigned_abs();
        let ratio = (1u32 << (steps / 4)) as f32 * QUARTERS[usize::from(steps % 4)];
        (if self.bias > 0 { ratio } else { 1.0 }) / (1.0 + ratio)
    }

    /// This call's note after its function is inlined at the call whose note is `site`.
    pub fn within(self, site: Self) -> Self {
        let inherited = match site.steer {
            Steer::Always {
                levels: levels @ 2..,
            } => Steer::Always { levels: levels - 1 },
            _ => Steer::Auto,
        };
        let frequency = match (self.frequency, site.frequency) {
            (Some(own @ 1..=64), Some(outer @ 1..=64)) => {
                Some((own + outer).saturating_sub(32).clamp(1, 64))
            }
            (own @ Some(0 | 127), _) => own,
            _ => None,
        };
        let depth = self.depth.saturating_add(site.depth).saturating_add(1);
        Self {
            steer: self.steer.max(inherited),
            depth,
            frequency,
            ..self
        }
    }

    /// The note of an instruction that replaces two equal ones.
    pub fn merged(self, other: Self) -> Self {
        Self {
            hint: self.hint.filter(|_| self.hint == other.hint),
            bias: self.bias.midpoint(other.bias),
            in_bounds: self.in_bounds && other.in_bounds,
            steer: self.steer.max(other.steer),
            depth: self.depth.max(other.depth),
            frequency: self.frequency.max(other.frequency),
            is_guarded: self.is_guarded || other.is_guarded,
        }
    }

    /// The note of the same branch with its edges exchanged.
    pub fn flipped(self) -> Self {
        Self {
            hint: self.hint.map(|likely| !likely),
            bias: -self.bias,
            ..self
        }
    }
}

/// Ordered so that the greater one wins when two calls are merged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Steer {
    #[default]
    Auto,
    /// Inline this call, and the calls that this exposes, to a total depth of `levels`.
    Always {
        levels: u8,
    },
    Never,
}

impl Steer {
    pub const FORCED: Self = Self::Always { levels: 1 };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bias_stands_for_the_odds_of_its_counts() {
        for (first, second) in [(500, 500), (900, 100), (3, 97), (u64::MAX, u64::MAX / 3)] {
            let note = Note {
                bias: Note::bias_of(first, second),
                ..Note::default()
            };
            let exact = first as f32 / (first as f32 + second as f32);
            assert!((note.odds() - exact).abs() < 0.04, "{first} to {second}");
            assert!((note.flipped().odds() + exact - 1.0).abs() < 0.04);
        }
        assert_eq!(Note::bias_of(0, u64::MAX), -127);
    }
}
