//! The modules in `tests/stack`, each of which breaks under a careless treatment of the shadow stack,
//! and the evidence that decides whether the assumptions about it are used.

use std::path::Path;

use inline_opt_core::StackAssumptions;
use inline_opt_harness::{Configuration, assemble, optimize};
use wasmtime::{Caller, Engine, Linker, Module, Store, Val};

const RUSTC: &str = r#"(@producers (language "Rust" "") (processed-by "rustc" "1.95.0"))"#;
const HEADS: [&str; 5] = ["size", "balanced", "speed", "size forced", "speed forced"];

fn read(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stack");
    std::fs::read_to_string(folder.join(name).with_extension("wat")).unwrap()
}

/// The module `text`, with `field` as its first.
fn with_field(text: &str, field: &str) -> String {
    text.replacen("(module", &format!("(module {field}"), 1)
}

fn nameless(text: &str) -> String {
    format!(";;! nameless\n{text}")
}

fn call(host: &mut Caller<'_, ()>, export: &str, arg: i32) -> wasmtime::Result<i32> {
    let func = host.get_export(export).unwrap().into_func().unwrap();
    func.typed(&*host)?.call(host, arg)
}

fn word<'a>(host: &'a mut Caller<'_, ()>, address: u32) -> &'a mut [u8; 4] {
    let memory = host.get_export("memory").unwrap().into_memory().unwrap();
    memory.data_mut(host)[address as usize..]
        .first_chunk_mut()
        .unwrap()
}

fn host(engine: &Engine) -> wasmtime::Result<Linker<()>> {
    let mut linker = Linker::new(engine);
    linker.func_wrap("env", "log", |_: i32| {})?;
    linker.func_wrap("env", "peek", |mut host: Caller<'_, ()>, at: u32| {
        i32::from_le_bytes(*word(&mut host, at))
    })?;
    linker.func_wrap(
        "env",
        "poke",
        |mut host: Caller<'_, ()>, at: u32, value: i32| {
            *word(&mut host, at) = value.to_le_bytes();
        },
    )?;
    linker.func_wrap("env", "again", |mut host: Caller<'_, ()>, n: i32| {
        call(&mut host, "down", n)
    })?;
    linker.func_wrap("env", "fail", |_: i32| -> wasmtime::Result<()> {
        Err(wasmtime::Error::msg("thrown by the host"))
    })?;
    linker.func_wrap("env", "attempt", |mut host: Caller<'_, ()>| {
        let table = host.get_export("callbacks").unwrap().into_table().unwrap();
        let callback = *table.get(&mut host, 0).unwrap().unwrap_func().unwrap();
        assert!(callback.call(&mut host, &[], &mut []).is_err());
    })?;
    Ok(linker)
}

fn run(linker: &Linker<()>, wasm: &[u8], args: &[i32]) -> wasmtime::Result<i32> {
    let mut store = Store::new(linker.engine(), ());
    let instance = linker.instantiate(&mut store, &Module::new(linker.engine(), wasm)?)?;
    let args: Vec<Val> = args.iter().copied().map(Val::I32).collect();
    let mut result = [Val::I32(0)];
    let func = instance.get_func(&mut store, "run").unwrap();
    func.call(&mut store, &args, &mut result)?;
    Ok(result[0].unwrap_i32())
}

/// Holds `run(args)` to `expected`: by default, on rustc's evidence and under `assume`, with names and without.
fn check(name: &str, args: &[i32], expected: i32) {
    let text = read(name);
    let own_keys = text.lines().filter_map(|line| line.strip_prefix(";; set "));
    let own_keys: String = own_keys.map(|key| format!("; {key}")).collect();
    let own = (!own_keys.is_empty()).then(|| format!("balanced{own_keys}"));
    let linker = host(&Engine::default()).unwrap();
    assert_eq!(
        run(&linker, &assemble(&text).unwrap(), args).unwrap(),
        expected
    );

    let variants = [
        (text.clone(), ""),
        (with_field(&text, RUSTC), ""),
        (text.clone(), "; shadow-stack = 'assume'"),
        (nameless(&text), "; shadow-stack = 'assume'"),
    ];
    for (index, (text, stack)) in variants.iter().enumerate() {
        for head in HEADS.into_iter().chain(own.as_deref()) {
            let line = format!("{head}{stack}");
            let settings = Configuration::parse(&line).unwrap().settings;
            let output = optimize(&assemble(text).unwrap(), &settings, 1).unwrap();
            let result = run(&linker, &output.wasm, args).map_err(|it| format!("{it:?}"));
            assert_eq!(
                result,
                Ok(expected),
                "{name}, variant {index}, under `{line}`"
            );
        }
    }
}

#[test]
fn a_collector_finds_its_roots() {
    check("collector-reads-the-pointer", &[7], 1);
    check("collector-scans-from-a-local", &[7], 1);
}

#[test]
fn a_recursion_goes_as_deep() {
    check("frames-add-up-in-recursion", &[], 5050);
    check("recursion-through-the-host", &[], 100);
}

#[test]
fn a_store_that_outlined_code_reads_stays() {
    check("outlined-read-of-a-frame", &[0, 3], -449_401_326);
}

#[test]
fn a_wiped_key_is_gone() {
    check("wiped-secret", &[9], 0);
    check("burnt-stack", &[9], 0);
}

#[test]
fn an_import_that_catches_leaks_no_stack() {
    check("import-catches", &[], 200);
    check("import-catches-in-a-wrapper", &[], 200);
}

#[test]
fn a_look_alike_is_no_stack_pointer() {
    check("not-a-stack-pointer", &[5], 12);
    check("interpreter-stack", &[5], 5);
}

fn grounds(text: &str, line: &str, built_from_rust: bool) -> StackAssumptions {
    let mut settings = Configuration::parse(line).unwrap().settings;
    settings.built_from_rust = built_from_rust;
    let output = optimize(&assemble(text).unwrap(), &settings, 1).unwrap();
    output.report.shadow_stack
}

#[test]
fn the_assumptions_need_evidence_or_the_users_word() {
    use StackAssumptions::*;
    let plain = read("frames-add-up-in-recursion");
    let also = |more: &str| format!(r#"(@producers (processed-by "rustc" "") {more})"#);
    let other = |name: &str| OtherProducer(name.to_owned());
    let assume = "size; shadow-stack = 'assume'";
    for (field, line, is_own_build, expected) in [
        ("", "balanced", false, NoEvidence),
        ("", "balanced", true, OwnBuild),
        ("", assume, false, Vouched),
        (RUSTC, "balanced", false, Rustc),
        (RUSTC, "speed", false, Rustc),
        (RUSTC, "size", true, SizePreset),
        (RUSTC, "speed; shadow-stack = 'off'", true, Off),
        (
            &also(r#"(processed-by "wasm-bindgen" "")"#),
            "speed",
            false,
            Rustc,
        ),
        (
            &also(r#"(processed-by "clang" "")"#),
            "speed",
            true,
            other("clang"),
        ),
        (
            &also(r#"(language "C11" "")"#),
            "speed",
            false,
            other("C11"),
        ),
        (
            &also(r#"(sdk "Emscripten" "")"#),
            "speed",
            false,
            other("Emscripten"),
        ),
        (
            r#"(@producers (language "Rust" ""))"#,
            "speed",
            false,
            NoEvidence,
        ),
        (
            r#"(@custom "producers" "\02\01")"#,
            "speed",
            false,
            NoEvidence,
        ),
    ] {
        let found = grounds(&with_field(&plain, field), line, is_own_build);
        assert_eq!(found, expected, "{field} under `{line}`");
    }
}

#[test]
fn the_report_names_what_stood_in_the_way() {
    let scanner = |name: &str| StackAssumptions::Scanner(name.to_owned());
    for (name, expected) in [
        ("collector-reads-the-pointer", scanner("collect")),
        ("collector-scans-from-a-local", scanner("is_rooted")),
        ("not-a-stack-pointer", StackAssumptions::NoStack),
        ("wiped-secret", StackAssumptions::Rustc),
    ] {
        assert_eq!(
            grounds(&with_field(&read(name), RUSTC), "speed", false),
            expected
        );
    }
}
