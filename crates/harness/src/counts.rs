//! Reads the profile out of an instrumented instance.

use anyhow::Result;
use inline_opt_core::{Profile, collect_profile};
use wasmtime::{Instance, Store};

/// The profile of an instrumented module's instance so far.
pub fn collect<T>(store: &mut Store<T>, instance: Instance) -> Result<Vec<u8>> {
    let word = instance.get_typed_func::<u32, u64>(&mut *store, Profile::EXPORT)?;
    let bytes = collect_profile(|index| word.call(&mut *store, index))?;
    Ok(Profile::from_bytes(&bytes)?.to_bytes())
}

/// Node sends a profile as its words, in decimal.
pub fn from_words(words: &[String]) -> Result<Vec<u8>> {
    let bytes = words.iter().map(|word| word.parse().map(i64::to_le_bytes));
    Ok(bytes.collect::<Result<Vec<_>, _>>()?.concat())
}
