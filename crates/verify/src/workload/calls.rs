//! Compares the calls that crossed a module's boundary, ignoring what varies among the references:
//! the runs of the original module. The candidate is the run of the optimized one.
//!
//! An instance's log has a line for each event. Its fields are separated by tabs.
//!
//! | Line | Event |
//! |---|---|
//! | `E name args...` | The host calls an export, or a function in a table |
//! | `C name args...` | The same, while another call is under way |
//! | `I name args...` | The module calls an import |
//! | `R results...` | The innermost call returns |
//! | `T what` | It traps or throws |
//! | `B count hash` | So many calls, late in a long log |

use std::collections::{HashMap, HashSet};

use super::runs::Reference;
use super::values::{Value, judge};
use crate::differs;

/// Past this many instances without an equal, they are paired in order and not by likeness.
const MAX_SEARCHED: usize = 100;

#[derive(Default)]
pub struct Comparison {
    pub compared: usize,
    /// Of those, the ones that trapped or threw.
    pub traps: usize,
    /// Calls whose arguments, results or order differ among the references.
    pub varying: usize,
    /// Calls from the first stack overflow onwards.
    pub exhausted: usize,
    /// The first difference: the instance and the line, and the message.
    pub difference: Option<((usize, usize), String)>,
}

#[derive(Clone, Copy)]
struct Event<'a> {
    kind: &'a str,
    /// Empty for a return or a throw.
    name: &'a str,
    values: &'a str,
}

/// Identifies one argument or result of one function: event kind, function name and position.
type Column<'a> = (&'a str, &'a str, usize);

/// The logs of one instance.
struct Logs<'a> {
    /// Each reference's log, with how far its frames were moved.
    references: Vec<(&'a str, u32)>,
    candidate: &'a str,
}

/// A value or an event on which the references agree and the candidate differs.
struct Mismatch<'a> {
    line: usize,
    /// `None` if the events themselves differ.
    column: Option<Column<'a>>,
    /// The host has passed this call something that varies among the references.
    has_varying_input: bool,
    calls_before: usize,
    within: Option<Event<'a>>,
    before: Option<Event<'a>>,
    after: Option<Event<'a>>,
}

/// What varies among the references.
#[derive(Default)]
struct Noise<'a> {
    anywhere: HashSet<Column<'a>>,
    /// The columns that vary even when the call's input does not.
    by_itself: HashSet<Column<'a>>,
}

/// A stack address may differ by up to `stack_bytes`. `is_cut_short` means that the candidate was
/// killed.
pub fn compare(
    references: &[Reference],
    candidate: &[String],
    stack_bytes: u32,
    is_cut_short: bool,
) -> Comparison {
    let first = &references[0].run.logs;
    let partners: Vec<_> = (references.iter())
        .map(|it| (pair_up(first, &it.run.logs), it.shift))
        .collect();
    let is_count_steady = references.iter().all(|it| it.run.logs.len() == first.len());
    let mut result = Comparison::default();
    for (index, after) in pair_up(first, candidate).into_iter().enumerate() {
        let references = partners.iter().map(|(logs, by)| Some((logs[index]?, *by)));
        let (Some(references), Some(candidate)) = (references.collect(), after) else {
            result.varying += count_calls(&first[index]);
            continue;
        };
        let logs = Logs {
            references,
            candidate,
        };
        let mismatch = logs.compare(stack_bytes, &mut result);
        if let Some(mismatch) = mismatch.filter(|it| it.after.is_some() || !is_cut_short) {
            let instance = (first.len() > 1).then_some(index + 1);
            result.difference = Some(((index, mismatch.line), mismatch.describe(instance)));
            return result;
        }
    }
    if is_count_steady && candidate.len() != first.len() && !is_cut_short {
        let message = differs("the number of instances", first.len(), candidate.len());
        result.difference = Some(((first.len(), 0), message));
    }
    result
}

/// For each of `logs`, the most similar of `others`, since test runners start their workers in any
/// order.
fn pair_up<'a>(logs: &[String], others: &'a [String]) -> Vec<Option<&'a str>> {
    let mut equals = HashMap::<&str, Vec<usize>>::new();
    for (index, log) in others.iter().enumerate().rev() {
        equals.entry(log).or_default().push(index);
    }
    let mut partners: Vec<_> = (logs.iter())
        .map(|log| equals.get_mut(log.as_str())?.pop())
        .collect();
    let mut free: Vec<_> = equals.into_values().flatten().collect();
    free.sort_unstable_by(|a, b| b.cmp(a));
    let single: Vec<_> = (0..logs.len()).filter(|&i| partners[i].is_none()).collect();
    if (2..=MAX_SEARCHED).contains(&free.len().max(single.len())) {
        let mut pairs = Vec::new();
        for (&own, &other) in single.iter().flat_map(|i| free.iter().map(move |j| (i, j))) {
            let lines = logs[own].lines().zip(others[other].lines()).take(10_000);
            let alike = lines.filter(|(a, b)| a == b).count();
            pairs.push((std::cmp::Reverse(alike), own, other));
        }
        pairs.sort_unstable();
        let mut taken = HashSet::new();
        for (_, own, other) in pairs {
            if partners[own].is_none() && taken.insert(other) {
                partners[own] = Some(other);
            }
        }
    } else {
        single.into_iter().for_each(|i| partners[i] = free.pop());
    }
    let log = |index: Option<usize>| Some(others[index?].as_str());
    partners.into_iter().map(log).collect()
}

impl<'a> Logs<'a> {
    fn compare(&self, stack_bytes: u32, tally: &mut Comparison) -> Option<Mismatch<'a>> {
        let whole = self.references[0].0;
        let logs = self.references.iter().map(|it| before_overflow(it.0));
        let is_exhausted = (logs.clone().zip(&self.references)).any(|(cut, it)| cut != it.0);
        let mut logs: Vec<_> = logs.map(|log| log.lines().map(Event::parse)).collect();
        let mut candidate = self.candidate.lines().map(Event::parse);
        let (mut noise, mut mismatches) = (Noise::default(), Vec::new());
        // The calls in progress, each with whether the module's values in it agree among the
        // references.
        let mut open: Vec<(Event<'a>, bool)> = Vec::new();
        let (mut begun, mut has_varying_input) = (0, false);
        let (mut events, mut noted) = (Vec::new(), HashSet::new());
        for line in 0.. {
            events.clear();
            events.extend(logs.iter_mut().map(Iterator::next));
            let (before, after) = (events[0], candidate.next());
            let head = |event: &Option<Event<'a>>| event.map(|it| (it.kind, it.name));
            if events.iter().any(|it| head(it) != head(&before))
                || (before.is_none() && (is_exhausted || after.is_none()))
            {
                break;
            }
            has_varying_input &= before.is_none_or(|it| it.kind != "E");
            let within = open.last().map(|it| it.0);
            let mut note = |column, has_varying_input| {
                let mismatch = || Mismatch {
                    line,
                    column,
                    has_varying_input,
                    calls_before: begun,
                    within,
                    before,
                    after,
                };
                // Keep only the first of each kind: whatever excuses it excuses the later ones too.
                mismatches.extend(noted.insert((column, has_varying_input)).then(mismatch));
            };
            let (Some(before), Some(after), true) = (before, after, head(&before) == head(&after))
            else {
                note(None, has_varying_input);
                break;
            };

            let call = within.filter(|_| before.ends_call()).unwrap_or(before);
            let is_input = (call.kind == "I") == before.ends_call() && before.kind != "B";
            let mut is_steady = true;
            let all_agree = (events.iter().flatten()).all(|it| it.values == after.values);
            let all = events.iter().flatten().chain([&after]);
            let count = (!all_agree).then(|| all.map(|it| it.values.split('\t').count()).max());
            for position in 0..count.flatten().unwrap_or(0) {
                let column = (before.kind, call.name, position);
                let values = events.iter().flatten().map(|it| it.value(position));
                let shifts = self.references.iter().map(|it| it.1);
                match judge(values.zip(shifts), after.value(position), stack_bytes) {
                    Value::Same => continue,
                    Value::Different => note(Some(column), has_varying_input),
                    Value::Varies => {
                        noise.add(column, is_input || !has_varying_input);
                        is_steady &= is_input;
                    }
                }
                has_varying_input |= is_input;
            }

            begun += before.calls();
            if before.kind == "B" {
                tally.add(before.calls(), is_steady);
            } else if !before.ends_call() {
                open.push((before, is_steady));
            } else if let Some((_, began_steady)) = open.pop() {
                tally.add(1, began_steady && is_steady);
                tally.traps += usize::from(began_steady && is_steady && before.kind == "T");
            }
        }
        // A call that never ends, such as `exit`, has been compared as far as it went.
        let rest = count_calls(whole) - begun;
        for (_, is_steady) in open {
            tally.add(1, is_steady && rest == 0);
        }
        match is_exhausted {
            true => tally.exhausted += rest,
            false => tally.varying += rest,
        }
        mismatches.into_iter().find(|it| !noise.explains(it))
    }
}

/// Cuts a log before the call that overflowed the stack, since the depth at which that happens is
/// not part of a module's behaviour.
fn before_overflow(log: &str) -> &str {
    let Some(overflow) = log.find("\nT\tout of stack\n") else {
        return log;
    };
    &log[..log[..overflow].rfind("\nE\t").unwrap_or(0)]
}

fn count_calls(log: &str) -> usize {
    log.lines().map(|line| Event::parse(line).calls()).sum()
}

impl Comparison {
    fn add(&mut self, calls: usize, are_steady: bool) {
        match are_steady {
            true => self.compared += calls,
            false => self.varying += calls,
        }
    }
}

impl<'a> Noise<'a> {
    fn add(&mut self, column: Column<'a>, is_by_itself: bool) {
        self.anywhere.insert(column);
        self.by_itself.extend(is_by_itself.then_some(column));
    }

    /// Whether the mismatch is in a column that varies at other calls. A value with few choices,
    /// such as a coin flip, may agree among the references by chance.
    fn explains(&self, mismatch: &Mismatch<'a>) -> bool {
        mismatch.column.is_some_and(|column| {
            self.by_itself.contains(&column)
                || (mismatch.has_varying_input && self.anywhere.contains(&column))
        })
    }
}

impl<'a> Event<'a> {
    fn parse(line: &'a str) -> Self {
        let field = |text: &'a str| text.split_once('\t').unwrap_or((text, ""));
        let (kind, rest) = field(line);
        let (name, values) = match kind {
            "R" | "T" => ("", rest),
            _ => field(rest),
        };
        Self { kind, name, values }
    }

    fn ends_call(&self) -> bool {
        matches!(self.kind, "R" | "T")
    }

    fn calls(&self) -> usize {
        match self.kind {
            "B" => self.name.parse().unwrap_or(0),
            _ => usize::from(!self.ends_call()),
        }
    }

    fn value(&self, position: usize) -> &'a [u8] {
        self.values
            .split('\t')
            .nth(position)
            .unwrap_or("")
            .as_bytes()
    }

    fn show(&self) -> String {
        let (name, values) = (self.name, self.values.replace('\t', ", "));
        match self.kind {
            "R" if values.is_empty() => "returns".to_owned(),
            "R" => format!("returns {values}"),
            "T" => format!("throws {values}"),
            "B" => format!("{name} calls with the hash {values}"),
            _ => format!("{name}({values})"),
        }
    }
}

impl Mismatch<'_> {
    fn describe(&self, instance: Option<usize>) -> String {
        let show = |event: Option<Event<'_>>| event.map_or("none".to_owned(), |it| it.show());
        let ends_call = |event: Option<Event<'_>>| event.is_some_and(|it| it.ends_call());
        let mut what = instance.map_or(String::new(), |it| format!("in instance {it}, "));
        if let Some(call) = self.within {
            what += &format!("in {}, ", call.show());
        }
        what += match ends_call(self.before) && ends_call(self.after) {
            true => "the outcome",
            false => "the next call",
        };
        let message = differs(&what, show(self.before), show(self.after));
        format!("{message}\n  calls begun by then: {}", self.calls_before)
    }
}
