//! The table of passes: `--timings`, `skip-passes`, and the list in the docs.

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn timings_list_the_passes_that_ran() {
    let sandbox = Sandbox::new();
    let steps = |flags: &str| -> Vec<String> {
        let said = sandbox.run(&format!("in.wasm -o out.wasm --quiet --timings {flags}"), 0);
        assert_eq!(sandbox.execute("out.wasm"), "42");
        said.lines()
            .map(|it| it.split(' ').next().unwrap().to_owned())
            .collect()
    };
    let all = steps("--set host=cosmwasm");
    for pass in inline_opt_core::passes() {
        assert!(
            all.contains(&pass.name.to_owned()),
            "{}: {all:?}",
            pass.name
        );
        if pass.is_optional {
            let mut rest = steps(&format!(
                "--set host=cosmwasm --set skip-passes=['{}']",
                pass.name
            ));
            assert!(!rest.contains(&pass.name.to_owned()));
            rest.retain(|it| !all.contains(it));
            assert_eq!(rest, [""; 0]);
        }
    }
}

#[test]
fn only_an_optional_pass_can_be_skipped() {
    let sandbox = Sandbox::new();
    for name in ["outlin", "set-budget"] {
        let said = sandbox.run(
            &format!("in.wasm -o out.wasm --set skip-passes=['{name}']"),
            2,
        );
        assert_says(&said, &format!("`skip-passes` has `{name}`"));
        assert_says(&said, "outline");
    }
}

#[test]
fn the_docs_list_every_pass() {
    let docs = include_str!("../../../../docs/architecture.md").replace('\r', "");
    let row = |pass: &inline_opt_core::Pass| {
        let skips = if pass.is_optional { "Yes" } else { "No" };
        format!("| `{}` | {} | {skips} |\n", pass.name, pass.does)
    };
    let table: String = inline_opt_core::passes().map(row).collect();
    assert!(
        docs.contains(&format!("|---|---|---|\n{table}\n")),
        "the table should be:\n{table}"
    );
}
