//! `--deny-warnings`

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn any_warning_fails_the_run_and_leaves_the_earlier_output() {
    let sandbox = Sandbox::new();
    for call in [
        "in.wasm --set never=['absent']",
        "in.wasm --profile release",
        "wasm-opt in.wasm -O --set never=['absent']",
        "wasm-opt in.wasm -pii 2",
    ] {
        sandbox.write("out.wasm", "earlier");
        let said = sandbox.run(&format!("{call} -o out.wasm -q --deny-warnings"), 1);
        assert_says(&said, "warning: ");
        assert_says(&said, "written, as `--deny-warnings` asks");
        assert_eq!(sandbox.read("out.wasm"), b"earlier");
        sandbox.run(&format!("{call} -o out.wasm"), 0);
    }
    sandbox.run("in.wasm -o quiet.wasm --deny-warnings", 0);
    assert_eq!(sandbox.execute("quiet.wasm"), "42");
}
