//! The checked-in schema of the settings takes what the parser takes, and nothing else.

use inline_opt_config::{Config, Included};
use serde_json::Value;

const SCHEMA: &str = include_str!("../../../../docs/settings.schema.json");

/// One of each kind, and those at the edges of each range.
const VALUES: &str =
    "-1 0 1 1.5 2.0 4294967295 4294967296 true false '' 'word' {} [] [1] [-1] ['f'] [''] [{}]
    'size' 'balanced' 'speed' 'keep' 'strip' 'remove' 'keep-first' 'drop' 'separate'
    'trap' '1.5kB' '2MiB' '3pages' 'auto' 'off' 'none' 'always' 'never'";

#[test]
fn the_schema_and_the_parser_agree_on_every_key() {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let keys_of = |definition: &str| {
        let described = schema["$defs"][definition]["properties"].as_object();
        let described = described.unwrap().keys().map(String::as_str);
        described.chain(["unknown", "profile"]).collect::<Vec<_>>()
    };
    let mut texts = Vec::new();
    for value in VALUES.split_whitespace() {
        for key in keys_of("keys") {
            texts.push(format!("{key} = {value}"));
            texts.push(format!("profile.release.{key} = {value}"));
        }
        for key in keys_of("rule") {
            texts.push(format!("[[rule]]\n{key} = {value}"));
            if key != "inline" {
                texts.push(format!("[[rule]]\ninline = 'auto'\n{key} = {value}"));
            }
        }
    }

    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:settings", schema).unwrap();
    let index = compiler.compile("urn:settings", &mut schemas).unwrap();
    texts.retain(|text| {
        let document: Value = toml::from_str(text).unwrap();
        let mut config = Config::default();
        config.read_includes_with(|path| {
            let (identity, text) = (path.to_owned(), String::new());
            Ok(Included { identity, text })
        });
        schemas.validate(&document, index).is_ok() != config.add_file("in.toml", text).is_ok()
    });
    assert!(texts.is_empty(), "they differ on {texts:#?}");
}
