//! The map that a module names is read beside it, and written beside the output.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says};

const DIVIDE: u8 = 0x6e;
const CALL: u8 = 0x10;

/// `run(0)` traps at `math.ts:2:10`, called from `app.ts:40:3`.
fn sandbox(url: &str) -> Sandbox {
    let sandbox = Sandbox::with(&format!(
        r#"(module
          (func $dead (result i32) (i32.const 1))
          (func $share (param i32) (result i32) nop nop (i32.div_u (i32.const 5) (local.get 0)))
          (func (export "run") (param i32) (result i32) nop (i32.add (call $share (local.get 0)) (i32.const 1)))
          (@custom "sourceMappingURL" "\{:02x}{url}"))"#,
        url.len()
    ));
    let wasm = sandbox.read("in.wasm");
    let find = |bytes: &[u8]| wasm.windows(2).position(|it| it == bytes).unwrap() as i64;
    let (division, call) = (find(&[DIVIDE, 0x0b]), find(&[CALL, 1]));
    let segments = [
        vec![division - 4, 0, 0, 0],
        vec![4, 0, 1, 9, 0],
        vec![1],
        vec![call - division - 1, 1, 38, -7],
        vec![2, 0, 1, 0],
    ];
    let mappings = segments.map(|it| it.into_iter().map(digits).collect::<String>());
    let map = json!({
        "version": 3,
        "sources": ["math.ts", "app.ts"],
        "sourcesContent": ["é", null],
        "names": ["share"],
        "mappings": mappings.join(","),
    });
    sandbox.write("in.wasm.map", map.to_string());
    sandbox
}

fn digits(number: i64) -> String {
    let alphabet: Vec<char> = ('A'..='Z')
        .chain('a'..='z')
        .chain('0'..='9')
        .chain(['+', '/'])
        .collect();
    let bits = number.unsigned_abs() as usize * 2 + usize::from(number < 0);
    match bits {
        ..32 => alphabet[bits].into(),
        _ => [alphabet[32 + bits % 32], alphabet[bits / 32]]
            .iter()
            .collect(),
    }
}

/// As Node's stack trace and Node's reader of source maps have it.
fn trace(sandbox: &Sandbox, module: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/trap.mts");
    let output = Command::new("node")
        .arg(script)
        .arg(sandbox.path(module))
        .output();
    let output = output.expect("these tests need `node` on the PATH");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn names_a_map(wasm: &[u8]) -> bool {
    inline_opt_core::source_map_url(wasm).is_some()
}

#[test]
#[ignore = "needs Node"]
fn a_trap_on_node_maps_to_the_same_line() {
    let sandbox = sandbox("in.wasm.map");
    let both = "math.ts:2:10\napp.ts:40:3\n";
    assert_eq!(trace(&sandbox, "in.wasm"), both);
    fs::create_dir(sandbox.path("dist")).unwrap();
    assert_eq!(
        sandbox.run("in.wasm -o dist/a#b.wasm -q --set rounds=0", 0),
        ""
    );
    assert_eq!(trace(&sandbox, "dist/a#b.wasm"), both);
    assert_says(&sandbox.run("in.wasm -o out.wasm", 0), "1 call inlined");
    assert_eq!(trace(&sandbox, "out.wasm"), "math.ts:2:10\n");

    let map: Value = serde_json::from_slice(&sandbox.read("out.wasm.map")).unwrap();
    assert_eq!(map["sourcesContent"], json!(["é", null]));
    assert_eq!(map["names"], json!(["share"]));
}

#[test]
#[ignore = "needs Node"]
fn in_place_and_with_a_byte_order_mark() {
    let sandbox = sandbox("./in.wasm.map?v=2");
    sandbox.write(
        "in.wasm.map",
        [b"\xef\xbb\xbf", &sandbox.read("in.wasm.map")[..], b"\r\n"].concat(),
    );
    for _ in 0..2 {
        assert_eq!(sandbox.run("in.wasm -o in.wasm -q", 0), "");
        assert_eq!(trace(&sandbox, "in.wasm"), "math.ts:2:10\n");
    }
    assert_eq!(sandbox.file_names(), ["in.wasm", "in.wasm.map"]);
}

#[test]
fn a_url_keeps_its_server() {
    let sandbox = sandbox("https://example.com/maps/in%2Ewasm.map");
    sandbox.run("in.wasm -o out.wasm", 0);
    let output = sandbox.read("out.wasm");
    let url = inline_opt_core::source_map_url(&output);
    assert_eq!(url, Some("https://example.com/maps/out.wasm.map"));
}

#[test]
#[ignore = "needs Node"]
fn the_stand_in_takes_the_maps_from_its_flags() {
    let sandbox = sandbox("elsewhere.map");
    let flags = "wasm-opt in.wasm -o out.wasm -ism in.wasm.map -osm out.wasm.map";
    sandbox.run(&format!("{flags} -osu out.wasm.map"), 0);
    assert_eq!(trace(&sandbox, "out.wasm"), "math.ts:2:10\napp.ts:40:3\n");
    sandbox.run(&format!("{flags} -O -osu out.wasm.map"), 0);
    assert_eq!(trace(&sandbox, "out.wasm"), "math.ts:2:10\n");
    sandbox.run(&format!("{flags} -O"), 0);
    assert!(!names_a_map(&sandbox.read("out.wasm")));
    sandbox.write("in.wasm.map", "{}");
    assert_says(&sandbox.run(flags, 1), "cannot write a source map");
}

#[test]
fn stripping_is_silent() {
    let sandbox = sandbox("in.wasm.map");
    assert_eq!(
        sandbox.run("in.wasm -o out.wasm -q --set debug=strip", 0),
        ""
    );
    assert!(!names_a_map(&sandbox.read("out.wasm")));
    assert_eq!(sandbox.file_names(), ["in.wasm", "in.wasm.map", "out.wasm"]);
}

#[test]
fn an_unreadable_map_is_dropped_with_a_warning() {
    let with =
        |mappings: &str| json!({"version": 3, "sources": ["a"], "mappings": mappings}).to_string();
    let mut cases = vec![
        ("gone.map", String::new(), "cannot read gone.map"),
        (".", String::new(), "it is not a file"),
        ("data:,{}", String::new(), "inside the module"),
        ("in.wasm.map", "{".to_owned(), "not valid JSON"),
        ("in.wasm.map", r#"{"version": 2}"#.to_owned(), "`version`"),
        (
            "in.wasm.map",
            r#"{"version": 3, "sections": []}"#.to_owned(),
            "no `mappings`",
        ),
    ];
    for mappings in [
        "AA",
        "ACAA",
        "AAAAA",
        "D",
        "g",
        "!",
        "AAAA;AAAA",
        "gggggggggA",
        "AAAAAA",
    ] {
        cases.push(("in.wasm.map", with(mappings), "`mappings` are not"));
    }
    for (url, map, words) in cases {
        let sandbox = sandbox(url);
        sandbox.write("in.wasm.map", map);
        let stderr = sandbox.run("in.wasm -o out.wasm -q", 0);
        assert_says(&stderr, words);
        assert_eq!(stderr.matches("dropped the source map").count(), 1);
        assert!(!names_a_map(&sandbox.read("out.wasm")));
        assert_eq!(sandbox.file_names(), ["in.wasm", "in.wasm.map", "out.wasm"]);
    }
}

#[test]
fn stdout_has_no_place_for_a_map() {
    let output = sandbox("in.wasm.map")
        .command("in.wasm -o -")
        .output()
        .unwrap();
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        "the output is not a file",
    );
    assert!(output.status.success() && !names_a_map(&output.stdout));
}

#[test]
fn nothing_is_written_unless_both_can_be() {
    let sandbox = sandbox("in.wasm.map");
    fs::create_dir(sandbox.path("out.wasm.map")).unwrap();
    assert_says(
        &sandbox.run("in.wasm -o out.wasm", 1),
        "cannot write out.wasm.map",
    );
    assert_eq!(
        sandbox.file_names(),
        ["in.wasm", "in.wasm.map", "out.wasm.map"]
    );
}

#[test]
fn the_map_of_an_input_that_stays_is_not_replaced() {
    let sandbox = sandbox("in.wasm.map");
    let map = sandbox.read("in.wasm.map");
    fs::rename(sandbox.path("in.wasm"), sandbox.path("old.wasm")).unwrap();
    assert_says(
        &sandbox.run("old.wasm -o in.wasm", 2),
        "would replace the input's source map in.wasm.map",
    );
    assert_eq!(sandbox.read("in.wasm.map"), map);
}

#[test]
fn no_other_output_replaces_a_map() {
    let sandbox = sandbox("map.json");
    fs::rename(sandbox.path("in.wasm.map"), sandbox.path("map.json")).unwrap();
    let map = sandbox.read("map.json");
    for flags in [
        "-o map.json",
        "-o map.json --set debug=strip",
        "-o out.wasm --report map.json",
        "-o in.wasm --report map.json",
    ] {
        let said = sandbox.run(&format!("in.wasm {flags}"), 2);
        assert_says(&said, "would replace the input's source map map.json");
    }
    sandbox.write("out.wasm.map", "rounds = 1");
    assert_says(
        &sandbox.run("in.wasm -o out.wasm --config out.wasm.map", 2),
        "the new source map out.wasm.map would replace the settings file",
    );
    assert_eq!(sandbox.read("map.json"), map);
}

#[test]
fn a_map_past_the_limit_is_dropped() {
    let sandbox = sandbox("huge.map");
    let sparse = fs::File::create(sandbox.path("huge.map")).unwrap();
    sparse.set_len((512 << 20) + 1).unwrap();
    let said = sandbox.run("in.wasm -o out.wasm", 0);
    assert_says(&said, "larger than 536870912 bytes");
    assert!(!names_a_map(&sandbox.read("out.wasm")));
}

#[test]
#[ignore = "needs Node"]
fn the_map_goes_with_the_debug_file() {
    let sandbox = sandbox("in.wasm.map");
    assert_eq!(
        sandbox.run("in.wasm -qo out.wasm --debug-out debug.wasm", 0),
        ""
    );
    assert!(!names_a_map(&sandbox.read("out.wasm")));
    assert_eq!(trace(&sandbox, "debug.wasm"), "math.ts:2:10\n");
}
