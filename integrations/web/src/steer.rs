//! Writes a rule for one call at the end of the user's settings, and leaves their text as it is.

use inline_opt_config::{Config, Settings};
use serde::Deserialize;
use toml_writer::{ToTomlKey, ToTomlValue};

use crate::failure::Failure;

const IN_MANIFEST: &str = "package.metadata.inline.";

/// `caller` and `callee` are names, not globs.
#[derive(Deserialize)]
pub struct CallRule {
    caller: String,
    callee: String,
    site: u32,
    force: bool,
}

/// Which table takes the rule depends on the kind of file, and on whether the profile has rules
/// that would beat it. So each is tried, and the parser says whether the rule then comes last.
pub fn add_rule(text: &str, profile: Option<&str>, rule: &CallRule) -> Result<String, Failure> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let entry = |table: &str, force| rule.entry(table, force).replace('\n', line_end);
    read(text, profile)?;

    let mut text = text.to_owned();
    for table in &tables(&text, profile) {
        for force in [true, false] {
            text = without(&text, &entry(table, force), line_end);
        }
    }
    let before = read(&text, profile)?;
    let gap = if text.trim().is_empty() { 0 } else { 2 };
    let start = text.trim_end().to_owned() + &line_end.repeat(gap);
    let added = Settings::from_toml(&rule.entry("", rule.force))?.rules;
    let mut expected = before;
    expected.rules.extend(added);
    (tables(&text, profile).iter())
        .map(|table| start.clone() + &entry(table, rule.force))
        .find(|candidate| read(candidate, profile).is_ok_and(|found| found == expected))
        .ok_or_else(|| {
            Failure::settings(
                "no rule can be added after `rule = [...]` or to an inline table; give each rule a `[[rule]]` table of its own",
            )
        })
}

/// The prefixes of `rule` to try. Settings that are yet to be written take Cargo.toml's form.
fn tables(text: &str, profile: Option<&str>) -> Vec<String> {
    let is_blank = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
    let has_keys = !text.trim_start_matches('\u{feff}').lines().all(is_blank);
    let for_profile = profile.map(|name| format!("profile.{}.", name.to_toml_key()));
    let roots = [has_keys.then_some(""), Some(IN_MANIFEST)];
    let tables = roots.into_iter().flatten().flat_map(|root| {
        let deeper = for_profile.as_ref().map(|table| format!("{root}{table}"));
        [Some(root.to_owned()), deeper]
    });
    tables.flatten().collect()
}

/// Takes out a rule that an earlier click wrote, unless the user has added keys to it.
fn without(text: &str, entry: &str, line_end: &str) -> String {
    let ends_there = |rest: &str| rest.trim().is_empty() || rest.trim_start().starts_with('[');
    match text.split_once(&format!("{line_end}{entry}")) {
        Some((start, rest)) if ends_there(rest) => format!("{start}{rest}"),
        _ => match text.strip_prefix(entry) {
            Some(rest) if ends_there(rest) => rest.trim_start().to_owned(),
            _ => text.to_owned(),
        },
    }
}

fn read(text: &str, profile: Option<&str>) -> Result<Settings, Failure> {
    let mut config = Config::default();
    config.add_file("settings", text)?;
    Ok(config.settings(profile))
}

impl CallRule {
    fn entry(&self, table: &str, force: bool) -> String {
        let glob = |name: &str| globset::escape(name).replace('\\', r"\\").to_toml_value();
        format!(
            "[[{table}rule]]\ncaller = {}\ncallee = {}\nsite = {}\ninline = \"{}\"\n",
            glob(&self.caller),
            glob(&self.callee),
            self.site,
            if force { "always" } else { "never" },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: &str = "caller = \"run\"\ncallee = \"helper\"\nsite = 1\ninline = \"always\"\n";

    fn rule(force: bool) -> CallRule {
        CallRule {
            caller: "run".to_owned(),
            callee: "helper".to_owned(),
            site: 1,
            force,
        }
    }

    #[test]
    fn the_rule_goes_in_the_table_that_suits_the_file() {
        let own_rule = "[[profile.release.rule]]\ninline = 'never'";
        for (text, table) in [
            ("# nothing yet", IN_MANIFEST),
            ("preset = 'balanced'", ""),
            ("[package.metadata.inline]\npreset = 'size'", IN_MANIFEST),
            ("[workspace.metadata.inline]\npreset = 'size'", IN_MANIFEST),
            (own_rule, "profile.release."),
        ] {
            let found = add_rule(text, Some("release"), &rule(true)).unwrap();
            assert_eq!(found, format!("{text}\n\n[[{table}rule]]\n{KEYS}"));
        }
    }

    #[test]
    fn a_second_click_replaces_the_first() {
        for text in ["", "rounds = 2\n", "\u{feff}rounds = 2\r\n"] {
            let forbidden = add_rule(text, None, &rule(false)).unwrap();
            let forced = add_rule(&forbidden, None, &rule(true)).unwrap();
            assert_eq!(forced, add_rule(text, None, &rule(true)).unwrap());
        }
    }

    #[test]
    fn a_rule_that_the_user_has_extended_stays() {
        let edited = add_rule("rounds = 2", None, &rule(true)).unwrap() + "depth = 3\n";
        let found = add_rule(&edited, None, &rule(false)).unwrap();
        assert!(found.starts_with(&edited), "{found}");
    }

    #[test]
    fn a_name_is_matched_as_it_is() {
        let callee = "<[T] as \"x\">::*\\{a}\n'''";
        let rule = CallRule {
            callee: callee.to_owned(),
            ..rule(true)
        };
        let settings = read(&add_rule("", None, &rule).unwrap(), None).unwrap();
        let glob = globset::GlobBuilder::new(settings.rules[0].callee.as_ref().unwrap())
            .backslash_escape(true)
            .build();
        let matcher = glob.unwrap().compile_matcher();
        assert!(matcher.is_match(callee) && !matcher.is_match(callee.replace('*', "other")));
    }

    #[test]
    fn a_list_of_inline_tables_is_refused() {
        assert!(add_rule("rule = [{ inline = 'never' }]", None, &rule(true)).is_err());
    }
}
