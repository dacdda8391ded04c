//! What the linker's relocations allow. The tests of the integrations try it on what rustc emits.

use std::process::Command;

use crate::sandbox::{PRESETS, Sandbox, assert_says};

/// `run` reaches data in each way that must keep it. Only `unused` reaches what says "gone".
const REACHING: &str = r#"
#define EXPORT(name) __attribute__((export_name(#name))) name
#define OPAQUE(type, value) ({ type volatile it = (value); it; })
static const char before[] = "gone: before", bounded[] = "kept: by its end", after[] = "gone: after";
static const int shifted[] = { 1000, 2000, 3000 };
static const char *const nested[] = { "kept: nested", bounded + sizeof bounded };
const char for_the_host[] = "kept: exported", for_a_test[] = "gone: exported";
__attribute__((used)) static const char version[] = "kept: used";
__attribute__((section("list"), used)) static const char *first = "kept: listed";
__attribute__((section("list"), used)) static const char *second = "kept: listed too";
extern const char *__start_list[], *__stop_list[];
static char changing[] = "kept: changing";

static int sum(const char *text) { int all = 0; while (*text) all += *text++; return all; }
static int gone_first(int x) { return x ^ 0x5151; }
static int doubled(int x) { return 2 * x; }
static int gone_last(int x) { return x ^ 0x6161; }
static int (*steps[])(int) = { doubled };
__attribute__((noinline)) int ignore(const char *text, int x) { return x + 1; }

int EXPORT(unused)(int x) {
    return OPAQUE(__typeof__(&gone_first), x ? gone_first : gone_last)(x) + sum(OPAQUE(const char *, before))
        + sum(OPAQUE(const char *, after)) + sum(OPAQUE(const char *, "gone: the head of kept: a tail"));
}
int EXPORT(run)(int x) {
    int all = shifted[OPAQUE(int, 50) - 49] + OPAQUE(__typeof__(&steps[0]), steps)[0](x);
    all += sum(OPAQUE(const char *const *, nested)[0]) + sum(OPAQUE(const char *const *, nested)[1] - sizeof bounded);
    for (const char **it = __start_list; it < __stop_list; it++) all += sum(*it);
    changing[0] += x;
    return all + sum(changing) + sum(OPAQUE(const char *, "kept: a tail")) + ignore("gone: ignored", x);
}
"#;

/// Links `source` as `in.wasm`, with relocations.
fn linked(source: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.c", source);
    let mut clang = Command::new("clang");
    let fixed =
        "--target=wasm32 -nostdlib --no-wasm-opt -Wl,--no-entry,--emit-relocs,-O2 in.c -o in.wasm";
    clang.args(fixed.split(' ')).args(flags.split(' '));
    let output = clang.current_dir(sandbox.path("")).output();
    let output = output.expect("this test needs `clang` on the PATH");
    assert!(output.status.success(), "{output:?}");
    sandbox
}

fn count(wasm: &[u8], bytes: &[u8]) -> usize {
    wasm.windows(bytes.len()).filter(|it| *it == bytes).count()
}

fn indirect_calls(wasm: &[u8]) -> usize {
    use wasmparser::{Operator, Parser, Payload};
    let bodies = Parser::new(0)
        .parse_all(wasm)
        .filter_map(|it| match it.unwrap() {
            Payload::CodeSectionEntry(body) => Some(body.get_operators_reader().unwrap()),
            _ => None,
        });
    let operators = bodies.flatten().map(Result::unwrap);
    operators
        .filter(|it| matches!(it, Operator::CallIndirect { .. }))
        .count()
}

const EXPORTS: &str = "-Wl,--export=for_the_host,--export=for_a_test";
const PRUNE: &str =
    "in.wasm -o out.wasm --set names=strip --set remove-exports=['unused','for_a_test']";
/// The constant in `gone_first`, as it is encoded.
const GONE_FIRST: &[u8] = &[0x41, 0xd1, 0xa2, 0x01];

#[test]
#[ignore = "needs clang"]
fn what_only_a_removed_export_reaches_goes_and_all_else_stays() {
    for (preset, flags) in PRESETS.into_iter().zip(["-Oz", "-O2 -fPIC", "-O1 -g"]) {
        let sandbox = linked(REACHING, &format!("{flags} {EXPORTS}"));
        let verify = if cfg!(feature = "verify") {
            "--verify"
        } else {
            ""
        };
        let said = sandbox.run(
            &format!("{PRUNE} --preset {preset} --set debug=strip {verify}"),
            0,
        );
        assert_says(&said, "table entries: 2)");
        assert_eq!(sandbox.execute("out.wasm"), sandbox.execute("in.wasm"));
        let (old, new) = (sandbox.read("in.wasm"), sandbox.read("out.wasm"));
        assert_eq!([count(&old, GONE_FIRST), count(&new, GONE_FIRST)], [1, 0]);
        assert_eq!(count(&new, b"gone"), 0, "{flags}");
        assert_eq!(count(&new, b"kept: "), 8, "{flags}");
    }
}

#[test]
#[ignore = "needs clang"]
fn all_stays_that_a_label_or_the_host_could_reach() {
    let label = r#"
        __asm__(".section .rodata.labelled,\"\",@\n.globl label\nlabel:\n.size label, 0\n.text");
        extern const char label[];
        int EXPORT(walk)(int x) { return label[x]; }"#;
    let sandbox = linked(&format!("{REACHING}{label}"), &format!("-Oz {EXPORTS}"));
    sandbox.run(PRUNE, 0);
    assert_eq!(count(&sandbox.read("out.wasm"), b"gone: after"), 1);
    assert_eq!(sandbox.execute("out.wasm"), sandbox.execute("in.wasm"));

    let sandbox = linked(REACHING, &format!("-Oz {EXPORTS},--export-table"));
    assert_says(&sandbox.run(PRUNE, 0), "table entries: 0)");
    assert_eq!(count(&sandbox.read("out.wasm"), GONE_FIRST), 1);
}

#[test]
#[ignore = "needs clang"]
fn relocations_that_no_longer_fit_are_not_used() {
    let sandbox = linked(REACHING, &format!("-Oz {EXPORTS}"));
    let mut wasm = sandbox.read("in.wasm");
    // Changes an address that an `i32.const` pushes.
    let is_padded = |it: &[u8]| it[0] == 0x41 && it[4..] == [0x80, 0];
    let place = wasm.windows(6).position(is_padded).unwrap();
    wasm[place + 1] ^= 4;
    sandbox.write("in.wasm", wasm);
    assert!(!sandbox.run(PRUNE, 0).contains("relocations"));
    assert_eq!(count(&sandbox.read("out.wasm"), b"gone: after"), 1);
}

#[test]
#[ignore = "needs clang"]
fn an_object_file_is_refused_and_so_is_a_partly_linked_one() {
    for flags in ["-c", "-Wl,-r"] {
        let said = linked(REACHING, flags).run("in.wasm -o out.wasm", 1);
        assert_says(&said, "link it first");
    }
}

/// `run(20)` is 42, whatever the signs and widths. The host may patch `setting`.
const CONSTANT: &str = r#"
struct shape { signed char tiny; unsigned short wide; long long big; float real; int (*area)(int); };
static int grown(int x) { return x + 4; }
static const struct shape shape = { -3, 0xfff0, -7, 1.5f, grown };
const int setting = 0;
static int counter = 1;
__attribute__((noinline)) int measure(const struct shape *it, int x) {
    return it->area(x) + it->tiny + (it->wide >> 11) + it->big - (int)(it->real * 2);
}
__attribute__((noinline)) int read(const int *it) { return *it; }
__attribute__((export_name("run"))) int run(int x) {
    int before = read(&counter);
    counter = 0;
    return measure(&shape, x) + before * read(&counter) + read(&setting);
}
"#;

#[test]
#[ignore = "needs clang and Node"]
fn a_call_through_constant_data_becomes_direct() {
    let sandbox = linked(CONSTANT, "-O1 -Wl,--export=setting");
    let patched = "(new Int32Array(wasm.memory.buffer)[wasm.setting / 4] = 100, wasm.run(20))";
    for (flags, calls) in [("", 0), ("--set skip-passes=['constant-data']", 1)] {
        let said = sandbox.run(
            &format!("in.wasm -o out.wasm --set always=['*'] {flags}"),
            0,
        );
        assert_eq!(
            said.contains("read-only data is taken as constant"),
            calls == 0
        );
        assert_eq!(indirect_calls(&sandbox.read("out.wasm")), calls);
        assert_eq!(sandbox.execute("out.wasm"), "42");
        assert_eq!(sandbox.evaluate("out.wasm", patched), "142");
    }
}

#[cfg(feature = "verify")]
#[test]
fn verifying_tells_dead_data_from_data_that_is_used() {
    // `peek` and `apply` take an address and a function pointer, which made-up arguments are not.
    let module = |data: &str, elements: &str| {
        format!(
            r#"(module (memory (export "memory") 1) (table 4 funcref) {elements}
              (data (i32.const 1024) "{data}")
              (func $used (result i32) (i32.const 40)) (func $dead (result i32) (i32.const 1))
              (func (export "peek") (param i32) (result i32) (i32.load8_u (local.get 0)))
              (func (export "apply") (param i32) (result i32) (call_indirect (result i32) (local.get 0)))
              (func (export "run") (result i32)
                (i32.add (call_indirect (result i32) (i32.const 1)) (i32.load8_u (i32.const 1025)))))"#
        )
    };
    let sandbox = Sandbox::with(&module("abc", "(elem (i32.const 1) $used $dead)"));
    for (data, elements, status) in [
        ("\\00b", "(elem (i32.const 1) $used)", 0),
        ("a\\00c", "(elem (i32.const 1) $used $dead)", 1),
        ("abc", "(elem (i32.const 2) $dead)", 1),
        ("xbc", "(elem (i32.const 1) $used $dead)", 1),
    ] {
        sandbox.write("out.wat", module(data, elements));
        let verify = "verify in.wasm out.wat --calls 60";
        let output = sandbox
            .command(&format!("{verify} --allow-removed-data"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(status), "{data} {output:?}");
        sandbox.run(verify, 1);
    }
}
