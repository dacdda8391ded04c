//! No command writes over its other inputs and outputs, or over a file of another kind.

use std::fs;

use crate::profiles::LOAD;
use crate::sandbox::{PROGRAM, Sandbox, assert_says};

/// With a file of each kind. The command `node app.mjs` leaves a file called `ran`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.make_profile();
    sandbox.write(
        "app.mjs",
        format!("{LOAD} run(); fs.writeFileSync('ran', '')"),
    );
    sandbox.write("inline.toml", "pgo = 'p.profile'");
    sandbox.write("settings.txt", "rounds = 1");
    sandbox.write("module.json", sandbox.read("in.wasm"));
    sandbox.write("profile.json", sandbox.read("p.profile"));
    sandbox.write("text.txt", format!("\u{feff};; A comment\r\n{PROGRAM}"));
    sandbox.write("in.wat", PROGRAM);
    sandbox
}

/// Each line has a call, and after ` => ` the words of its refusal. No file may change or appear.
#[track_caller]
fn check_refusals(sandbox: &Sandbox, cases: &str) {
    let files = || {
        let with_bytes = |name: String| (fs::read(sandbox.path(&name)).ok(), name);
        Vec::from_iter(sandbox.file_names().into_iter().map(with_bytes))
    };
    let before = files();
    for case in cases.lines() {
        let (args, words) = case.split_once(" => ").unwrap();
        assert_says(&sandbox.run(args, 2), words);
        assert!(files() == before, "{args}");
    }
}

#[test]
fn an_input_is_not_replaced() {
    check_refusals(
        &sandbox(),
        "in.wasm --pgo p.profile -o p.profile => the output module p.profile would replace the input profile p.profile
        in.wasm --config inline.toml -o ./p.profile => ./p.profile would replace the input profile p.profile
        in.wasm --config inline.toml -o inline.toml => would replace the settings file inline.toml
        in.wasm --config settings.txt -o out.wasm --report settings.txt => the report settings.txt would replace the settings
        in.wasm --pgo profile.json -o out.wasm --report profile.json => would replace the input profile
        text.txt -o out.wasm --report text.txt => the report text.txt would replace the input module
        tune in.wasm --pgo p.profile -o p.profile => the tuned settings p.profile would replace the input profile
        record --fresh -o app.mjs -- node app.mjs => the new profile app.mjs would replace the command's file
        wasm-opt in.wasm -O -o inline.toml => would replace the settings file inline.toml
        wasm-opt in.wasm -O -o p.profile => would replace the input profile
        wasm-opt in.wasm --config settings.txt -o settings.txt => would replace the settings file
        wasm-opt module.json -O -o out.wasm --report module.json => would replace the input module
        wasm-opt in.wasm -O -o r.json --report r.json => the report r.json would replace the output module",
    );
}

#[test]
fn a_file_of_another_kind_is_not_replaced() {
    check_refusals(
        &sandbox(),
        "merge p.profile -o in.wasm => the new profile would replace in.wasm, which is a WebAssembly module
        record --fresh -o in.wasm -- node app.mjs => which is a WebAssembly module
        record -o in.wasm -- node app.mjs => which is a WebAssembly module
        record --fresh -o text.txt -- node app.mjs => which is a module's text
        merge p.profile -o in.wat => which is a module's text
        merge p.profile -o inline.toml => which is not a profile
        in.wasm -o out.wasm --report module.json => the report would replace module.json, which is a WebAssembly module
        in.wasm -o out.wasm --report text.txt => which is a module's text
        in.wasm -o out.wasm --report profile.json => which is a profile
        text.txt -o text.txt => which is a module's text
        in.wasm -o p.profile => which is a profile
        instrument in.wasm -o p.profile => which is a profile
        wasm-opt in.wasm -o p.profile => which is a profile
        tune in.wasm -o counting.wasm => which is a WebAssembly module",
    );
}

#[cfg(unix)]
#[test]
fn links_hide_nothing() {
    let sandbox = sandbox();
    fs::hard_link(sandbox.path("settings.txt"), sandbox.path("hard")).unwrap();
    for (link, target) in [
        ("soft", "settings.txt"),
        ("here", "."),
        ("dangling.json", "out.wasm"),
        ("text.wasm", "in.wat"),
        ("module.profile", "in.wasm"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    check_refusals(
        &sandbox,
        "in.wasm --config settings.txt -o soft => the output module soft would replace the settings file settings.txt
        in.wasm --config soft -o here/settings.txt => would replace the settings file soft
        in.wasm --config settings.txt -o hard => would replace the settings file
        in.wasm -o out.wasm --report dangling.json => would replace the output module
        in.wasm -o r.json --report here/here/r.json => would replace the output module
        wasm-opt in.wasm -O -o r.json --report new/../r.json => would replace the output module
        in.wat -o text.wasm => which is a module's text
        merge p.profile -o module.profile => which is a WebAssembly module",
    );
    let mut redirected = sandbox.command("in.wasm -o - --report r.json");
    redirected.stdout(fs::File::create(sandbox.path("r.json")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(2));
}

#[test]
#[ignore = "needs Node"]
fn a_module_that_the_recorded_command_writes_is_not_replaced() {
    let sandbox = sandbox();
    sandbox.write(
        "app.mjs",
        format!("{LOAD} run(); fs.copyFileSync('in.wasm', 'late')"),
    );
    let said = sandbox.run("record --fresh -o late -- node app.mjs", 2);
    assert_says(&said, "which is a WebAssembly module");
    assert_eq!(sandbox.execute("late"), "42");
}

#[test]
#[ignore = "needs Node"]
fn a_file_gives_way_to_its_own_kind() {
    let sandbox = sandbox();
    for damaged in [&b""[..], b"notes", &sandbox.read("p.profile")[..20]] {
        sandbox.write("q.profile", damaged);
        let said = sandbox.run("record --fresh -o q.profile -- node app.mjs", 0);
        assert_says(&said, ": 3 calls");
    }
    sandbox.write("(text).wasm", PROGRAM);
    for _ in 0..2 {
        sandbox.run("(text).wasm -o (text).wasm --report r.txt", 0);
    }
    sandbox.run("instrument in.wasm -o in.wasm", 0);
    for module in ["(text).wasm", "in.wasm"] {
        assert_eq!(sandbox.execute(module), "42");
    }
}
