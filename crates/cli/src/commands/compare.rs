//! `inline-opt compare OLD.json NEW.json`

use std::path::PathBuf;

use inline_opt_driver::decisions::differences::{Differences, cause, ending};
use inline_opt_driver::decisions::wording::counted;
use inline_opt_driver::decisions::{Call, calls};
use inline_opt_driver::size::growth;
use inline_opt_driver::{Failure, report, terminal};

#[derive(clap::Args)]
pub struct Command {
    /// The earlier build's report
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The later build's report
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let (old, new) = (report::read(&self.old)?, report::read(&self.new)?);
        let (old_calls, new_calls) = (calls(&old.decisions), calls(&new.decisions));
        let is_nameless = |call: &Call<'_>| call.id.callee.starts_with('#');
        if old_calls.iter().chain(&new_calls).any(is_nameless) {
            terminal::warning(
                "some functions have no name and are matched by index, which can shift between builds",
            );
        }
        let differences = Differences::between(&old_calls, &new_calls);
        let mut lines = vec![
            format!("code: {} -> {} bytes", old.code_after, new.code_after),
            format!(
                "{} changed, {} appeared, {} vanished, {} unchanged",
                counted(differences.changed.len(), "call"),
                differences.appeared.len(),
                differences.vanished.len(),
                differences.unchanged,
            ),
        ];
        lines.extend(details(&differences));
        lines.extend(growth::lines(&old.functions, &new.functions));
        terminal::print(&lines)
    }
}

fn details(differences: &Differences<'_>) -> Vec<String> {
    let changes = differences.changed.iter().flat_map(|(old, new)| {
        [
            format!("  {}: {} -> {}", new.id, ending(old), ending(new)),
            format!("    {}", cause(old, new)),
        ]
    });
    let listed = |calls: &[&Call<'_>]| -> Vec<String> {
        let line = |call: &&Call<'_>| format!("  {}: {}", call.id, ending(call));
        calls.iter().map(line).collect()
    };
    let sections = [
        ("Changed", changes.collect()),
        ("Appeared", listed(&differences.appeared)),
        ("Vanished", listed(&differences.vanished)),
    ];
    sections
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .flat_map(|(heading, lines)| [String::new(), heading.to_owned()].into_iter().chain(lines))
        .collect()
}
