//! Each key reaches its field.

use inline_opt_config::{
    Config, DebugInfo, HintConflict, Inline, Names, Preset, Settings, ShadowStack, UnusedImports,
};

const EVERY_KEY: &str = r##"preset = "speed"
threshold = -1
toplevel-threshold = [-2.5, 2]
call-penalty = 3
loop-penalty = 4.5
alloc-cost = 5
prim-cost = 6
branch-cost = 7
indirect-cost = 8
branch-factor = 0.25
lifting-benefit = 9
rounds = 10.0
converge = true
max-depth = 11
max-unroll = 12
max-growth = 13
max-function-size = 14_000
max-locals = 0x0f
bisect = 16
always = ["a::*", "#3"]
never = ["<T as Trait>::*"]
hint-conflict = "separate"
shadow-stack = "off"
unused-imports = "remove"
names = "strip"
debug = "strip"
rule = [{ caller = "f", callee = "g", in-loop = true, site = 0, inline = "never", depth = 3 }, { inline = "auto" }]
"##;

#[test]
fn every_key_sets_its_own_field() {
    let s = Settings::from_toml(EVERY_KEY).unwrap();
    assert_eq!(s.preset, Preset::Speed);
    assert_eq!(s.threshold.values(), [-1.0]);
    assert_eq!(s.toplevel_threshold.values(), [-2.5, 2.0]);
    assert_eq!(s.call_penalty.values(), [3.0]);
    assert_eq!(s.loop_penalty.values(), [4.5]);
    assert_eq!(s.alloc_cost.values(), [5.0]);
    assert_eq!(s.prim_cost.values(), [6.0]);
    assert_eq!(s.branch_cost.values(), [7.0]);
    assert_eq!(s.indirect_cost.values(), [8.0]);
    assert_eq!(s.branch_factor.values(), [0.25]);
    assert_eq!(s.lifting_benefit.values(), [9.0]);
    assert_eq!((s.rounds, s.converge), (10, true));
    assert_eq!((s.max_depth, s.max_unroll), (11, 12));
    assert_eq!(s.max_growth, Some(13.0));
    assert_eq!((s.max_function_size, s.max_locals), (14_000, 15));
    assert_eq!(s.bisect, Some(16));
    assert_eq!(s.always, ["a::*", "#3"]);
    assert_eq!(s.never, ["<T as Trait>::*"]);
    assert_eq!(s.hint_conflict, HintConflict::Separate);
    assert_eq!(s.shadow_stack, ShadowStack::Off);
    assert_eq!(s.unused_imports, UnusedImports::Remove);
    assert_eq!(s.names, Names::Strip);
    assert_eq!(s.debug, DebugInfo::Strip);

    let [full, bare] = &s.rules[..] else {
        panic!("expected two rules: {:?}", s.rules)
    };
    assert_eq!(full.caller.as_deref(), Some("f"));
    assert_eq!(full.callee.as_deref(), Some("g"));
    assert_eq!((full.in_loop, full.site), (Some(true), Some(0)));
    assert_eq!((full.inline, full.depth), (Inline::Never, 3));
    assert_eq!(
        (bare.inline, bare.depth, bare.site),
        (Inline::Auto, 1, None)
    );
}

#[test]
fn every_source_reads_alike() {
    let expected = Settings::from_toml(EVERY_KEY).unwrap();
    for section in ["package", "workspace"] {
        let manifest = format!("[{section}.metadata.inline]\n{EVERY_KEY}");
        let mut config = Config::default();
        config.add_file("Cargo.toml", &manifest).unwrap();
        assert_eq!(config.settings(None), expected);
    }
    let mut config = Config::default();
    for assignment in EVERY_KEY.lines() {
        config.set(assignment).unwrap();
    }
    assert_eq!(config.settings(None), expected);
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let as_windows_saves = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for text in [EVERY_KEY, "", "rounds = 1\n\ntreshold = 1\n"] {
        let saved = as_windows_saves(text);
        assert_eq!(Settings::from_toml(&saved), Settings::from_toml(text));
    }
}

#[test]
fn no_keys_give_the_defaults() {
    assert_eq!(Settings::from_toml("").unwrap(), Settings::default());
    let no_globs = Settings::from_toml("always = []\nrule = []").unwrap();
    assert_eq!(no_globs, Settings::default());
}

#[test]
fn a_growth_cap_can_be_lifted() {
    let settings = Settings::from_toml("preset = 'balanced'\nmax-growth = 'none'").unwrap();
    assert_eq!(settings.max_growth, None);
}

#[test]
fn a_size_limit_takes_units() {
    let limit =
        |value: &str| Settings::from_toml(&format!("max-gzip = {value}")).map(|it| it.max_gzip);
    for (value, bytes) in [
        ("900", 900),
        ("'900 B'", 900),
        ("'150 kB'", 150_000),
        ("'150KB'", 150_000),
        ("'2.3 MB'", 2_300_000),
        ("'24 KiB'", 24_576),
        ("'1.5 MiB'", 1_572_864),
    ] {
        assert_eq!(limit(value).unwrap(), Some(bytes), "{value}");
    }
    assert_eq!(limit("'none'").unwrap(), None);
    for value in [
        "'kB'",
        "'-1 kB'",
        "'1,5 MB'",
        "'nan kB'",
        "'5000 MB'",
        "'3 pages'",
    ] {
        let error = limit(value).unwrap_err().to_string();
        assert!(error.contains("such as \"150 kB\""), "{error}");
    }
}
