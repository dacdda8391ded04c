//! Settings read back as they were written.

use inline_opt_config::{Config, Preset, Settings};

#[test]
fn every_kind_of_value_reads_back() {
    let settings = Settings::from_toml(
        r#"
        preset = "balanced"
        goal = "brotli"
        threshold = [-1.5, 1e300, 3]
        converge = true
        bisect = 7
        host = "safari-14.1"
        features = ["wasm2", "tail-call"]
        max-total-locals = 1
        max-params = 2
        max-functions = 3
        max-data-segments = 4
        zero-filled-memory = true
        pgo = "../typical.profile"
        max-growth = "none"
        never = ["a\"'\\*\n", "b"]
        hint-conflict = "drop"
        panics = "trap"
        keep-exports = ["run*"]
        remove-exports = ["run_tests"]
        max-size = "1.5 MiB"
        max-gzip = 0
        max-brotli = "150 kB"
        rule = [
          { caller = "f", callee = "g", in-loop = false, site = 2, inline = "always", depth = 3 },
          { inline = "never", tuned = true },
        ]"#,
    )
    .unwrap();
    let text = settings.to_toml(&settings);
    assert_eq!(Settings::from_toml(&text).unwrap(), settings, "{text}");
}

#[test]
fn a_presets_value_is_written_only_to_undo_the_base() {
    let size = Settings::preset(Preset::Size);
    assert_eq!(size.to_toml(&size), "preset = \"size\"\n");

    let mut config = Config::default();
    config.add_file("base", "threshold = 9").unwrap();
    let text = size.to_toml(&config.settings(None));
    config.add_file("written", &text).unwrap();
    assert_eq!(config.settings(None), size);
}
