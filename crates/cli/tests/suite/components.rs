//! Components. The tests of `cargo inline-opt` run a real one.

use crate::sandbox::{PROGRAM, Sandbox, assert_says};

fn section(id: u8, contents: &[u8]) -> Vec<u8> {
    let (mut bytes, mut size) = (vec![id], contents.len());
    while size >= 0x80 {
        bytes.push(size as u8 | 0x80);
        size >>= 7;
    }
    [&bytes, &[size as u8][..], contents].concat()
}

/// Holds one module itself and one in a nested component, with other sections round them.
fn component(first: &[u8], nested: &[u8]) -> Vec<u8> {
    let text = |body: &str| wat::parse_str(format!("(component {body})")).unwrap();
    let inner = [text("(type u8)"), section(1, nested)].concat();
    let notes = section(0, b"\x05notes are kept");
    [
        text("(type string)"),
        section(1, first),
        section(4, &inner),
        notes,
    ]
    .concat()
}

fn sandbox() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    let module = sandbox.read("in.wasm");
    let other = wat::parse_str(PROGRAM.replace("increment", "successor")).unwrap();
    sandbox.write("other.wasm", &other);
    sandbox.write("both.wasm", component(&module, &other));
    (sandbox, module)
}

#[test]
fn each_module_is_optimized_and_the_rest_stays() {
    let (sandbox, module) = sandbox();
    let said = sandbox.run("both.wasm -o out.wasm", 0);
    assert_says(&said, "4 calls inlined");
    sandbox.run("other.wasm -o other.wasm", 0);
    let expected = component(&sandbox.optimized(""), &sandbox.read("other.wasm"));
    assert_eq!(sandbox.read("out.wasm"), expected);
    assert_ne!(sandbox.optimized(""), module);
}

#[test]
fn a_glob_or_a_rule_need_match_in_only_one_module() {
    let (sandbox, _) = sandbox();
    let run = |setting: &str| sandbox.run(&format!("both.wasm -o out.wasm -q --set {setting}"), 0);
    assert_eq!(run("never=['successor']"), "");
    assert_eq!(run("rule=[{callee='increment',inline='never'}]"), "");
    assert_eq!(run("never=['absent']").matches("matches no").count(), 1);
    let never_in_a_loop = "rule=[{callee='increment',in-loop=true,inline='never'}]";
    assert_eq!(run(never_in_a_loop).matches("rule 1").count(), 1);
}

#[test]
fn the_report_lists_the_functions_of_each_module() {
    let (sandbox, _) = sandbox();
    let flags = "--set never=['*'] --set names=strip";
    sandbox.run(&format!("both.wasm -o out.wasm --report r.json {flags}"), 0);
    let report = sandbox.read_report("r.json");
    let module_of = |name: &str| {
        let mut functions = report["functions"].as_array().unwrap().iter();
        functions.find(|it| it["name"] == name).unwrap()["module"].clone()
    };
    assert_eq!([module_of("increment"), module_of("successor")], [0, 1]);

    // The output has no names, so the table of sizes takes them from the report.
    sandbox.run(&format!("both.wasm -o out.wasm --report r.txt {flags}"), 0);
    let text = String::from_utf8(sandbox.read("r.txt")).unwrap();
    assert!(!text.contains(" #"), "{text}");
    sandbox.run(&format!("both.wasm -o out.wasm --report r.html {flags}"), 0);
}

#[test]
fn bisect_counts_through_the_modules() {
    let (sandbox, _) = sandbox();
    for limit in 1..=4 {
        let said = sandbox.run(&format!("both.wasm -o out.wasm --set bisect={limit}"), 0);
        assert_says(&said, &format!("; {limit} call"));
        assert_says(&said, &format!("is number {limit},"));
    }
}

#[test]
fn a_bad_component_is_refused_with_the_cause() {
    let (sandbox, module) = sandbox();
    let whole = sandbox.read("both.wasm");
    let invalid = wat::parse_str("(module (func (result i32) f32.const 0))").unwrap();
    let holds_invalid = component(&module, &invalid);
    let start = (holds_invalid.windows(invalid.len())).position(|it| it == invalid);
    let place = format!("{:#x}", start.unwrap() + invalid.len() - 1);
    let dangling = wat::parse_str("(component (core instance (instantiate 7)))").unwrap();
    for (bytes, words) in [
        (&whole[..whole.len() / 2], "truncated"),
        (&holds_invalid, &place),
        (&dangling, "unknown module 7"),
    ] {
        sandbox.write("bad.wasm", bytes);
        assert_says(&sandbox.run("bad.wasm -o out.wasm", 1), words);
    }
}

#[test]
fn components_nest_up_to_a_limit() {
    let sandbox = Sandbox::new();
    let empty = wat::parse_str("(component)").unwrap();
    let mut wasm = empty.clone();
    for depth in 1..=101 {
        wasm = [empty.clone(), section(4, &wasm)].concat();
        sandbox.write(&format!("{depth}.wasm"), &wasm);
    }
    sandbox.run("100.wasm -o out.wasm", 0);
    assert_eq!(sandbox.read("out.wasm"), sandbox.read("100.wasm"));
    assert_says(
        &sandbox.run("101.wasm -o out.wasm", 1),
        "more than 100 components",
    );
}

#[test]
fn a_profile_need_fit_only_one_module() {
    let sandbox = Sandbox::new();
    sandbox.make_profile();
    let glue = wat::parse_str("(module (func (export \"glue\") (loop)))").unwrap();
    sandbox.write("both.wasm", component(&glue, &sandbox.read("in.wasm")));
    let said = sandbox.run("both.wasm -o out.wasm --pgo p.profile", 0);
    assert_says(&said, "the profile matches 3 of 3 functions");
    sandbox.write("glue.wasm", component(&glue, &glue));
    let said = sandbox.run("glue.wasm -o out.wasm --pgo p.profile", 1);
    assert_says(&said, "it is of another program");
}
