//! Past a limit, the input is refused with the limit's name. Its twin below the limit is optimized.

use std::fs::File;

use crate::sandbox::{Sandbox, assert_says};

#[track_caller]
fn refuses(module: &str, words: &str) {
    let sandbox = Sandbox::with(module);
    let said = sandbox.run("in.wasm -o out.wasm", 1);
    assert_says(&said, "past a limit");
    assert_says(&said, words);
    assert_says(&sandbox.run("tune in.wasm -o tuned.toml", 1), words);
    assert_eq!(sandbox.file_names(), ["in.wasm"]);
}

#[track_caller]
fn gives(module: &str, result: &str) {
    let sandbox = Sandbox::with(module);
    sandbox.run("in.wasm -o out.wasm", 0);
    assert_eq!(sandbox.execute("out.wasm"), result);
}

fn function(locals: usize, body: &str) -> String {
    let locals = "i32 ".repeat(locals);
    format!(
        r#"(module (func $big (export "run") (param i32) (result i32) (local {locals}) {body}))"#
    )
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|local| line(local) + "\n").collect()
}

#[test]
fn locals() {
    gives(&function(49_999, "local.get 0"), "20");
    let words = "function `big` (#0) has more than 50000 locals";
    refuses(&function(50_001, "local.get 0"), words);
}

#[test]
fn nesting() {
    let nested = |depth| {
        function(
            0,
            &("block ".repeat(depth) + &"end ".repeat(depth) + "local.get 0"),
        )
    };
    gives(&nested(100_000), "20");
    refuses(&nested(100_001), "nests more than 100000 blocks");
}

#[test]
fn types() {
    let types = "(type (func))".repeat(200_001);
    refuses(&format!("(module {types})"), "more than 200000 types");
}

#[test]
fn locals_that_live_across_many_branches() {
    const COUNT: usize = 8000;
    let set = |local| format!("(local.set {local} (local.get 0)) (if (local.get 0) (then))");
    let get = |local| format!("(local.set 0 (local.get {local}))");
    let far_apart = each(COUNT, set) + &each(COUNT, get);
    refuses(
        &function(COUNT, &(far_apart + "local.get 0")),
        "more than 50000000 spans",
    );
    let together = each(COUNT, |local| set(local) + &get(local));
    gives(&function(COUNT, &(together + "local.get 0")), "20");
}

#[test]
fn locals_that_many_nested_loops_carry() {
    let nest = |count| {
        let opens = each(count, |local| {
            format!("loop (local.set {local} (i32.add (local.get {local}) (i32.const 1)))")
        });
        let closes = "(br_if 0 (i32.eqz (local.get 0))) end ".repeat(count);
        function(count, &format!("{opens} {closes} local.get {count}"))
    };
    gives(&nest(200), "1");
    refuses(&nest(1500), "more than 1000000 merges");
}

#[test]
fn the_size_of_a_file() {
    let sandbox = Sandbox::new();
    let sparse = File::create(sandbox.path("huge")).unwrap();
    sparse.set_len((1 << 30) + 1).unwrap();
    assert_says(
        &sandbox.run("huge -o out.wasm", 1),
        "larger than 1073741824 bytes",
    );
    let said = sandbox.run("in.wasm -o out.wasm --config huge", 2);
    assert_says(
        &said,
        "huge: the file is past a limit: it is larger than 4194304 bytes",
    );
    let said = sandbox.run("in.wasm -o out.wasm --pgo huge", 1);
    assert_says(&said, "larger than 268435456 bytes");
    let said = sandbox.run("compare huge huge", 1);
    assert_says(&said, "larger than 1073741824 bytes");
    sandbox.write("full.toml", "#".repeat(4 << 20));
    sandbox.run("in.wasm -o out.wasm --config full.toml", 0);
}

#[test]
fn the_words_of_a_text() {
    let sandbox = Sandbox::new();
    sandbox.write("long.wat", function(5_000_000, "local.get 0"));
    assert_says(
        &sandbox.run("long.wat -o out.wasm", 1),
        "more than 5000000 words",
    );
    sandbox.write("dense.wat", format!("(func{})", "(nop)".repeat(5_000_000)));
    assert_says(
        &sandbox.run("dense.wat -o out.wasm", 1),
        "more than 5000000 words",
    );
}

#[test]
fn globs() {
    let sandbox = Sandbox::new();
    let run = |globs: String, status| {
        sandbox.write("inline.toml", format!("never = [{globs}]"));
        sandbox.run("in.wasm -o out.wasm --config inline.toml", status)
    };
    assert_says(&run("'a',".repeat(10_001), 2), "the limit is 10000");
    let longest = "?*".repeat(8192);
    assert_says(&run(format!("'{longest}'"), 0), "matches no function");
    assert_says(&run(format!("'{longest}?'"), 2), "the limit of 16384 bytes");
}

#[test]
fn every_glob_that_matches_nothing_is_named_and_the_first_get_advice() {
    let sandbox = Sandbox::new();
    let globs = each(3000, |number| format!("'*absent{number}*',"));
    sandbox.write("inline.toml", format!("never = [{globs} '*{{crem,x}}e?t']"));
    let said = sandbox.run("in.wasm -o out.wasm --config inline.toml --threads 2000", 0);
    assert_eq!(said.matches("matches no function").count(), 3000);
    assert_eq!(said.matches("the nearest names").count(), 10);
    assert_eq!(
        sandbox.read("out.wasm"),
        sandbox.optimized("--set never=['increment']")
    );
    assert_ne!(sandbox.read("out.wasm"), sandbox.optimized(""));
    assert_eq!(sandbox.execute("out.wasm"), "42");
}
