//! Looks up an address in a module's DWARF.

use std::collections::HashMap;
use std::fmt;

use addr2line::gimli::{Dwarf, EndianSlice, Error, LittleEndian};
use addr2line::{Context, Location};
use inline_opt_core::demangle;

pub(super) struct Lines<'a>(Result<Context<EndianSlice<'a, LittleEndian>>, Error>);

/// One frame of the source program.
#[derive(Default)]
pub(super) struct Source {
    pub name: Option<String>,
    /// `FILE:LINE:COLUMN`, as far as those are known.
    location: Option<String>,
}

impl<'a> Lines<'a> {
    /// `sections` are the module's custom ones, by name.
    pub fn new(sections: HashMap<&str, &'a [u8]>) -> Self {
        let dwarf = Dwarf::load(|id| {
            let data = sections.get(id.name()).copied().unwrap_or_default();
            Ok(EndianSlice::new(data, LittleEndian))
        });
        Self(dwarf.and_then(Context::from_dwarf))
    }

    /// The innermost first. `address` counts from the start of the code section's contents.
    pub fn at(&self, address: u64) -> Result<Vec<Source>, Error> {
        let context = self.0.as_ref().map_err(|error| *error)?;
        let mut frames = context.find_frames(address).skip_all_loads()?;
        let mut sources = Vec::new();
        while let Some(frame) = frames.next()? {
            let raw = frame
                .function
                .as_ref()
                .map(|it| it.raw_name())
                .transpose()?;
            sources.push(Source {
                name: raw.map(|raw| demangle(&raw).unwrap_or_else(|| raw.into_owned())),
                location: frame.location.and_then(|it| describe(&it)),
            });
        }
        Ok(sources)
    }
}

/// Code that was merged from several lines has line 0.
fn describe(location: &Location<'_>) -> Option<String> {
    let numbers = [location.line, location.column].into_iter();
    let known = numbers.map_while(|it| it.filter(|&number| number > 0));
    Some(known.fold(location.file?.to_owned(), |text, it| format!("{text}:{it}")))
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("<unknown>"))?;
        (self.location.iter()).try_for_each(|location| write!(f, " ({location})"))
    }
}
