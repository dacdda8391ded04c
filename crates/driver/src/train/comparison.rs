//! Times the user's command on the plain build and on ours.

use std::time::{Duration, Instant};

use indicatif::HumanCount;

use super::Built;
use super::stage::Stage;
use crate::Failure;

const MAX_ROUNDS: usize = 5;
/// No further round starts after this time.
const PATIENCE: Duration = Duration::from_secs(2);

/// Returns the lines to print, and leaves `ours` on the stage.
pub fn compare(
    stage: &Stage<'_>,
    plain: &Built,
    ours: &Built,
    finishes_strip: bool,
) -> Result<Vec<String>, Failure> {
    let (started, mut best, mut rounds) = (Instant::now(), [f64::INFINITY; 2], 0);
    while rounds == 0 || (rounds < MAX_ROUNDS && started.elapsed() < PATIENCE) {
        let (plain_time, plain_status) = stage.time(plain, rounds == 0)?;
        let (our_time, our_status) = stage.time(ours, rounds == 0)?;
        if !plain_status.success() {
            let line =
                format!("not timed: on the plain build, the command ended with {plain_status}");
            return Ok(vec![line]);
        }
        if !our_status.success() {
            return Err(Failure::Job(format!(
                "the command passes on the plain build, and ended with {our_status} on the optimized one"
            )));
        }
        best[0] = best[0].min(plain_time.as_secs_f64());
        best[1] = best[1].min(our_time.as_secs_f64());
        rounds += 1;
    }

    let sizes = [
        plain.input.size_as_built(finishes_strip),
        ours.input.wasm.len(),
    ];
    let line = |name: &str, at: usize| {
        let size = HumanCount(sizes[at] as u64).to_string();
        format!("  {name:<11} {:>8.3} s {size:>11} bytes", best[at])
    };
    let change = |before: f64, after: f64| 100.0 * (after / before - 1.0);
    Ok(vec![
        line("plain build", 0),
        line("inline-opt", 1),
        format!(
            "  time {:+.1}%, size {:+.1}%; each time is the whole command's, the best of {rounds}",
            change(best[0], best[1]),
            change(sizes[0] as f64, sizes[1] as f64),
        ),
    ])
}
