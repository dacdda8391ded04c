//! The user's settings as a TOML document that keeps their comments and layout through an edit.

use toml_edit::{DocumentMut, Item, Table, Value, value};

use crate::failure::Failure;

pub struct Document {
    pub toml: DocumentMut,
    /// The text of a document that had only comments.
    start: String,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, Failure> {
        let mut toml: DocumentMut = (text.parse())
            .map_err(|error: toml_edit::TomlError| Failure::settings(error.message()))?;
        // Comments that no key follows count as the document's end, and would sink below a new key.
        let mut start = String::new();
        if toml.is_empty() {
            toml = DocumentMut::new();
            start.extend(text.lines().flat_map(|line| [line, "\n"]));
        }
        Ok(Self { toml, start })
    }

    /// Where new settings go. In an empty document they take Cargo.toml's form.
    pub fn settings_path(&self) -> Vec<&'static str> {
        if self.toml.is_empty() || self.toml.contains_key("package") {
            vec!["package", "metadata", "inline"]
        } else if self.toml.contains_key("workspace") {
            vec!["workspace", "metadata", "inline"]
        } else {
            Vec::new()
        }
    }

    /// Adds the tables that are missing on the way.
    pub fn table(&mut self, path: &[&str]) -> &mut Item {
        let root = self.toml.as_item_mut();
        path.iter().copied().fold(root, child_table)
    }

    pub fn into_text(self) -> String {
        self.start + &self.toml.to_string()
    }
}

fn child_table<'a>(parent: &'a mut Item, key: &str) -> &'a mut Item {
    let mut table = Table::new();
    table.set_implicit(true);
    let new = match parent.is_inline_table() {
        true => value(table.into_inline_table()),
        false => Item::Table(table),
    };
    parent[key].or_insert(new)
}

pub fn set_keeping_comment(item: &mut Item, new: impl Into<Value>) {
    let mut new = new.into();
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = new.into();
}

pub fn remove(table: &mut Item, key: &str) {
    table.as_table_like_mut().map(|it| it.remove(key));
}
