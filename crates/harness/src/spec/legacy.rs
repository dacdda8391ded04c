//! Runs a script of legacy exceptions: `wast2json` reads it, and Node executes it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::modules::Modules;
use crate::node::Node;
use crate::profile;
use crate::runtime::Budget;

/// Each list has one entry for each command.
#[derive(Deserialize)]
struct Reply {
    errors: Vec<Option<String>>,
    profiles: Vec<Option<Vec<String>>>,
}

pub(super) fn run(path: &Path, modules: &mut Modules<'_>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut to_execute = Vec::new();
    let mut origins = Vec::new();
    let mut current = None;
    for mut command in convert(path, folder.path())? {
        let line = command["line"].as_u64().unwrap_or(0) as usize;
        let file = folder
            .path()
            .join(command["filename"].as_str().unwrap_or(""));
        let kind = command["type"].as_str().unwrap_or("").to_owned();
        match kind.as_str() {
            "assert_malformed" if command["module_type"] == "text" => {
                modules.count_malformed_text();
            }
            "assert_malformed" | "assert_invalid" => {
                modules.expect_refusal(line, fs::read(file)?, &command["text"].to_string());
            }
            "assert_exhaustion" => modules.leave_out_exhaustion(line),
            _ => {
                if kind == "module" {
                    let subject = modules.optimize(line, fs::read(&file)?);
                    fs::write(&file, &subject.output)?;
                    command["filename"] = json!(file);
                    current = Some(subject);
                }
                origins.push((line, kind.starts_with("assert"), current.clone()));
                to_execute.push(command);
            }
        }
    }

    let request = json!({ "commands": to_execute, "milliseconds": Budget::Ample.milliseconds() });
    let Reply { errors, profiles } = Node::start("spec.mts")?.ask(&request)?;
    ensure!(errors.len() == origins.len(), "Node skipped commands");
    for (words, (.., subject)) in profiles.iter().zip(&origins) {
        if let (Some(words), Some(subject)) = (words, subject) {
            modules.add_profile(subject, &profile::from_words(words)?);
        }
    }
    for (error, (line, is_assertion, subject)) in errors.into_iter().zip(origins) {
        match error {
            Some(error) => modules.fail(line, subject.as_deref(), error),
            None if is_assertion => modules.count_assertion(),
            None => {}
        }
    }
    Ok(())
}

fn convert(script: &Path, folder: &Path) -> Result<Vec<Value>> {
    let json = folder.join("script.json");
    let output = Command::new("wast2json")
        .args(["--enable-exceptions", "--enable-tail-call", "-o"])
        .args([&json, script])
        .output()
        .context("could not start `wast2json`: the legacy tests need wabt on PATH")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "wast2json failed: {errors}");
    let mut script: Value = serde_json::from_slice(&fs::read(json)?)?;
    Ok(serde_json::from_value(script["commands"].take())?)
}
