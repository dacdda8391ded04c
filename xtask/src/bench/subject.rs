//! The modules to measure.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::features;
use crate::corpus::{self, Corpus};
use crate::projects::{self, Build};
use crate::sizes::keep_custom_sections;

pub struct Subject {
    pub name: String,
    pub group: Group,
    /// With no custom section but names and `producers`, which is the evidence for the stack's
    /// assumptions. `target_features` would let wasm-opt use more features than the code does.
    pub wasm: Vec<u8>,
    /// By wasm-opt's names.
    pub features: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Group {
    /// The test projects at opt-level z, with LTO
    Z,
    /// The test projects as plain release builds
    Release,
    /// The modules of --corpus
    Corpus,
}

#[derive(clap::Args, PartialEq)]
pub struct Selection {
    /// Also measure a corpus of published modules, laid out as docs/benchmarks.md says
    #[arg(long, value_name = "DIR", required_if_eq("groups", "corpus"))]
    corpus: Option<PathBuf>,
    /// Measure only these groups
    #[arg(long = "group", value_name = "GROUP", value_delimiter = ',')]
    groups: Vec<Group>,
    /// Measure only these modules: `json.z`, or `json` for both of its builds
    #[arg(long = "module", value_name = "MODULE", value_delimiter = ',')]
    modules: Vec<String>,
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Z => "z",
            Self::Release => "release",
            Self::Corpus => "corpus",
        }
    }
}

impl Selection {
    pub fn corpus(&self) -> Option<&Path> {
        self.corpus.as_deref()
    }

    pub fn modules(&self) -> &[String] {
        &self.modules
    }

    /// The same modules, from one group.
    pub fn only(&self, group: Group) -> Self {
        Self {
            corpus: None,
            groups: vec![group],
            modules: self.modules.clone(),
        }
    }

    pub fn has_whole_groups(&self) -> bool {
        self.modules.is_empty()
    }

    pub fn is_everything(&self) -> bool {
        self.has_whole_groups() && self.groups.is_empty()
    }

    /// The chosen modules, group by group.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        let mut subjects = self.subjects_of_groups()?;
        for name in &self.modules {
            let known = subjects.iter().any(|subject| subject.answers_to(name));
            ensure!(known, unknown_module(name, &subjects));
        }
        if !self.has_whole_groups() {
            subjects.retain(|subject| self.modules.iter().any(|name| subject.answers_to(name)));
        }
        Ok(subjects)
    }

    pub fn named(&self, name: &str) -> Result<Subject> {
        let mut subjects = self.subjects_of_groups()?;
        let index = subjects
            .iter()
            .position(|subject| subject.name == name)
            .with_context(|| unknown_module(name, &subjects))?;
        Ok(subjects.swap_remove(index))
    }

    fn subjects_of_groups(&self) -> Result<Vec<Subject>> {
        let wanted = |group| self.groups.is_empty() || self.groups.contains(&group);
        let mut subjects = Vec::new();
        for (group, build) in [(Group::Z, Build::OptZ), (Group::Release, Build::Release)] {
            if wanted(group) {
                for module in build.all_projects()? {
                    subjects.push(Subject::of_project(module, group)?);
                }
            }
        }
        if let Some(dir) = self.corpus.as_ref().filter(|_| wanted(Group::Corpus)) {
            for module in &Corpus::install(dir)?.modules {
                subjects.push(Subject::of_corpus(module)?);
            }
        }
        Ok(subjects)
    }
}

impl Subject {
    pub fn of_project(module: projects::Module, group: Group) -> Result<Self> {
        let wasm = read_without_extras(&module.path)?;
        Ok(Self {
            name: module.name,
            group,
            features: features::detect(&wasm)?,
            wasm,
        })
    }

    pub fn of_corpus(module: &corpus::Module) -> Result<Self> {
        Ok(Self {
            name: module.name.clone(),
            group: Group::Corpus,
            wasm: read_without_extras(&module.wasm)?,
            features: features::listed(module.features.clone()),
        })
    }

    fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.name.split('.').next() == Some(name)
    }
}

fn read_without_extras(path: &Path) -> Result<Vec<u8>> {
    let wasm = fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
    keep_custom_sections(&wasm, &["name", "producers"])
}

fn unknown_module(name: &str, subjects: &[Subject]) -> String {
    let names: Vec<_> = subjects.iter().map(|subject| &*subject.name).collect();
    format!("no module is called {name}; there are {}", names.join(", "))
}
