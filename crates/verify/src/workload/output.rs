//! Compares what a command printed, ignoring the parts that vary between runs of the same module.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::values::{Value, judge};
use crate::differs;

const UNITS: [&str; 9] = ["ns", "us", "µs", "μs", "ms", "s", "sec", "secs", "seconds"];
const TIME_KEYS: [&str; 4] = ["ms", "elapsed", "duration", "took"];
const SHOWN_BYTES: usize = 200;

#[derive(Default)]
pub struct Comparison {
    pub lines: usize,
    /// Of those, the ones that were compared in part or not at all.
    pub varying: usize,
    /// The first line that differs: its number, and the message.
    pub difference: Option<(usize, String)>,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a [u8],
    /// A hash of the words that have no digit.
    shape: u64,
}

/// `outputs` are those of the original module's runs, each with how far its frames were moved. Runs
/// with moved frames excuse only a printed stack address; any other output that depends on the
/// layout must match.
pub fn compare(
    stream: &str,
    outputs: &[(&[u8], u32)],
    candidate: &[u8],
    stack_bytes: u32,
) -> Comparison {
    let unmoved = outputs.iter().filter(|(_, shift)| *shift == 0);
    let references: Vec<_> = unmoved.map(|it| it.0).collect();
    let mut result = Comparison {
        lines: split(references[0]).count(),
        ..Comparison::default()
    };
    if references.iter().all(|it| *it == candidate) {
        return result;
    }
    let mut references: Vec<_> = references.iter().map(|it| lines(it)).collect();
    let moved = outputs.iter().filter(|(_, shift)| *shift != 0);
    let moved: Vec<_> = moved.map(|&(it, shift)| (lines(it), shift)).collect();
    let mut candidate = lines(candidate);
    align(&mut references, &mut candidate);
    result.varying = result.lines - references[0].len();
    for index in 0..references[0].len().max(candidate.len()) {
        let (before, after) = (references[0].get(index), candidate.get(index));
        let all: Vec<_> = references.iter().filter_map(|it| it.get(index)).collect();
        let number = before.or(after).expect("one is longer").number;
        let moved = moved.iter().filter_map(|(lines, shift)| {
            let at = lines.binary_search_by_key(&number, |it| it.number).ok()?;
            Some((&lines[at], *shift))
        });
        let moved: Vec<_> = moved.collect();
        if after.is_some_and(|after| before.is_some() && agrees(&all, &moved, after, stack_bytes)) {
            let is_exact = all.iter().all(|it| it.text == candidate[index].text);
            result.varying += usize::from(!is_exact);
            continue;
        }
        let (old, new) = excerpts(before, after);
        let mut message = differs(&format!("line {number} of {stream}"), old, new);
        if before.is_some() && moved.iter().any(|(it, _)| !agrees(&all, &[], it, 0)) {
            message += "\n  moving the first module's frames changes this line too";
        }
        result.difference = Some((number, message));
        break;
    }
    result
}

/// If the references' lines don't correspond one to one, keeps only the shapes that occur equally
/// often in each, and sorts them if their order varies.
fn align<'a>(references: &mut [Vec<Line<'a>>], candidate: &mut Vec<Line<'a>>) {
    let pair_up = |all: &[Vec<Line<'_>>]| {
        let shapes = |index: usize| all[index].iter().map(|it| it.shape);
        (1..all.len()).all(|index| shapes(index).eq(shapes(0)))
    };
    if pair_up(references) {
        return;
    }
    let mut counts = HashMap::new();
    for (index, lines) in references.iter().enumerate() {
        for line in lines {
            let none = || vec![0_usize; references.len()];
            counts.entry(line.shape).or_insert_with(none)[index] += 1;
        }
    }
    counts.retain(|_, each| each.iter().all(|&count| count == each[0]));
    for lines in references.iter_mut().chain([&mut *candidate]) {
        lines.retain(|line| counts.contains_key(&line.shape));
    }
    if !pair_up(references) {
        for lines in references.iter_mut().chain([candidate]) {
            lines.sort_by_key(|line| line.shape);
        }
    }
}

fn agrees(
    references: &[&Line<'_>],
    moved: &[(&Line<'_>, u32)],
    candidate: &Line<'_>,
    stack_bytes: u32,
) -> bool {
    let first = references[0];
    if first.text == candidate.text || first.shape != candidate.shape {
        return first.shape == candidate.shape;
    }
    let differs_in_spacing = words(first.text) == words(candidate.text);
    if differs_in_spacing && references.iter().all(|it| it.text == first.text) {
        return false;
    }
    let all = references
        .iter()
        .map(|&it| (it, 0))
        .chain(moved.iter().copied());
    let all: Vec<_> = all
        .map(|(it, shift)| (untimed_words(it.text), shift))
        .collect();
    let mut found = untimed_words(candidate.text).into_iter().enumerate();
    found.all(|(at, word)| {
        let others =
            (all.iter()).map(|(words, shift)| (words.get(at).copied().unwrap_or_default(), *shift));
        judge(others.clone().take(references.len()), word, 0) != Value::Different
            || judge(others, word, stack_bytes) == Value::Same
    })
}

/// The lines, with their numbers. Stack traces are left out, since optimizing changes them.
fn split(output: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let is_frame = |line: &[u8]| {
        let is_indented = line.first().is_some_and(u8::is_ascii_whitespace);
        (is_indented && line.trim_ascii_start().starts_with(b"at ") && line.contains(&b':'))
            || line.windows(7).any(|it| it == b"wasm://")
    };
    let lines = (1..).zip(output.split_inclusive(|&byte| byte == b'\n'));
    lines.filter(move |(_, line)| !is_frame(line))
}

fn lines(output: &[u8]) -> Vec<Line<'_>> {
    let line = |(number, text)| {
        let mut hasher = DefaultHasher::new();
        for word in untimed_words(text) {
            let has_digit = word.iter().any(u8::is_ascii_digit);
            (!has_digit).then_some(word).hash(&mut hasher);
        }
        let shape = hasher.finish();
        Line {
            number,
            text,
            shape,
        }
    };
    split(output).map(line).collect()
}

/// Each mark of punctuation is a word too.
fn words(line: &[u8]) -> Vec<&[u8]> {
    let is_in_word = |it: &u8| it.is_ascii_alphanumeric() || !it.is_ascii() || b"._-".contains(it);
    let words = line.chunk_by(|one, next| is_in_word(one) && is_in_word(next));
    words.filter(|it| !it[0].is_ascii_whitespace()).collect()
}

/// The words of a line, without durations. Those may agree among the original's runs by chance, and
/// still differ for the optimized module.
fn untimed_words(line: &[u8]) -> Vec<&[u8]> {
    let is_unit = |word: &[u8]| {
        let word = word.strip_suffix(b".").unwrap_or(word);
        UNITS.iter().any(|unit| unit.as_bytes() == word)
    };
    let is_key = |word: &&[u8]| {
        let is = |key: &&str| word.eq_ignore_ascii_case(key.as_bytes());
        TIME_KEYS.iter().any(is) || word.ends_with(b"_ms") || word.ends_with(b"Ms")
    };
    let mut kept: Vec<&[u8]> = Vec::new();
    let mut words = words(line).into_iter().peekable();
    while let Some(word) = words.next() {
        let digits = word.iter().take_while(|it| b"0123456789.".contains(it));
        let suffix = &word[digits.count()..];
        let mut earlier = kept.iter().rev().take(3);
        let key = earlier.find(|it| !matches!(**it, b":" | b"=" | b"\""));
        let is_duration = word[0].is_ascii_digit()
            && match suffix {
                [] => words.next_if(|it| is_unit(it)).is_some() || key.is_some_and(is_key),
                unit => is_unit(unit),
            };
        if !is_duration {
            kept.push(word);
        // Drop the parentheses too: test runners print "(12ms)" only for a slow test.
        } else if kept.last().is_some_and(|it| *it == b"(")
            && words.next_if(|it| *it == b")").is_some()
        {
            kept.pop();
        }
    }
    kept
}

/// Both lines, or of long ones the part where they start to differ.
fn excerpts(before: Option<&Line<'_>>, after: Option<&Line<'_>>) -> (String, String) {
    let [one, other] = [before, after].map(|line| line.map_or(&[][..], |it| it.text));
    let shared = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let start = shared.saturating_sub(SHOWN_BYTES / 2);
    let show = |text: &[u8]| {
        if text.is_empty() {
            return "no such line".to_owned();
        }
        let end = text.len().min(start + SHOWN_BYTES);
        let [head, tail] = [start > 0, end < text.len()].map(|cut| if cut { "..." } else { "" });
        let part = String::from_utf8_lossy(&text[start..end]);
        format!("{head}{}{tail}", part.trim_end_matches('\n'))
    };
    (show(one), show(other))
}
