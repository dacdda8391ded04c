//! One `key = value`, and the checked ways to read its value.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::DeValue;

use crate::glob::Glob;
use crate::source::Source;
use crate::{Error, PerRound, suggest};

/// A much longer glob makes a regular expression that is too large to compile.
const MAX_GLOB_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    key_offset: usize,
    value: &'a Spanned<DeValue<'a>>,
    source: Source<'a>,
}

impl<'a> Entry<'a> {
    pub fn new(source: Source<'a>, key: &'a str, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self {
            key,
            key_offset: value.span().start,
            value,
            source,
        }
    }

    pub fn key_error(self, message: String) -> Error {
        self.source.error(self.key_offset, message)
    }

    fn value_error(self, problem: &str) -> Error {
        let message = format!("`{}` {problem}", self.key);
        self.source.error(self.value.span().start, message)
    }

    /// `example` is a valid value to show in the message.
    pub fn wrong_type(self, expected: &str, example: &str) -> Error {
        let found = match self.value.get_ref() {
            DeValue::String(text) => format!("the string {text:?}"),
            DeValue::Integer(_) | DeValue::Float(_) => "a number".to_owned(),
            DeValue::Boolean(flag) => format!("`{flag}`"),
            DeValue::Datetime(_) => "a date".to_owned(),
            DeValue::Array(_) => "a list".to_owned(),
            DeValue::Table(_) => "a table".to_owned(),
        };
        let key = self.key;
        self.value_error(&format!(
            "takes {expected}, not {found}; for example `{key} = {example}`"
        ))
    }

    /// The entries of a table, in the file's order, so that the first mistake is the one reported.
    pub fn table(self, example: &str) -> Result<Vec<Self>, Error> {
        let table = self.value.get_ref().as_table();
        let mut entries: Vec<_> = table
            .ok_or_else(|| self.wrong_type("a table", example))?
            .iter()
            .map(|(key, value)| Self {
                key: key.get_ref(),
                key_offset: key.span().start,
                value,
                source: self.source,
            })
            .collect();
        entries.sort_by_key(|entry| entry.key_offset);
        Ok(entries)
    }

    /// The entry under `key`, if this is a table that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        let entries = self.table("").ok()?;
        entries.into_iter().find(|entry| entry.key == key)
    }

    pub fn list(self, expected: &str, example: &str) -> Result<Vec<Self>, Error> {
        let items = self.value.get_ref().as_array();
        Ok(items
            .ok_or_else(|| self.wrong_type(expected, example))?
            .iter()
            .map(|item| Self::new(self.source, self.key, item))
            .collect())
    }

    /// Cheaper than a failing [`Self::table`], whose error counts the lines above it.
    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn flag(self) -> Result<bool, Error> {
        let flag = self.value.get_ref().as_bool();
        flag.ok_or_else(|| self.wrong_type("`true` or `false`", "true"))
    }

    pub fn word<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Error> {
        let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        let Some(word) = self.as_str() else {
            let expected = format!("one of `{}`", words.join("`, `"));
            return Err(self.wrong_type(&expected, &format!("{:?}", words[0])));
        };
        match choices.iter().find(|choice| choice.0 == word) {
            Some(choice) => Ok(choice.1),
            None => {
                let remedy = suggest::one_of(word, &words);
                Err(self.value_error(&format!("cannot be {word:?}; {remedy}")))
            }
        }
    }

    pub fn number(self) -> Result<f64, Error> {
        if !self.value.get_ref().is_integer() && !self.value.get_ref().is_float() {
            return Err(self.wrong_type("a number", "5"));
        }
        match f64::deserialize(self.value.clone().into_deserializer()) {
            Ok(number) if number.is_finite() => Ok(number),
            Ok(number) => Err(self.value_error(&format!(
                "cannot be {number}; give a finite number, such as 5"
            ))),
            Err(_) => Err(self.value_error("is out of range; give a number nearer to 0")),
        }
    }

    pub fn non_negative(self) -> Result<f64, Error> {
        match self.number()? {
            number if number < 0.0 => Err(self.value_error(&format!(
                "cannot be negative, and is {number}; give 0 or more"
            ))),
            number => Ok(number),
        }
    }

    pub fn count(self, least: u32) -> Result<u32, Error> {
        let number = self.number()?;
        let problem = if number < 0.0 {
            format!("cannot be negative, and is {number}; give {least} or more")
        } else if number < f64::from(least) {
            format!("cannot be {number}; give {least} or more")
        } else if number > f64::from(u32::MAX) {
            format!("is too large; give at most {}", u32::MAX)
        } else if number.fract() != 0.0 {
            let rounded = number.round();
            format!("cannot be {number}; give a whole number, such as {rounded}")
        } else {
            return Ok(number as u32);
        };
        Err(self.value_error(&problem))
    }

    /// A number of bytes, a size such as `"150 kB"`, or `"none"` to lift an earlier layer's limit.
    pub fn byte_limit(self) -> Result<Option<u32>, Error> {
        match self.as_str() {
            None => self.count(0).map(Some),
            Some("none") => Ok(None),
            Some(text) => parse_size(text).map(Some).ok_or_else(|| {
                self.value_error(&format!(
                    "cannot be {text:?}; give bytes, or a size below 4 GiB in B, kB, MB, KiB or MiB, such as \"150 kB\""
                ))
            }),
        }
    }

    /// A number, or a list of them, each read by `read`.
    pub fn per_round(self, read: fn(Self) -> Result<f64, Error>) -> Result<PerRound, Error> {
        if !self.value.get_ref().is_array() {
            return Ok(read(self)?.into());
        }
        let items = self.list("a list of numbers", "[5, 10]")?;
        if items.is_empty() {
            return Err(self.value_error(
                "cannot be an empty list; give one number for each round, such as [5, 10]",
            ));
        }
        let numbers = items.into_iter().map(read).collect::<Result<_, _>>()?;
        Ok(PerRound(numbers))
    }

    /// A file's path, or `false` to lift the one that an earlier layer set.
    pub fn optional_path(self) -> Result<Option<PathBuf>, Error> {
        match (self.as_str(), self.flag()) {
            (Some(""), _) => Err(self.value_error("cannot be empty; give a path, or `false`")),
            (Some(path), _) => Ok(Some(self.source.folder().join(path))),
            (None, Ok(false)) => Ok(None),
            (None, _) => Err(self.wrong_type("a path or `false`", "\"typical.profile\"")),
        }
    }

    /// The items of a list of paths. One path may stand for the list.
    pub fn paths(self) -> Result<Vec<Self>, Error> {
        match self.as_str() {
            Some(_) => Ok(vec![self]),
            None => self.list("a path or a list of paths", r#"["tuned.toml"]"#),
        }
    }

    pub fn path(self) -> Result<PathBuf, Error> {
        match self.as_str() {
            Some("") => Err(self.value_error("cannot be empty; give a path")),
            Some(path) => Ok(self.source.folder().join(path)),
            None => Err(self.wrong_type("strings in its list", r#"["tuned.toml"]"#)),
        }
    }

    pub fn glob(self) -> Result<String, Error> {
        let glob = self.as_str();
        let glob = glob.ok_or_else(|| self.wrong_type("a glob", "\"my_crate::*\""))?;
        if glob.is_empty() {
            return Err(self.value_error("has an empty glob; \"*\" matches every function"));
        }
        if glob.len() > MAX_GLOB_BYTES {
            return Err(self.value_error(&format!(
                "has a glob that is past the limit of {MAX_GLOB_BYTES} bytes; shorten it with `*`"
            )));
        }
        match Glob::new(glob) {
            Ok(_) => Ok(glob.to_owned()),
            Err(error) => Err(self.value_error(&format!("has the invalid glob {glob:?}: {error}"))),
        }
    }

    pub fn names(self) -> Result<Vec<String>, Error> {
        let example = format!("[{:?}]", self.as_str().unwrap_or("outline"));
        let read = |item: Self| {
            let name = item.as_str().map(str::to_owned);
            name.ok_or_else(|| item.wrong_type("strings in its list", &example))
        };
        (self.list("a list of names", &example)?.into_iter())
            .map(read)
            .collect()
    }

    pub fn globs(self) -> Result<Vec<String>, Error> {
        let example = format!("[{:?}]", self.as_str().unwrap_or("my_crate::*"));
        let read = |item: Self| match item.as_str() {
            Some(_) => item.glob(),
            None => Err(item.wrong_type("strings in its list", &example)),
        };
        let items = self.list("a list of globs", &example)?;
        items.into_iter().map(read).collect()
    }
}

fn parse_size(text: &str) -> Option<u32> {
    let number = text.trim_end_matches(|it: char| it.is_ascii_alphabetic());
    let unit: u32 = match &*text[number.len()..].to_ascii_lowercase() {
        "" | "b" => 1,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "kib" => 1 << 10,
        "mib" => 1 << 20,
        _ => return None,
    };
    let bytes = (number.trim().parse::<f64>().ok()? * f64::from(unit)).round();
    (0.0..=f64::from(u32::MAX))
        .contains(&bytes)
        .then_some(bytes as u32)
}
