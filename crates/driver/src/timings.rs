//! `--timings`: the wall time of each step of the optimizer.

use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Default)]
pub(crate) struct Timings {
    /// Each step's name and start time, in order.
    starts: Mutex<Vec<(&'static str, Instant)>>,
}

impl Timings {
    pub fn begin(&self, step: &'static str) {
        let mut starts = self.starts.lock().expect("pushing does not panic");
        starts.push((step, Instant::now()));
    }

    /// A table with a row for each step, in the order of their first runs. The last one ends at `end`.
    pub fn lines(self, end: Instant) -> Vec<String> {
        let starts = self.starts.into_inner().expect("pushing does not panic");
        let ends = starts.iter().skip(1).map(|it| it.1).chain([end]);
        let mut rows: Vec<(&str, u32, Duration)> = Vec::new();
        for (&(step, start), end) in starts.iter().zip(ends) {
            match rows.iter_mut().find(|it| it.0 == step) {
                Some(row) => *row = (step, row.1 + 1, row.2 + (end - start)),
                None => rows.push((step, 1, end - start)),
            }
        }
        let heading = format!("{:<18} {:>5} {:>9}", "step", "runs", "seconds");
        let line = |(step, runs, time): (&str, u32, Duration)| {
            format!("{step:<18} {runs:>5} {:>9.3}", time.as_secs_f64())
        };
        [heading]
            .into_iter()
            .chain(rows.into_iter().map(line))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_up_the_runs_of_each_step() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let starts = Mutex::new(vec![
            ("inline", at(0)),
            ("write", at(250)),
            ("inline", at(300)),
        ]);
        let lines = Timings { starts }.lines(at(1300));
        let words: Vec<Vec<&str>> = lines
            .iter()
            .map(|it| it.split_whitespace().collect())
            .collect();
        assert_eq!(
            words[1..],
            [["inline", "2", "1.250"], ["write", "1", "0.050"]]
        );
    }
}
