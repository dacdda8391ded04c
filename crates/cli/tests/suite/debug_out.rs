//! `--debug-out`

use wasmparser::{Parser, Payload};

use crate::sandbox::{PRESETS, PROGRAM, Sandbox, assert_says};

/// The section's header and a 16-byte id.
const BUILD_ID_BYTES: usize = 28;

fn custom_section(wasm: &[u8], name: &str) -> Option<Vec<u8>> {
    Parser::new(0)
        .parse_all(wasm)
        .find_map(|it| match it.unwrap() {
            Payload::CustomSection(it) if it.name() == name => Some(it.data().to_vec()),
            _ => None,
        })
}

#[test]
fn the_output_is_the_stripped_module_with_an_id_that_the_debug_file_shares() {
    let sandbox =
        Sandbox::with(&PROGRAM.replace("(module", r#"(module (@custom "build_id" "\01x")"#));
    let flags = PRESETS.map(|it| format!("in.wasm --preset {it} --set converge=true"));
    for call in flags
        .iter()
        .map(String::as_str)
        .chain(["wasm-opt in.wasm -O3"])
    {
        let call = format!("{call} --set never=['double']");
        sandbox.run(&format!("{call} -o plain.wasm --set names=strip"), 0);
        let said = sandbox.run(
            &format!("{call} -o out.wasm --debug-out debug.wasm --deny-warnings"),
            0,
        );
        let [plain, out, debug] =
            ["plain.wasm", "out.wasm", "debug.wasm"].map(|it| sandbox.read(it));
        assert_eq!(out[..out.len() - BUILD_ID_BYTES], plain);
        assert!(debug.starts_with(&plain) && custom_section(&debug, "name").is_some());
        let id = custom_section(&out, "build_id").unwrap();
        assert_eq!((id[0], id.len()), (16, 17));
        assert_eq!(custom_section(&debug, "build_id").unwrap(), id);
        assert_says(
            &said,
            &format!(
                "with names, but no DWARF; build_id {:02x}{:02x}",
                id[1], id[2]
            ),
        );
        assert_eq!(
            ["out.wasm", "debug.wasm"].map(|it| sandbox.execute(it)),
            ["42"; 2]
        );
    }
}

#[test]
fn the_id_follows_the_debug_info_and_nothing_else() {
    let id = |module: &str, flags: &str| {
        let wasm = Sandbox::with(module).optimized(&format!("--set rounds=0 {flags}"));
        custom_section(&wasm, "build_id").unwrap()
    };
    let first = id(PROGRAM, "--debug-out a.wasm");
    assert_eq!(first, id(PROGRAM, "--debug-out b.wasm --threads 2"));
    assert_ne!(
        first,
        id(&PROGRAM.replace("double", "twice"), "--debug-out a.wasm")
    );
}

#[test]
fn the_settings_may_keep_names_in_the_output_too() {
    let wasm = Sandbox::new().optimized("--debug-out d.wasm --set names=keep --set rounds=0");
    assert!(custom_section(&wasm, "name").is_some());
}

#[test]
fn a_hosts_limit_counts_the_output_with_its_id() {
    let with_data = |bytes: usize| {
        let (name, data) = ("n".repeat(70_000), "x".repeat(bytes));
        Sandbox::with(&format!(
            r#"(module (memory (export "m") 2) (func ${name} (export "f")) (data (i32.const 0) "{data}"))"#
        ))
    };
    let room = 65_536 - with_data(60_000).optimized("--debug-out d.wasm").len();
    let call = "in.wasm -o out.wasm --debug-out d.wasm --set host=wasm4";
    with_data(60_000 + room).run(call, 0);
    assert_says(
        &with_data(60_001 + room).run(call, 1),
        "past the host's 65536 bytes",
    );
}

#[test]
fn a_wrong_call_writes_nothing() {
    let sandbox = Sandbox::new();
    for (call, words) in [
        (
            "in.wasm -o out.wasm --debug-out in.wasm",
            "would replace the input module",
        ),
        (
            "in.wasm -o out.wasm --debug-out ./out.wasm",
            "would replace the output module",
        ),
        ("in.wasm -o out.wasm --debug-out -", "takes a file"),
        (
            "wasm-opt in.wasm -o out.wasm --debug-out d.wasm",
            "need a level",
        ),
    ] {
        assert_says(&sandbox.run(call, 2), words);
        assert_eq!(sandbox.file_names(), ["in.wasm"]);
    }
}

#[test]
fn a_stripped_input_gets_a_warning() {
    let said = Sandbox::with("(module)").run("in.wasm -o out.wasm --debug-out d.wasm", 0);
    assert_says(&said, "warning: in.wasm: it has no names or DWARF");
}

#[test]
fn a_second_run_in_place_leaves_the_debug_file_alone() {
    for flags in ["", "--set names=keep"] {
        let sandbox = Sandbox::new();
        let call = format!("in.wasm -o in.wasm --debug-out d.wasm --set rounds=0 {flags}");
        assert_says(&sandbox.run(&call, 0), "d.wasm, with names");
        if !flags.is_empty() {
            // The module keeps its names, so only DWARF can be lost.
            let section = b"\0\x0c\x0b.debug_info";
            sandbox.write("d.wasm", [&sandbox.read("d.wasm"), &section[..]].concat());
        }
        let files = || ["in.wasm", "d.wasm"].map(|it| sandbox.read(it));
        let before = files();
        let said = sandbox.run(&format!("{call} --report r.json"), 2);
        assert_says(&said, "d.wasm has debug information that in.wasm lacks");
        assert_eq!(files(), before);
        assert_eq!(sandbox.file_names(), ["d.wasm", "in.wasm"]);
    }
}
