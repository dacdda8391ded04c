//! The binary format of a profile, as `docs/profiles.md` describes it.
//!
//! A file is a sequence of records, so profiles merge by concatenation. A sealed record has a
//! checksum of its counts and omits functions that never ran. A running instance can do neither, so
//! it produces an unsealed record.

use super::identity::{Identity, hash};
use super::outline::Outline;
use super::tables::Element;
use super::targets::{ELEMENT_MASK, KEPT, Site};
use super::{Build, Layout, Profile, Tally};
use crate::ProfileError;
use crate::support::profile_error::VERSION;

const MAGIC: [u8; 4] = *b"\0iop";
pub const LENGTH_WORD: usize = 1;
const HEADER_WORDS: usize = 4;
const IDENTITY_WORDS: usize = 6;
/// The value of the checksum field in an unsealed record.
const UNSEALED: u64 = 0;

/// The kinds of record. Version 1 has only the first.
const PLAIN_BUILD: u64 = 0;
const STEERED_BUILD: u64 = 1;
const COMPILER_COUNTS: u64 = 2;

type Result<T> = std::result::Result<T, ProfileError>;

impl Profile {
    /// Reads one or more concatenated records, whether from a file or straight from an instance.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        match bytes.len() {
            0 => return Err(ProfileError::Empty),
            length if length > Self::MAX_BYTES => return Err(ProfileError::TooLarge),
            _ if !has_magic(bytes) => return Err(ProfileError::NotAProfile),
            _ => {}
        }
        let mut profile = Self::default();
        while !bytes.is_empty() {
            profile.add_record(&take_record(&mut bytes)?)?;
        }
        Ok(profile)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = Vec::from_iter(self.builds.iter().flat_map(Build::sealed));
        for bytes in &self.compiler_counts {
            let mut description = vec![COMPILER_COUNTS];
            push_bytes(&mut description, bytes);
            words.extend(head(&description, 0, seal(&[])));
        }
        words.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    fn add_record(&mut self, mut words: &[u64]) -> Result<()> {
        let header = take(&mut words, HEADER_WORDS as u64)?;
        let (description_hash, counts_hash) = (header[2], header[3]);
        let has_outlines = split(header[0]).1 > 1;
        let rest = words;
        let check_hashes = |counts: &[u64]| {
            intact(hash(rest[..rest.len() - counts.len()].iter().copied()) == description_hash)?;
            intact(counts_hash == UNSEALED || counts_hash == seal(counts))
        };
        let kind = match has_outlines {
            true => take(&mut words, 1)?[0],
            false => PLAIN_BUILD,
        };
        if kind == COMPILER_COUNTS {
            self.compiler_counts.push(take_bytes(&mut words)?);
            return check_hashes(words).and(intact(words.is_empty()));
        }
        intact(kind <= STEERED_BUILD)?;
        let layout = read_layout(&mut words, has_outlines)?;
        check_hashes(words)?;
        let tallies = read_tallies(words, &layout, counts_hash != UNSEALED)?;
        self.add(Build::new(layout, kind == STEERED_BUILD, tallies))
    }
}

impl Identity {
    /// How many words its counts take.
    pub fn words(&self) -> u64 {
        u64::from(self.counters) + u64::from(self.sites) * KEPT as u64
    }
}

impl Layout {
    pub fn count_words(&self) -> u64 {
        self.funcs.iter().map(Identity::words).sum()
    }

    pub fn unsealed_words(&self) -> u64 {
        (HEADER_WORDS + self.description(PLAIN_BUILD).len()) as u64 + self.count_words()
    }

    /// The words that come before an instance's counters.
    pub fn unsealed_head(&self) -> Vec<u64> {
        head(&self.description(PLAIN_BUILD), self.count_words(), UNSEALED)
    }

    fn description(&self, kind: u64) -> Vec<u64> {
        let lengths = join(self.funcs.len() as u32, self.elements.len() as u32);
        let mut description = vec![kind, lengths];
        for it in &self.funcs {
            let sizes = join(it.counters, it.sites);
            description.extend([it.symbol, it.name, it.control, it.code, it.context, sizes]);
        }
        let element = |it: &Element| join(it.func, u32::from(it.table) << 24 | it.index);
        description.extend(self.elements.iter().map(element));
        for Outline { name, marks } in &self.outlines {
            push_bytes(&mut description, name.as_bytes());
            let marks = Vec::from_iter(marks.iter().flat_map(|it| it.to_le_bytes()));
            push_bytes(&mut description, &marks);
        }
        description
    }
}

/// A record, up to its counts.
fn head(description: &[u64], count_words: u64, seal: u64) -> Vec<u64> {
    let header: [u64; HEADER_WORDS] = [
        join(u32::from_le_bytes(MAGIC), VERSION),
        (HEADER_WORDS + description.len()) as u64 + count_words,
        hash(description.iter().copied()),
        seal,
    ];
    [&header[..], description].concat()
}

/// The length, then the bytes, padded to a word with zeroes.
fn push_bytes(words: &mut Vec<u64>, bytes: &[u8]) {
    let word = |chunk: &[u8]| (chunk.iter().rev()).fold(0, |word, &it| word << 8 | u64::from(it));
    words.push(bytes.len() as u64);
    words.extend(bytes.chunks(8).map(word));
}

fn take_bytes(words: &mut &[u64]) -> Result<Vec<u8>> {
    let length = take(words, 1)?[0];
    let padded = take(words, length.div_ceil(8))?.iter();
    let bytes = padded.flat_map(|it| it.to_le_bytes());
    Ok(bytes.take(length as usize).collect())
}

impl Build {
    fn sealed(&self) -> Vec<u64> {
        let mut counts = Vec::new();
        for (identity, tally) in self.layout.funcs.iter().zip(&self.tallies) {
            match tally {
                Some(tally) => {
                    counts.extend(&tally.counters);
                    counts.extend(tally.sites.iter().flat_map(|site| site.0));
                }
                None => counts.extend((identity.counters > 0).then_some(0)),
            }
        }
        let kind = match self.is_steered {
            true => STEERED_BUILD,
            false => PLAIN_BUILD,
        };
        let description = self.layout.description(kind);
        [
            head(&description, counts.len() as u64, seal(&counts)),
            counts,
        ]
        .concat()
    }
}

fn seal(counts: &[u64]) -> u64 {
    hash(counts.iter().copied()).max(UNSEALED + 1)
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn split(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

/// Also true if `bytes` is a proper prefix of the magic number.
fn has_magic(bytes: &[u8]) -> bool {
    bytes.iter().zip(&MAGIC).all(|(byte, magic)| byte == magic)
}

fn take_record(bytes: &mut &[u8]) -> Result<Vec<u64>> {
    if !has_magic(bytes) {
        return Err(ProfileError::Damaged);
    }
    let (words, _) = bytes.as_chunks::<8>();
    let word = |index: usize| {
        let word = words.get(index).ok_or(ProfileError::Truncated);
        word.copied().map(u64::from_le_bytes)
    };
    let (_, version) = split(word(0)?);
    if !(1..=VERSION).contains(&version) {
        return Err(ProfileError::Version(version));
    }
    let length = usize::try_from(word(LENGTH_WORD)?).unwrap_or(usize::MAX);
    let record = words.get(..length).ok_or(ProfileError::Truncated)?;
    *bytes = &bytes[record.as_flattened().len()..];
    Ok(record.iter().copied().map(u64::from_le_bytes).collect())
}

fn take<'a>(words: &mut &'a [u64], count: u64) -> Result<&'a [u64]> {
    let taken = usize::try_from(count)
        .ok()
        .and_then(|count| words.split_off(..count));
    taken.ok_or(ProfileError::Damaged)
}

fn intact(condition: bool) -> Result<()> {
    condition.then_some(()).ok_or(ProfileError::Damaged)
}

fn read_tallies(mut words: &[u64], layout: &Layout, is_sealed: bool) -> Result<Vec<Option<Tally>>> {
    let mut tallies = Vec::new();
    for (identity, outline) in layout.funcs.iter().zip(&layout.outlines) {
        let ran = identity.counters > 0 && words.first() != Some(&0);
        intact(!ran || [0, identity.counters as usize].contains(&outline.marks.len()))?;
        let stored = match is_sealed && !ran {
            true => identity.words().min(1),
            false => identity.words(),
        };
        let counts = take(&mut words, stored)?;
        tallies.push(ran.then(|| {
            let (counters, sites) = counts.split_at(identity.counters as usize);
            Tally {
                counters: counters.to_vec(),
                sites: sites.as_chunks().0.iter().copied().map(Site).collect(),
            }
        }));
    }
    intact(words.is_empty())?;
    Ok(tallies)
}

fn read_outline(words: &mut &[u64]) -> Result<Outline> {
    let name = String::from_utf8(take_bytes(words)?).map_err(|_| ProfileError::Damaged)?;
    let marks = take_bytes(words)?;
    let marks = marks.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let marks = marks.collect();
    Ok(Outline { name, marks })
}

fn read_layout(words: &mut &[u64], has_outlines: bool) -> Result<Layout> {
    let (func_count, element_count) = split(take(words, 1)?[0]);
    let identity = |&[symbol, name, control, code, context, sizes]: &[u64; IDENTITY_WORDS]| {
        let (counters, sites) = split(sizes);
        Identity {
            symbol,
            name,
            control,
            code,
            context,
            counters,
            sites,
        }
    };
    let element = |&word: &u64| {
        let (func, place) = split(word);
        Element {
            table: (place >> 24) as u8,
            index: place & ELEMENT_MASK as u32,
            func,
        }
    };
    let funcs = take(words, u64::from(func_count) * IDENTITY_WORDS as u64)?;
    let layout = Layout {
        funcs: funcs.as_chunks().0.iter().map(identity).collect(),
        elements: take(words, element_count.into())?
            .iter()
            .map(element)
            .collect(),
        outlines: match has_outlines {
            true => ((0..func_count).map(|_| read_outline(words))).collect::<Result<_>>()?,
            false => vec![Outline::default(); func_count as usize],
        },
    };
    intact(
        layout
            .funcs
            .iter()
            .all(|it| it.counters > 0 || it.sites == 0),
    )?;
    intact(layout.elements.is_sorted() && layout.elements.iter().all(|it| it.func < func_count))?;
    Ok(layout)
}
