//! Text to parse, and the name that errors give it.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, MAX_FILE_BYTES};

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    File { name: &'a str, text: &'a str },
    Argument(&'a str),
}

impl<'a> Source<'a> {
    /// What the paths in it are relative to.
    pub fn folder(self) -> &'a Path {
        match self {
            Source::File { name, .. } => Path::new(name).parent(),
            Source::Argument(_) => None,
        }
        .unwrap_or(Path::new(""))
    }

    /// An error at a byte offset into the text.
    pub fn error(self, offset: usize, message: String) -> Error {
        let (origin, line) = match self {
            Source::File { name, text } => {
                let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n');
                (name, Some(breaks.count() + 1))
            }
            Source::Argument(argument) => (argument, None),
        };
        Error {
            origin: origin.to_owned(),
            line,
            message,
        }
    }
}

/// Parses a whole file, keeping the position of every key and value.
pub(crate) fn parse_file<'a>(name: &str, text: &'a str) -> Result<Spanned<DeValue<'a>>, Error> {
    if text.len() > MAX_FILE_BYTES {
        return Err(Error::too_large(name));
    }
    match DeTable::parse(text) {
        Ok(table) => Ok(Spanned::new(
            table.span(),
            DeValue::Table(table.into_inner()),
        )),
        Err(error) => Err(Source::File { name, text }.error(
            error.span().map_or(0, |span| span.start),
            format!("not valid TOML: {}", error.message()),
        )),
    }
}

/// Parses the VALUE of `KEY=VALUE`: TOML, or else a bare word.
pub(crate) fn parse_argument<'a>(
    source: Source<'_>,
    value: &'a str,
) -> Result<Spanned<DeValue<'a>>, Error> {
    match DeValue::parse(value) {
        Ok(value) => Ok(value),
        Err(error) if value.starts_with(['[', '{', '"', '\'']) => Err(source.error(
            0,
            format!(
                "not valid TOML: {}; put the whole argument in single quotes, as in --set 'never=[\"*\"]'",
                error.message()
            ),
        )),
        Err(_) => Ok(Spanned::new(0..value.len(), DeValue::String(value.into()))),
    }
}
