//! Holds an output to the wipes of its input: a secret that the input leaves nowhere in the stack
//! is left nowhere by the output. The rest of memory is compared anyway.

use std::collections::BTreeSet;

use super::Stack;
use crate::oracle::{Outcome, Step, Trace};

impl Stack {
    /// The first call that returns with a secret left in `after` alone.
    pub fn first_leak(&self, before: &Trace, after: &Trace) -> Option<String> {
        let events = before.steps.iter().flat_map(|step| &step.events);
        let secrets: BTreeSet<_> = events.filter_map(|event| secret(event)).collect();
        if secrets.is_empty() {
            return None;
        }
        let mut old = vec![0; self.bytes.len()];
        let mut new = old.clone();
        before.first_in_steps(after, |before, after| {
            self.replay(before, &mut old);
            self.replay(after, &mut new);
            let Outcome::Returned(_) = before.outcome else {
                return None;
            };
            secrets.iter().find_map(|secret| {
                let find = |bytes: &[u8]| bytes.windows(secret.len()).position(|it| it == secret);
                let offset = find(&new).filter(|_| find(&old).is_none())?;
                let address = self.bytes.start as usize + offset;
                Some(format!("the secret {secret:02x?} is left at {address:#x}"))
            })
        })
    }

    /// Brings a copy of the stack's bytes up to the end of `step`.
    fn replay(&self, step: &Step, stack: &mut [u8]) {
        for (address, row) in self.rows(step) {
            let rest = &mut stack[(address - self.bytes.start) as usize..];
            (rest.iter_mut().zip(row)).for_each(|(byte, new)| *byte = new);
        }
    }
}

/// The bytes that `host.secret(value)` declares: those of the value, up to the last that is not zero.
fn secret(event: &str) -> Option<Vec<u8>> {
    let value = event.strip_prefix("host.secret(")?.strip_suffix(')')?;
    let bytes = value.parse::<i32>().ok()?.to_le_bytes();
    Some(bytes[..=bytes.iter().rposition(|&byte| byte != 0)?].to_vec())
}
