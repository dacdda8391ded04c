//! A Z3 process, which reads SMT-LIB and answers in it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

const END_OF_REPLY: &str = "end-of-reply";

pub(super) struct Solver {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Solver {
    pub(super) fn start() -> Result<Self> {
        let mut process = Command::new("z3")
            .arg("-in")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("could not start `z3`: put it on PATH, or let `cargo xtask` install it")?;
        let replies = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self { process, replies })
    }

    /// Sends `commands`, and returns all that they print.
    pub(super) fn ask(&mut self, commands: &str) -> Result<String> {
        const ENDED: &str = "Z3 ended without a reply";
        let requests = self.process.stdin.as_mut().expect("stdin is piped");
        let request = format!("{commands}\n(echo \"{END_OF_REPLY}\")\n");
        requests.write_all(request.as_bytes()).context(ENDED)?;
        let mut reply = String::new();
        while !reply.trim_end().ends_with(END_OF_REPLY) {
            ensure!(self.replies.read_line(&mut reply)? > 0, ENDED);
        }
        // Z3 goes on after an error, and would then decide another question than ours.
        ensure!(!reply.contains("(error"), "Z3 refused a command: {reply}");
        Ok(reply.replace(END_OF_REPLY, "").trim().to_owned())
    }

    /// Applies `command` to each of `terms`, whose widths are multiples of 4, and reads the values.
    pub(super) fn numbers(&mut self, command: &str, terms: &[String]) -> Result<Vec<u64>> {
        let commands = terms.iter().map(|term| command.replace("{}", term));
        let reply = self.ask(&commands.collect::<String>())?;
        let number = |line: &str| u64::from_str_radix(line.strip_prefix("#x")?, 16).ok();
        let numbers: Option<Vec<u64>> = reply.lines().map(number).collect();
        (numbers.filter(|it| it.len() == terms.len()))
            .with_context(|| format!("Z3 gave no number for each term: {reply}"))
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // Waiting closes stdin, which ends Z3.
        let _ = self.process.wait();
    }
}
