//! Chooses the calls: what to call next, with which arguments, and when to stop.

use std::ops::RangeInclusive;

use fastrand::Rng;
use wasmtime::ValType;

use crate::call::{Call, Target};
use crate::host::Outcome;
use crate::run::Step;
use crate::subject::Subject;
use crate::{Options, arguments};

/// Toolchains have the host call these first, in this order.
const INITIALIZERS: [&str; 4] = [
    "__wasm_apply_data_relocs",
    "__wasm_call_ctors",
    "_initialize",
    "__wbindgen_start",
];
/// Enough for most calls. Generated arguments often make a loop that never ends.
const SHORT_FUEL: u64 = 10_000_000;
/// A larger allowance, divided among the exports, for those that never finish on `SHORT_FUEL`.
pub const LONG_FUEL: u64 = 4_000_000_000;
/// An export gets the long fuel after this many calls that all ran out.
const SHORT_TRIES: u32 = 2;
/// Rounds go on until there were this many calls, or until this much work is done.
const ENOUGH_CALLS: usize = 2000;
const ENOUGH_WORK: u64 = 1_000_000_000;
/// Looking at this many bytes of memory is as much work as one unit of fuel.
const BYTES_PER_WORK: usize = 4;
/// The largest argument of the first round.
const SMALL: i64 = 8;
/// Enough to try most small arguments.
const PLAIN_ROUNDS: u32 = 16;
/// Few table entries are called: they are mostly internal functions, which random arguments suit
/// least.
const ELEMENTS_PER_ROUND: usize = 32;

pub struct Planner<'a> {
    options: &'a Options,
    rng: Rng,
    constants: &'a [i64],
    /// Where frames may be, and static data. No argument points there, since only an address from
    /// the program may reach those.
    forbidden: Vec<RangeInclusive<i64>>,
    /// It makes only the sessions that [`are_plain`].
    is_plain: bool,
    entries: Vec<Entry>,
    initializers: Vec<Call>,
    /// The entries that this round has yet to call.
    queue: Vec<usize>,
    /// The entry of the latest call, unless that was an initializer.
    current: Option<usize>,
    /// What the calls of this session have returned, such as addresses from an allocator.
    results: Vec<i64>,
    calls_in_session: usize,
    rounds: u32,
    calls: usize,
    work: u64,
}

struct Entry {
    target: Target,
    params: Vec<ValType>,
    /// How many calls ran out of fuel, stack or heap before any finished.
    failed_tries: u32,
    has_finished: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        subject: &'a Subject,
        targets: Vec<(Target, Vec<ValType>)>,
        options: &'a Options,
        is_plain: bool,
    ) -> Self {
        let initializers = INITIALIZERS.map(|name| Call {
            target: Target::Export(name.to_owned()),
            args: Vec::new(),
            fuel: options.fuel.map_or(LONG_FUEL, u64::from),
        });
        let is_exported = |call: &Call| {
            (targets.iter()).any(|(target, params)| *target == call.target && params.is_empty())
        };
        let initializers = initializers.into_iter().filter(is_exported).collect();
        let entry = |(target, params)| Entry {
            target,
            params,
            failed_tries: 0,
            has_finished: false,
        };
        let frames =
            (subject.stack.as_ref()).map(|it| (it.floor.midpoint(it.top).into(), it.top.into()));
        let data = (subject.static_data.as_ref()).map(|it| (it.start as i64, it.end as i64));
        Self {
            options,
            rng: Rng::with_seed(options.seed),
            constants: &subject.constants,
            forbidden: (frames.into_iter().chain(data))
                .map(|(low, high)| low.max(SMALL + 1)..=high)
                .collect(),
            is_plain,
            entries: targets.into_iter().map(entry).collect(),
            initializers,
            queue: Vec::new(),
            current: None,
            results: Vec::new(),
            calls_in_session: 0,
            rounds: 0,
            calls: 0,
            work: 0,
        }
    }

    /// Whether there is more to call. If so, the calls that follow are for a fresh instance.
    pub fn begin_session(&mut self) -> bool {
        self.results.clear();
        self.calls_in_session = 0;
        self.has_next()
    }

    /// `None` ends the session.
    pub fn next_call(&mut self) -> Option<Call> {
        const SESSION_CALLS: usize = 12;
        self.current = None;
        self.calls_in_session += 1;
        if let Some(call) = self.initializers.get(self.calls_in_session - 1) {
            return Some(call.clone());
        }
        let limit = match self.is_plain {
            true => self.initializers.len() + 1,
            false => SESSION_CALLS,
        };
        if self.calls_in_session > limit || !self.has_next() {
            return None;
        }
        let index = *self.current.insert(self.queue.pop()?);
        self.calls += 1;
        let params = self.entries[index].params.clone();
        let fuel = match self.entries[index].failed_tries {
            ..SHORT_TRIES => SHORT_FUEL,
            _ => (LONG_FUEL / self.exports().count().max(1) as u64).max(SHORT_FUEL),
        };
        Some(Call {
            target: self.entries[index].target.clone(),
            args: params.iter().map(|ty| self.argument(ty)).collect(),
            fuel: self.options.fuel.map_or(fuel, u64::from),
        })
    }

    /// Takes note of how the latest call went.
    pub fn learn(&mut self, step: &Step) {
        let states = step.imports.iter().filter_map(|call| call.state.as_ref());
        let bytes: usize = states.chain([&step.state]).map(|it| it.bytes()).sum();
        self.work += step.fuel + (bytes / BYTES_PER_WORK) as u64;
        let Some(entry) = self.current.map(|index| &mut self.entries[index]) else {
            // An initializer that fails with stub imports would end every session, so stop calling
            // it.
            if !step.leaves_instance_usable() {
                self.initializers.truncate(self.calls_in_session - 1);
            }
            return;
        };
        match &step.outcome {
            Outcome::Exhausted(_) => entry.failed_tries += u32::from(!entry.has_finished),
            _ => entry.has_finished = true,
        }
        if let Outcome::Returned(values) = &step.outcome {
            let numbers = values.split(' ').filter_map(|it| it.parse::<i64>().ok());
            self.results.extend(numbers);
        }
    }

    fn has_next(&mut self) -> bool {
        if self.queue.is_empty() {
            self.plan_round();
        }
        !self.queue.is_empty()
    }

    fn plan_round(&mut self) {
        let is_enough = match self.options.calls {
            Some(calls) => self.rounds >= calls.get(),
            None if self.is_plain && self.rounds >= PLAIN_ROUNDS => true,
            None => self.rounds >= 2 && (self.calls >= ENOUGH_CALLS || self.work >= ENOUGH_WORK),
        };
        let awaits_long_fuel = |entry: &Entry| {
            self.options.fuel.is_none() && !entry.has_finished && entry.failed_tries <= SHORT_TRIES
        };
        let exports = self.exports();
        self.queue =
            (exports.filter(|&it| !is_enough || awaits_long_fuel(&self.entries[it]))).collect();
        if !is_enough {
            let elements = self.exports().count()..self.entries.len();
            let chosen = self.rng.choose_multiple(elements, ELEMENTS_PER_ROUND);
            self.queue.extend(chosen);
        }
        self.rng.shuffle(&mut self.queue);
        self.rounds += 1;
    }

    /// The indices of the exports in `entries`, which come before the table entries.
    fn exports(&self) -> std::ops::Range<usize> {
        0..(self.entries).partition_point(|it| matches!(it.target, Target::Export(_)))
    }

    fn argument(&mut self, ty: &ValType) -> String {
        match ty {
            ValType::I32 => self.integer(32).to_string(),
            ValType::I64 => self.integer(64).to_string(),
            ValType::F32 | ValType::F64 => arguments::float(&mut self.rng),
            ValType::V128 => format!("{:#x}", self.rng.u128(..)),
            ValType::Ref(ty) if ty.is_nullable() && self.rng.u8(..4) == 0 => "null".to_owned(),
            ValType::Ref(_) => self.rng.u8(..8).to_string(),
        }
    }

    fn integer(&mut self, bits: u32) -> i64 {
        loop {
            let rng = &mut self.rng;
            let value = match rng.u8(..10) {
                // Small arguments in the first round, since those are the likeliest to get far.
                _ if self.rounds == 1 || self.is_plain => Some(rng.i64(0..=SMALL)),
                0..3 => rng.choice(&self.results).copied(),
                3..5 => (rng.choice(self.constants))
                    .map(|it| it.wrapping_add([0, 0, 1, -1][rng.usize(..4)])),
                _ => Some(arguments::integer(rng, bits)),
            };
            let value = value.map(|value| (value << (64 - bits)) >> (64 - bits));
            let is_allowed = |value: &i64| !self.forbidden.iter().any(|it| it.contains(value));
            if let Some(value) = value.filter(is_allowed) {
                return value;
            }
        }
    }
}

/// Whether a session is one call with small arguments, after the initializers.
pub fn are_plain(calls: &[Call]) -> bool {
    let is_large = |arg: &String| arg.parse().is_ok_and(|it: i64| !(0..=SMALL).contains(&it));
    let is_initializer = |call: &Call| matches!(&call.target, Target::Export(name) if INITIALIZERS.contains(&&**name));
    calls.split_last().is_none_or(|(last, earlier)| {
        earlier.iter().all(is_initializer) && !last.args.iter().any(is_large)
    })
}
