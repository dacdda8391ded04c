//! Profiles of a wasm-bindgen crate.

use crate::browser::answer_of_page;
use crate::project::{NO_INSTALL, Project, assert_says};

const SETTINGS: &str = "[package.metadata.inline]\npreset = 'speed'\npgo = 'typical.profile'";

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn a_profile_from_train_serves_every_build_tool() {
    let project = Project::new("trained", SETTINGS);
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
