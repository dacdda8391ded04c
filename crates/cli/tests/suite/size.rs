//! `inline-opt size`, the size limits, and growth in `compare`.

use serde_json::Value;

use crate::modules;
use crate::sandbox::{Sandbox, assert_says};

/// Two crates, and 300 bytes of data. `steps` sets the size of `parser::parse`.
fn module(steps: usize) -> String {
    let (step, data) = ("(i32.rotl (local.get 0))".repeat(steps), "abc".repeat(100));
    format!(
        r#"(module (import "host" "log" (func (param i32)))
  (memory (export "memory") 1) (data (i32.const 0) "{data}")
  (func (@name "_ZN6parser5parse17h0123456789abcdefE") (export "parse") (param i32) (result i32) (local.get 0) {step})
  (func (@name "app::run") (export "run") (param i32) (result i32) (i32.add (local.get 0) (i32.const 22))))"#
    )
}

fn sizes(rows: &Value) -> Vec<(&str, u64)> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|it| (it["name"].as_str().unwrap(), it["size"].as_u64().unwrap()))
        .collect()
}

#[test]
fn the_parts_add_up_to_the_file() {
    let text = module(10);
    let component = format!(
        "(component {0} {0})",
        text.replacen("(module", "(core module", 1)
    );
    for (text, copies) in [(&text, 1), (&component, 2)] {
        let sandbox = Sandbox::with(text);
        let json: Value = serde_json::from_str(&sandbox.stdout("size in.wasm --json")).unwrap();
        let length = sandbox.read("in.wasm").len() as u64;
        assert_eq!(json["size"], length);
        let parts = sizes(&json["parts"]);
        assert_eq!(parts.iter().map(|it| it.1).sum::<u64>(), length);
        assert_eq!(parts[..2], [("code", 41 * copies), ("data", 307 * copies)]);
        assert_eq!(parts[2].0, "names");
        assert_eq!(
            sizes(&json["crates"]),
            [("parser", 34 * copies), ("app", 7 * copies)]
        );
        assert_eq!(sizes(&json["functions"])[0], ("parser::parse", 34));
        for compressed in ["gzip", "brotli"] {
            assert!((1..60).contains(&json["parts"][1][compressed].as_u64().unwrap()));
        }
    }
}

#[test]
fn the_text_report_knows_the_crates_of_a_stripped_output() {
    let sandbox = Sandbox::with(&module(10));
    let report = sandbox.text_report("--set names=strip");
    for words in [
        "  whole file\n",
        "    parser\n",
        "  data\n",
        "  parser::parse\n",
    ] {
        assert_says(&sandbox.stdout("size in.wasm"), words);
        assert_says(&report, words);
    }
}

#[test]
fn bad_input_is_refused_and_names_stay_text() {
    let sandbox = Sandbox::with(&modules::control_codes());
    modules::assert_no_control_codes(&sandbox.stdout("size in.wasm"));
    modules::assert_no_control_codes(&sandbox.stdout("size in.wasm --json"));
    let whole = sandbox.read("in.wasm");
    for (bytes, words) in [
        (&b""[..], "empty"),
        (b"text", "not a WebAssembly"),
        (&whole[..12], "invalid"),
    ] {
        sandbox.write("bad.wasm", bytes);
        assert_says(&sandbox.run("size bad.wasm", 1), words);
    }
}

#[test]
fn each_limit_holds_to_the_byte_and_the_output_is_still_written() {
    let sandbox = Sandbox::with(&module(10));
    let report = sandbox.report("r.json", "--set names=strip");
    let expected = sandbox.read("out.wasm");
    for key in ["size", "gzip", "brotli"] {
        let size = report["output"][key].as_u64().unwrap();
        let run = |limit: u64, status| {
            sandbox.run(
                &format!("in.wasm -o {key}.wasm -q --set names=strip --set max-{key}={limit}"),
                status,
            )
        };
        let said = run(size - 1, 1);
        assert_says(&said, &format!("which is 1 over `max-{key}`"));
        assert_says(&said, "  code: parser\n");
        assert_says(&said, "  data\n");
        assert_eq!(sandbox.read(&format!("{key}.wasm")), expected);
        assert_eq!(run(size, 0), "");
    }
    let said = sandbox.run("wasm-opt in.wasm -o out.wasm -Oz --set max-size=0.1kB", 1);
    assert_says(&said, "over `max-size` (100)");
    assert_says(
        &sandbox.run("check in.wasm --set max-gzip=9", 1),
        "over `max-gzip` (9)",
    );
    assert_says(&sandbox.run("check in.wasm --set max-gzip=9kB", 0), "fits");
}

#[test]
fn compare_lists_what_grew() {
    let sandbox = Sandbox::with(&module(10));
    sandbox.report("old.json", "--set names=strip");
    sandbox.write("in.wasm", wat::parse_str(module(20)).unwrap());
    sandbox.report("new.json", "--set names=strip");
    let text = sandbox.stdout("compare old.json new.json");
    assert_says(
        &text,
        "Crates that grew\n      +30  parser: 34 -> 64 bytes\n\n",
    );
    assert_says(
        &text,
        "Functions that grew\n      +30  parser::parse: 34 -> 64 bytes\n",
    );
    assert!(!sandbox.stdout("compare new.json old.json").contains("grew"));
}
