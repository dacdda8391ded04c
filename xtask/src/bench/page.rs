//! The Markdown of one run. It is printed as it grows, since a run takes many minutes.

use std::fmt::Display;

#[derive(Default)]
pub struct Page {
    blocks: Vec<String>,
    /// The name and contents of each file that belongs beside the page.
    pub attachments: Vec<(&'static str, String)>,
}

impl Page {
    /// Adds a paragraph or a table.
    pub fn add(&mut self, block: impl Display) {
        let block = block.to_string().trim_end().to_owned();
        println!("{block}\n");
        self.blocks.push(block);
    }

    pub fn section(&mut self, heading: impl Display, body: impl Display) {
        self.add(format!("## {heading}\n\n{body}"));
    }

    pub fn text(&self) -> String {
        self.blocks.join("\n\n") + "\n"
    }
}
