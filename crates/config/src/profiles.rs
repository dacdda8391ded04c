//! Which cargo profile inherits from which.

use std::collections::BTreeMap;

/// Cargo's four built-in profiles, and the custom ones that were declared.
#[derive(Clone, Debug)]
pub struct Profiles {
    parents: BTreeMap<String, Option<String>>,
}

impl Default for Profiles {
    fn default() -> Self {
        let roots = ["dev", "release"].map(|name| (name.to_owned(), None));
        let mut profiles = Self {
            parents: roots.into(),
        };
        profiles.declare("test", "dev");
        profiles.declare("bench", "release");
        profiles
    }
}

impl Profiles {
    /// Records `[profile.NAME] inherits = PARENT`, in place of an earlier parent.
    pub fn declare(&mut self, name: &str, parent: &str) {
        self.parents.insert(name.into(), Some(parent.into()));
    }

    /// `name` and the profiles that it inherits from, the most distant first.
    pub fn lineage<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let mut lineage = vec![name];
        // Cargo refuses a cycle, but only after we have read it.
        while let Some(Some(parent)) = self.parents.get(lineage[0])
            && !lineage.contains(&parent.as_str())
        {
            lineage.insert(0, parent);
        }
        lineage
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.parents.keys().map(String::as_str).collect()
    }
}
