//! Reads and writes single keys in the user's settings, for the playground's form.

use inline_opt_config::Config;
use serde::Deserialize;
use toml_edit::{Array, Item};

use crate::document::{Document, remove, set_keeping_comment};
use crate::failure::Failure;

#[derive(Deserialize)]
pub struct Assignment {
    key: String,
    /// Empty to remove the key.
    words: Vec<String>,
    is_list: bool,
}

/// The strings that each of `keys` holds: one, a list of them, or none if it is not set.
pub fn read(
    text: &str,
    profile: Option<&str>,
    keys: &[String],
) -> Result<Vec<Vec<String>>, Failure> {
    let (config, document) = parse(text)?;
    let words = |key: &String| {
        let item = find(&config, &document, profile, key).map(|it| it.1);
        let listed = item.and_then(Item::as_array).into_iter().flatten();
        let words = listed.filter_map(|it| it.as_str());
        words
            .chain(item.and_then(Item::as_str))
            .map(str::to_owned)
            .collect()
    };
    Ok(keys.iter().map(words).collect())
}

/// Changes the entry that [`read`] gives, or adds one.
pub fn write(text: &str, profile: Option<&str>, new: &Assignment) -> Result<String, Failure> {
    let (config, mut document) = parse(text)?;
    let found = find(&config, &document, profile, &new.key).map(|it| it.0);
    let path = found.unwrap_or_else(|| document.settings_path());
    let table = document.table(&path);
    match &new.words[..] {
        [] => remove(table, &new.key),
        [word] if !new.is_list => set_keeping_comment(&mut table[&new.key], word),
        words => set_keeping_comment(&mut table[&new.key], Array::from_iter(words)),
    }
    Ok(document.into_text())
}

fn parse(text: &str) -> Result<(Config, Document), Failure> {
    let mut config = Config::default();
    config.add_file("settings", text)?;
    Ok((config, Document::parse(text)?))
}

/// The entry for `key` in the last layer that has one, and the path of its table.
fn find<'a, 'b>(
    config: &'a Config,
    document: &'b Document,
    profile: Option<&'a str>,
    key: &str,
) -> Option<(Vec<&'a str>, &'b Item)> {
    const ROOTS: [&[&str]; 3] = [
        &[],
        &["workspace", "metadata", "inline"],
        &["package", "metadata", "inline"],
    ];
    let mut layers = ROOTS.map(<[_]>::to_vec).to_vec();
    for name in profile.iter().flat_map(|it| config.profile_lineage(it)) {
        layers.extend(ROOTS.map(|root| [root, &["profile", name]].concat()));
    }
    layers.into_iter().rev().find_map(|path| {
        let step = |item: &'b Item, name: &&str| item.get(name);
        let item = path
            .iter()
            .try_fold(document.toml.as_item(), step)?
            .get(key)?;
        Some((path, item))
    })
}
