//! Times builds of one test project against each other. The method is in `docs/benchmarks.md`.

mod in_shell;
mod on_wasmtime;

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use self::in_shell::InShell;
use self::on_wasmtime::OnWasmtime;
use crate::statistics::median;

pub const SEED: u32 = 1;

#[derive(Clone, Copy)]
pub enum Engine {
    Node,
    Wasmtime,
    JavaScriptCore,
}

#[derive(Clone, Copy)]
pub struct Entrant<'a> {
    pub label: &'a str,
    pub wasm: &'a [u8],
}

pub struct Standings {
    pub baseline_seconds: f64,
    /// A second copy of the baseline, over the baseline.
    pub noise: f64,
    /// Each challenger over the baseline.
    pub ratios: Vec<f64>,
}

/// One call of `run` in a fresh instance.
#[derive(Deserialize)]
struct Lap {
    seconds: f64,
    checksum: u32,
}

/// An engine that holds each entrant's own machine code.
trait Track {
    const WARM_UP_ROUNDS: usize;

    fn lap(&mut self, entrant: usize) -> Result<Lap>;
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Node => "Node",
            Self::Wasmtime => "Wasmtime",
            Self::JavaScriptCore => "JavaScriptCore",
        }
    }

    pub fn race(
        self,
        baseline: Entrant<'_>,
        challengers: &[Entrant<'_>],
        instances: NonZeroUsize,
    ) -> Result<Standings> {
        let mut field = vec![baseline, baseline];
        let lanes: Vec<_> = (challengers.iter())
            .map(|&challenger| enter_once(&mut field, challenger))
            .collect();
        let seconds = match self {
            Self::Node => laps(InShell::node(&field)?, &field, instances),
            Self::JavaScriptCore => laps(InShell::jsc(&field)?, &field, instances),
            Self::Wasmtime => laps(OnWasmtime::load(&field)?, &field, instances),
        }?;
        // Laps are compared within their round, since the machine's speed drifts between rounds.
        let ratio = |lane: usize| {
            let pairs = seconds[lane].iter().zip(&seconds[0]);
            median(pairs.map(|(own, baseline)| own / baseline).collect())
        };
        Ok(Standings {
            baseline_seconds: median(seconds[0].clone()),
            noise: ratio(1),
            ratios: lanes.into_iter().map(ratio).collect(),
        })
    }
}

/// Neighbouring settings often give the same bytes, which need only one lane.
fn enter_once<'a>(field: &mut Vec<Entrant<'a>>, entrant: Entrant<'a>) -> usize {
    let twin = field.iter().position(|other| other.wasm == entrant.wasm);
    twin.unwrap_or_else(|| {
        field.push(entrant);
        field.len() - 1
    })
}

/// Each lane's seconds, by round.
fn laps<T: Track>(
    mut track: T,
    field: &[Entrant<'_>],
    instances: NonZeroUsize,
) -> Result<Vec<Vec<f64>>> {
    let mut seconds = vec![Vec::new(); field.len()];
    let mut first_checksum = None;
    for round in 0..T::WARM_UP_ROUNDS + instances.get() {
        // The order rotates, so that no entrant always goes first.
        for lane in (0..field.len()).map(|turn| (turn + round) % field.len()) {
            let label = field[lane].label;
            let lap = (track.lap(lane)).with_context(|| format!("could not run {label}"))?;
            let expected = *first_checksum.get_or_insert(lap.checksum);
            ensure!(
                lap.checksum == expected,
                "{label} gives the checksum {:#x}, but {} gave {expected:#x}",
                lap.checksum,
                field[0].label
            );
            if round >= T::WARM_UP_ROUNDS {
                seconds[lane].push(lap.seconds);
            }
        }
    }
    Ok(seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_different_checksum_ends_the_race() {
        let [one, two] = [1, 2].map(|checksum| {
            let body = format!("(param i32) (result i32) (i32.const {checksum})");
            wat::parse_str(format!(r#"(module (func (export "run") {body}))"#)).unwrap()
        });
        let [right, wrong] =
            [("right", &one), ("wrong", &two)].map(|(label, wasm)| Entrant { label, wasm });
        let race = |challenger| Engine::Wasmtime.race(right, &[challenger], NonZeroUsize::MIN);
        assert!(race(right).is_ok());
        let error = race(wrong).err().unwrap().to_string();
        assert_eq!(error, "wrong gives the checksum 0x2, but right gave 0x1");
    }
}
