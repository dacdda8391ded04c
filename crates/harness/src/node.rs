//! A Node process that runs a script of `node/`, and answers each line of JSON with another.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

pub(crate) struct Node {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Node {
    pub(crate) fn start(script: &str) -> Result<Self> {
        let mut process = Command::new("node")
            .arg(
                Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join("node")
                    .join(script),
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("could not start `node`: legacy exceptions need Node 26 on PATH")?;
        let replies = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self { process, replies })
    }

    pub(crate) fn ask<T: DeserializeOwned>(&mut self, request: &serde_json::Value) -> Result<T> {
        const ENDED: &str = "Node ended without a reply: is it version 26 or later?";
        let requests = self.process.stdin.as_mut().expect("stdin is piped");
        let line = format!("{request}\n");
        requests.write_all(line.as_bytes()).context(ENDED)?;
        let mut reply = String::new();
        ensure!(self.replies.read_line(&mut reply)? > 0, ENDED);
        serde_json::from_str(&reply).context("could not read Node's reply")
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // Waiting closes stdin, which ends the script.
        let _ = self.process.wait();
    }
}
