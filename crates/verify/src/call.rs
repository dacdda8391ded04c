//! One call into a module.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Export(String),
    /// A table's name, and an index.
    Element(String, u64),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub target: Target,
    pub args: Vec<String>,
    pub fuel: u64,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Export(name) => write!(f, "{}", name.escape_debug())?,
            Target::Element(table, index) => write!(f, "{table}[{index}]")?,
        }
        write!(f, "({})", self.args.join(", "))
    }
}
