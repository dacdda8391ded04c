//! Reads `[[rule]]` tables.

use crate::entry::Entry;
use crate::{Error, Inline, Rule, suggest};

pub(crate) const KEYS: &[&str] = &[
    "caller", "callee", "in-loop", "site", "inline", "depth", "tuned",
];

pub(crate) const VERDICTS: &[(&str, Inline)] = &[
    ("always", Inline::Always),
    ("never", Inline::Never),
    ("auto", Inline::Auto),
];

const EXAMPLE: &str = r#"[{ callee = "my_crate::*", inline = "always" }]"#;

/// `is_setting` says whether a key is a top-level setting, for a better error.
pub(crate) fn read_all(entry: Entry<'_>, is_setting: fn(&str) -> bool) -> Result<Vec<Rule>, Error> {
    let rules = entry.list("a list of tables, each headed `[[rule]]`", EXAMPLE)?;
    rules.into_iter().map(|it| read(it, is_setting)).collect()
}

fn read(table: Entry<'_>, is_setting: fn(&str) -> bool) -> Result<Rule, Error> {
    let mut rule = Rule::new(Inline::Auto);
    for entry in table.table(EXAMPLE)? {
        match entry.key {
            "caller" => rule.caller = Some(entry.glob()?),
            "callee" => rule.callee = Some(entry.glob()?),
            "in-loop" => rule.in_loop = Some(entry.flag()?),
            "site" => rule.site = Some(entry.count(0)?),
            "inline" => rule.inline = entry.word(VERDICTS)?,
            "depth" => rule.depth = entry.count(1)?,
            "tuned" => rule.tuned = entry.flag()?,
            _ => return Err(unknown_key(entry, is_setting(entry.key))),
        }
    }
    if table.get("inline").is_none() {
        return Err(table.key_error(
            r#"this rule has no `inline`; add `inline = "always"`, `"never"` or `"auto"`"#.into(),
        ));
    }
    Ok(rule)
}

fn unknown_key(entry: Entry<'_>, is_setting: bool) -> Error {
    let key = entry.key;
    // TOML puts a key that is added at the end of a file into the last table.
    let remedy = if is_setting {
        "move it above the first `[[rule]]`".to_owned()
    } else {
        suggest::nearest_key(key, KEYS)
    };
    entry.key_error(format!("unknown key `{key}` in a rule; {remedy}"))
}
