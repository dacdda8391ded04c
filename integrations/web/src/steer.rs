//! Writes the rule for one call into the user's settings, and keeps their comments and layout.

use inline_opt_config::Config;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, ArrayOfTables, Item, Table, TableLike, value};

use crate::document::{Document, remove, set_keeping_comment};
use crate::failure::Failure;

/// The globs of an [`inline_opt_report::Selector`], and what is to become of its call.
#[derive(Deserialize)]
pub struct CallRule {
    caller: Option<String>,
    callee: String,
    site: u32,
    /// `None` removes the rule.
    inline: Option<Inline>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Inline {
    Always,
    Never,
}

#[derive(Serialize)]
pub struct Steered {
    text: String,
    /// What the rule that this one replaces said.
    previous: Option<Inline>,
}

/// The new rule comes last, so that it beats the others.
pub fn apply(text: &str, profile: Option<&str>, rule: &CallRule) -> Result<Steered, Failure> {
    let mut config = Config::default();
    config.add_file("settings", text)?;
    let mut document = Document::parse(text)?;
    let mut path = document.settings_path();
    if let Some(name) = profile
        && config.settings(profile).rules.len() > config.settings(None).rules.len()
    {
        path.extend(["profile", name]);
    }
    let table = document.table(&path);
    let previous = match &rule.caller {
        Some(caller) => set_rule(table, caller, rule),
        None => set_glob(table, rule),
    };
    Ok(Steered {
        text: document.into_text(),
        previous,
    })
}

fn set_rule(settings: &mut Item, caller: &str, rule: &CallRule) -> Option<Inline> {
    let is_inline = settings.is_inline_table();
    let none = if is_inline {
        value(Array::new())
    } else {
        ArrayOfTables::new().into()
    };
    let rules = settings["rule"].or_insert(none);

    // A rule to which the user has added keys is theirs, and stays.
    let verdict_of = |it: &dyn TableLike| {
        let text = |key| it.get(key).and_then(Item::as_str);
        let is_same = it.len() == 4
            && (text("caller"), text("callee")) == (Some(caller), Some(&rule.callee))
            && it.get("site").and_then(Item::as_integer) == Some(rule.site.into());
        Inline::ALL
            .into_iter()
            .find(|it| is_same && text("inline") == Some(it.word()))
    };
    let earlier = (0..).map_while(|at| Some((at, rules.get(at)?.as_table_like()?)));
    let (place, previous) = earlier
        .filter_map(|(at, it)| Some((at, verdict_of(it)?)))
        .last()
        .unzip();

    let mut new = Table::new();
    new.extend([
        ("caller", value(caller)),
        ("callee", value(&rule.callee)),
        ("site", value(i64::from(rule.site))),
    ]);
    let is_empty = match rules {
        Item::ArrayOfTables(tables) => {
            // The old table brings its comments along.
            let mut table = place.map_or(new, |at| tables.remove(at));
            if let Some(inline) = rule.inline {
                set_keeping_comment(&mut table["inline"], inline.word());
                table.set_position(None);
                tables.push(table);
            }
            tables.is_empty()
        }
        list => {
            let list = list.as_array_mut().expect("the settings were checked");
            if let Some(at) = place {
                list.remove(at);
            }
            if let Some(inline) = rule.inline {
                new["inline"] = value(inline.word());
                list.push(new.into_inline_table());
            }
            list.is_empty()
        }
    };
    if is_empty {
        remove(settings, "rule");
    }
    previous
}

fn set_glob(settings: &mut Item, rule: &CallRule) -> Option<Inline> {
    let mut previous = None;
    for inline in Inline::ALL {
        let globs = settings[inline.word()].or_insert(value(Array::new()));
        let globs = globs.as_array_mut().expect("the settings were checked");
        let place = globs
            .iter()
            .position(|it| it.as_str() == Some(&rule.callee));
        previous = place.map(|_| inline).or(previous);
        match (place, rule.inline == Some(inline)) {
            (None, true) => globs.push(&rule.callee),
            (Some(at), false) => drop(globs.remove(at)),
            _ => {}
        }
        if globs.is_empty() {
            remove(settings, inline.word());
        }
    }
    previous
}

impl Inline {
    const ALL: [Self; 2] = [Self::Always, Self::Never];

    fn word(self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::Never => "never",
        }
    }
}
