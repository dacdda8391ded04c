//! Two side modules from rustc and its linker still link, each optimized by itself.

use std::process::Command;

use crate::sandbox::{PRESETS, Sandbox};

const PRELUDE: &str = "#![no_std]
#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }";

const LIBRARY: &str = r#"
#[unsafe(no_mangle)] pub static mut TOTAL: u32 = 1000;
#[inline(never)] extern "C" fn double(x: u32) -> u32 { x.wrapping_mul(2) }
#[inline(never)] extern "C" fn square(x: u32) -> u32 { x.wrapping_mul(x) }
#[unsafe(no_mangle)] pub static mut STEPS: [extern "C" fn(u32) -> u32; 2] = [double, square];
#[unsafe(no_mangle)] pub unsafe extern "C" fn fill(out: *mut u32, step: extern "C" fn(u32) -> u32) {
    unsafe { TOTAL = TOTAL.wrapping_add(double(*out)); *out = step(*out) }
}"#;

const USER: &str = r#"
unsafe extern "C" {
    static mut TOTAL: u32;
    static mut STEPS: [extern "C" fn(u32) -> u32; 2];
    fn fill(out: *mut u32, step: extern "C" fn(u32) -> u32);
}
#[inline(never)] extern "C" fn next(x: u32) -> u32 { x.wrapping_add(1) }
#[unsafe(no_mangle)] pub unsafe extern "C" fn run(mut x: u32) -> u32 {
    unsafe { fill(&raw mut x, next); STEPS[1](STEPS[0](next(x))).wrapping_add(TOTAL) }
}"#;

/// Gives each module the memory and the table slots that its `dylink.0` asks for.
const LOADER: &str = r#"
const global = value => new WebAssembly.Global({ value: "i32", mutable: true }, value);
const memory = new WebAssembly.Memory({ initial: 2 });
const table = new WebAssembly.Table({ initial: 1, element: "anyfunc" });
const env = { memory, __indirect_function_table: table, __stack_pointer: global(65536) };
const data = { TOTAL: global(0), STEPS: global(0) };
let free = 65536;
for (const path of process.argv.slice(1)) {
  const module = new WebAssembly.Module(fs.readFileSync(path));
  const [, , bytes, , slots] = new Uint8Array(WebAssembly.Module.customSections(module, "dylink.0")[0]);
  const bases = { __memory_base: free, __table_base: table.grow(slots) };
  const { exports } = new WebAssembly.Instance(module, { env: { ...env, ...bases }, "GOT.mem": data });
  for (const [name, item] of Object.entries(exports)) {
    if (typeof item == "function") env[name] = item;
    else if (name in data) data[name].value = free + item.value;
  }
  exports.__wasm_apply_data_relocs?.();
  free += (bytes + 15) & -16;
}
process.stdout.write(String(env.run(20)));
"#;

fn succeed(command: &mut Command, sandbox: &Sandbox) -> String {
    let output = command.current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn they_link_before_and_after() {
    let sandbox = Sandbox::new();
    for (name, source) in [("library", LIBRARY), ("user", USER)] {
        sandbox.write(&format!("{name}.rs"), format!("{PRELUDE}{source}"));
        let flags = "--edition 2024 --target wasm32-unknown-unknown --crate-type cdylib \
            -Copt-level=1 -Crelocation-model=pic -Clink-arg=-shared -Clink-arg=--experimental-pic \
            -Clink-arg=--unresolved-symbols=import-dynamic";
        let mut rustc = Command::new("rustc");
        succeed(
            rustc.args(flags.split(' ')).arg(format!("{name}.rs")),
            &sandbox,
        );
    }
    let link = |files: [&str; 2]| {
        succeed(
            Command::new("node").args(["-e", LOADER]).args(files),
            &sandbox,
        )
    };
    // ((20 + 1 + 1) * 2)^2 + 1000 + 20 * 2
    const EXPECTED: &str = "2976";
    assert_eq!(link(["library.wasm", "user.wasm"]), EXPECTED);
    let verify = if cfg!(feature = "verify") {
        "--verify"
    } else {
        ""
    };
    for preset in PRESETS {
        for (name, output) in [("library", "a"), ("user", "b")] {
            sandbox.run(
                &format!("{name}.wasm -o {output}.wasm --preset {preset} {verify}"),
                0,
            );
        }
        assert_eq!(link(["a.wasm", "b.wasm"]), EXPECTED);
        assert_eq!(link(["library.wasm", "b.wasm"]), EXPECTED);
    }
}
