//! Profiles of a wasm-bindgen crate.

use crate::browser::answer_of_page;
use crate::project::{NO_INSTALL, Project, assert_says};

const SETTINGS: &str = "[package.metadata.inline]\npreset = 'speed'\npgo = 'typical.profile'";

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn a_profile_from_train_serves_every_build_tool() {
    // The stand-in can't steer the compiler.
    let project = Project::new("trained", &format!("{SETTINGS}\ncold-opt-level = false"));
    project.write("bench.cjs", "require(process.argv[2]).run(20)");
    project.run(
        "cargo inline-opt train -r --bindgen-target nodejs --out-dir cargo --set names=strip -- node bench.cjs {dir}/trained.js",
        0,
    );
    let said = project.build("-t nodejs -d built --set names=strip");
    assert_says(&said, "100.0% of its counts");
    project.run("inline-opt wasm-opt --install bin", 0);
    let said = project.run(
        &format!("wasm-pack build {NO_INSTALL} -t nodejs -d stand-in"),
        0,
    );
    assert_says(&said, "100.0% of its counts");
    for way in ["cargo", "built", "stand-in"] {
        assert!(project.module(way) == project.module("cargo"), "{way}");
        assert_eq!(project.execute(way), "42", "{way}");
    }
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn a_page_saves_a_profile_as_the_manual_says() {
    let manual = include_str!("../../../../docs/profiles.md");
    let collector = manual.split("```js").nth(1).unwrap();
    let collector = collector.split("```").next().unwrap();
    let project = Project::new("visited", SETTINGS);
    project.run(&format!("wasm-pack build {NO_INSTALL} --no-opt -t web"), 0);
    project.run(
        "inline-opt instrument pkg/visited_bg.wasm -o pkg/counting.wasm",
        0,
    );
    let page = format!(
        "<script type=module>
        import init, {{ run }} from './visited.js';
        {collector}
        const exports = await init({{ module_or_path: 'counting.wasm' }});
        run(20);
        fetch('/answer/' + new Uint8Array(await profileOf(exports).arrayBuffer()).join());
        </script>"
    );
    project.write("pkg/index.html", page);
    let answer = answer_of_page(&project.path("pkg"));
    let bytes = answer.split(',').map(|byte| byte.parse::<u8>().unwrap());
    project.write("typical.profile", bytes.collect::<Vec<_>>());

    let said = project.build("-t nodejs -d fast");
    assert_says(&said, "100.0% of its counts");
    assert_eq!(project.execute("fast"), "42");
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn train_steers_the_compiler_for_a_package() {
    let project = Project::new("steered", "[features]\nextra = []");
    let bench = "require('./pkg/steered.js').run(20); process.exitCode = Number(process.argv[2])";
    project.write("bench.cjs", bench);
    let train = format!("wasm-pack-inline train {NO_INSTALL} -t nodejs");
    assert_says(&project.run(&train, 2), "give a typical run");
    project.run(&format!("{train} -- node bench.cjs 5"), 5);
    let counts = |wasm: &[u8]| wasm.windows(12).any(|it| it == b"__inline_opt");
    assert!(!counts(&project.module("pkg")));

    let said = project.run(&format!("{train} --features extra -- node bench.cjs 0"), 0);
    for words in [
        "recording the build that those steer",
        "100.0% of its counts",
        "the best of",
    ] {
        assert_says(&said, words);
    }
    assert_eq!(project.execute("pkg"), "42");

    let said = project.build("-t nodejs -d later --features extra");
    assert!(!said.contains("warning:"), "{said}");
    assert_eq!(project.files_in("later"), project.files_in("pkg"));
    assert!(project.module("later") == project.module("pkg"));

    // A build that we don't run still gets the profile.
    project.run(
        &format!("wasm-pack build {NO_INSTALL} --no-opt -t nodejs -d plain"),
        0,
    );
    assert_says(
        &project.run("wasm-pack-inline plain", 0),
        "100.0% of its counts",
    );
    assert!(project.module("plain") != project.module("pkg"));
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn the_default_profile_is_for_the_crates_own_module() {
    let project = Project::new(
        "shared",
        "[package.metadata.inline]\ncold-opt-level = false",
    );
    project.write("bench.cjs", "require('./pkg/shared.js').run(20)");
    project.run(
        &format!("wasm-pack-inline train -q {NO_INSTALL} -t nodejs -- node bench.cjs"),
        0,
    );
    project.write("pkg/other_bg.wasm", b"\0asm\x01\0\0\0");
    let said = project.run("wasm-pack-inline --set rounds=1", 0);
    assert_eq!(said.matches("the profile matches").count(), 1, "{said}");
}
