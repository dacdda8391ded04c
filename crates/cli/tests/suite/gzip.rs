//! The gzip figure is the one that the `gzip` program gives.

use std::process::Command;

use crate::sandbox::Sandbox;

/// Data that makes gzip end blocks early, store them, or find only long matches.
fn module(bytes: usize, text: &[u8]) -> String {
    let mut state = 1u32;
    let mut data = String::new();
    for at in 0..bytes {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let byte = match at / 50_000 {
            2 => state >> 24,
            3 => 7,
            4 => (state >> 8 | 1).leading_zeros(),
            _ => text[at % text.len()].into(),
        };
        data += &format!("\\{byte:02x}");
    }
    format!(r#"(module (memory (export "m") 9) (data (i32.const 0) "{data}"))"#)
}

#[test]
#[ignore = "needs gzip"]
fn the_summary_is_within_half_a_percent_of_gzip() {
    let text = include_bytes!("../../../driver/src/report/viewer.html");
    for bytes in [0, 300, 5_000, 90_000, 260_000] {
        let sandbox = Sandbox::with(&module(bytes, text));
        let said = sandbox.run("in.wasm -o out.wasm", 0);
        let figure = said.split(" with gzip").next().unwrap().rsplit(' ').next();
        let figure: usize = figure.unwrap().replace(',', "").parse().unwrap();
        let mut gzip = Command::new("gzip");
        let packed = gzip.arg("-6").stdin(sandbox.open("out.wasm")).output();
        let real = packed.expect("this test needs `gzip`").stdout.len();
        assert!(figure.abs_diff(real) * 200 <= real, "{figure} and {real}");
    }
}
