//! Stacks the layers of settings, and merges them for one profile.

use crate::entry::Entry;
use crate::include::{self, IncludeReader, Includes};
use crate::keys::{self, Edit};
use crate::source::{self, Source};
use crate::{Error, Profiles, Settings, manifest, misplaced, suggest};

/// Checked settings from any number of files and arguments.
///
/// Later layers override earlier ones: the preset; each file in the order added; the files' tables
/// for the profile, a parent profile before its child; the arguments. Globs and rules accumulate.
/// A file that a table includes comes just before that table.
#[derive(Clone, Default)]
pub struct Config {
    /// Decides which `profile.NAME` tables apply. A workspace's manifest adds its own profiles.
    pub profiles: Profiles,
    files: Vec<String>,
    includes: Includes,
    common: Vec<Edit>,
    tables: Vec<ProfileTable>,
    arguments: Vec<Edit>,
}

#[derive(Clone)]
struct ProfileTable {
    name: String,
    /// The profiles whose tables included its file. They must apply too.
    within: Vec<String>,
    edits: Vec<Edit>,
    /// The table's location, as an error whose message is still empty.
    place: Error,
}

impl Settings {
    /// Reads the text of an `inline.toml`, for no profile in particular.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        let mut config = Config::default();
        config.add_file("inline.toml", text)?;
        Ok(config.settings(None))
    }
}

impl Config {
    /// Without a reader, `include` is an error.
    pub fn read_includes_with(&mut self, reader: IncludeReader) {
        self.includes.reader = Some(reader);
    }

    /// Adds an `inline.toml`, or both tables of a Cargo.toml. `name` is its path: it appears in
    /// errors, and `pgo` is relative to it.
    pub fn add_file(&mut self, name: &str, text: &str) -> Result<(), Error> {
        self.add_file_within(name, text, None)
    }

    /// `outer` is the profile's table that includes the file, if one does.
    fn add_file_within(
        &mut self,
        name: &str,
        text: &str,
        outer: Option<&ProfileTable>,
    ) -> Result<(), Error> {
        self.files.push(name.to_owned());
        with_root(name, text, |root| {
            if !manifest::is_manifest(root) {
                // If `package` itself is misspelt, that is the more helpful error.
                let explain = |error| misplaced::check_tables(root).err().unwrap_or(error);
                return self.add_table(root, outer).map_err(explain);
            }
            self.add_workspace_root(root, outer)?;
            self.add_section(root, manifest::PACKAGE, outer)
        })
    }

    /// Adds only `[workspace.metadata.inline]` of a Cargo.toml, and its cargo profiles.
    pub fn add_workspace(&mut self, name: &str, text: &str) -> Result<(), Error> {
        with_root(name, text, |root| self.add_workspace_root(root, None))
    }

    /// Adds only `[package.metadata.inline]` of a Cargo.toml.
    pub fn add_package(&mut self, name: &str, text: &str) -> Result<(), Error> {
        with_root(name, text, |root| {
            self.add_section(root, manifest::PACKAGE, None)
        })
    }

    /// Adds `KEY=VALUE`, where VALUE is TOML or a bare word. It beats every file.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        let origin = format!("--set {assignment}");
        let source = Source::Argument(&origin);
        let parts = assignment.split_once('=');
        let Some((key, value)) = parts.filter(|(_, value)| !value.trim().is_empty()) else {
            let message = "expected KEY=VALUE, as in `--set names=strip`";
            return Err(source.error(0, message.to_owned()));
        };
        let value = source::parse_argument(source, value.trim())?;
        let entry = Entry::new(source, key.trim(), &value);
        if entry.key == include::KEY {
            return self.include(entry, None);
        }
        self.arguments.push(keys::read(entry)?);
        Ok(())
    }

    /// Merges the layers.
    pub fn settings(&self, profile: Option<&str>) -> Settings {
        let tables = profile.map_or_else(Vec::new, |name| self.tables_for(name));
        let apply_to = |mut settings: Settings| {
            let for_profile = tables.iter().flat_map(|table| &table.edits);
            for edit in self.common.iter().chain(for_profile).chain(&self.arguments) {
                edit(&mut settings);
            }
            settings
        };
        // The preset is the bottom layer, yet any layer may choose it.
        let preset = apply_to(Settings::default()).preset;
        Settings {
            included: self.includes.paths.clone(),
            ..apply_to(Settings::preset(preset))
        }
    }

    /// Says that the caller ran the build, and linked nothing but Rust. See [`Settings::built_from_rust`].
    pub fn note_rust_build(&mut self) {
        (self.arguments).push(std::sync::Arc::new(|settings: &mut Settings| {
            settings.built_from_rust = true
        }));
    }

    /// Sets `pgo` beneath every layer, so that any of them can name another profile, or none.
    pub fn default_pgo(&mut self, path: std::path::PathBuf) {
        let edit = move |settings: &mut Settings| settings.pgo = Some(path.clone());
        self.common.insert(0, std::sync::Arc::new(edit));
    }

    /// Refuses a profile name that selects none of the `profile.NAME` tables, if there are any. For
    /// use outside cargo, which checks its own profile names.
    pub fn check_profile(&self, profile: &str) -> Result<(), Error> {
        if self.tables.is_empty() || !self.tables_for(profile).is_empty() {
            return Ok(());
        }
        let remedy = suggest::one_of(profile, &self.unused_profiles(None));
        let message = format!("the settings have no table `profile.{profile}`; {remedy}");
        Err(Source::Argument(&format!("--profile {profile}")).error(0, message))
    }

    /// An error for each table whose name is not among [`Self::profiles`], so that no cargo build
    /// can select it.
    pub fn unreachable_tables(&self) -> Vec<Error> {
        let known = self.profiles.names();
        let complain = |table: &ProfileTable| Error {
            message: format!(
                "cargo has no profile `{}`, so this table is never used; {}",
                table.name,
                suggest::one_of(&table.name, &known)
            ),
            ..table.place.clone()
        };
        let unknown = |table: &&ProfileTable| !known.contains(&&*table.name);
        let mut errors = Vec::from_iter(self.tables.iter().filter(unknown).map(complain));
        // A table that includes files is several layers.
        errors.dedup();
        errors
    }

    /// The names of the `profile.NAME` tables that don't apply under `profile`.
    pub fn unused_profiles(&self, profile: Option<&str>) -> Vec<&str> {
        let used = profile.map_or_else(Vec::new, |name| self.profiles.lineage(name));
        let names = self.tables.iter().map(|table| &*table.name);
        let mut names: Vec<_> = names.filter(|name| !used.contains(name)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The cargo profiles whose tables apply under `profile`, from the first layer to the last.
    pub fn profile_lineage<'a>(&'a self, profile: &'a str) -> Vec<&'a str> {
        self.profiles.lineage(profile)
    }

    /// The names that [`Self::add_file`] was given, and those of the included files.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    fn tables_for(&self, profile: &str) -> Vec<&ProfileTable> {
        let lineage = self.profiles.lineage(profile);
        let applies =
            |table: &&ProfileTable| table.within.iter().all(|it| lineage.contains(&&**it));
        let named = |&name| self.tables.iter().filter(move |table| table.name == name);
        lineage.iter().flat_map(named).filter(applies).collect()
    }

    fn add_workspace_root(
        &mut self,
        root: Entry<'_>,
        outer: Option<&ProfileTable>,
    ) -> Result<(), Error> {
        for (name, parent) in manifest::custom_profiles(root) {
            self.profiles.declare(name, parent);
        }
        self.add_section(root, manifest::WORKSPACE, outer)
    }

    fn add_section(
        &mut self,
        root: Entry<'_>,
        section: &str,
        outer: Option<&ProfileTable>,
    ) -> Result<(), Error> {
        misplaced::check(root)?;
        manifest::settings(root, section).map_or(Ok(()), |table| self.add_table(table, outer))
    }

    fn add_table(&mut self, table: Entry<'_>, outer: Option<&ProfileTable>) -> Result<(), Error> {
        let entries = table.table(r#"{ preset = "size" }"#)?;
        let (profiles, own): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|it| it.key == keys::PROFILE);
        self.add_keys(own, outer)?;
        (profiles.into_iter()).try_for_each(|tables| self.add_profile_tables(tables, outer))
    }

    fn add_profile_tables(
        &mut self,
        tables: Entry<'_>,
        outer: Option<&ProfileTable>,
    ) -> Result<(), Error> {
        let within = outer
            .iter()
            .flat_map(|it| it.within.iter().chain([&it.name]));
        for table in tables.table(r#"{ release = { preset = "size" } }"#)? {
            let entries = table.table("").map_err(|_| {
                let key = table.key;
                table.key_error(format!(
                    "`profile.{key}` is not a table; put keys under a profile's name, as in `profile.release`"
                ))
            })?;
            let empty = ProfileTable {
                name: table.key.to_owned(),
                within: within.clone().cloned().collect(),
                edits: Vec::new(),
                place: table.key_error(String::new()),
            };
            self.add_keys(entries, Some(&empty))?;
        }
        Ok(())
    }

    /// Adds one layer, for the profile of `table` or else for all.
    fn add_keys(
        &mut self,
        entries: Vec<Entry<'_>>,
        table: Option<&ProfileTable>,
    ) -> Result<(), Error> {
        let mut edits = Vec::new();
        for entry in entries {
            match entry.key {
                include::KEY => self.include(entry, table)?,
                _ => edits.push(keys::read(entry)?),
            }
        }
        match table.cloned() {
            Some(table) => self.tables.push(ProfileTable { edits, ..table }),
            None => self.common.extend(edits),
        }
        Ok(())
    }

    fn include(&mut self, entry: Entry<'_>, outer: Option<&ProfileTable>) -> Result<(), Error> {
        entry.paths()?.into_iter().try_for_each(|item| {
            let (name, text) = self.includes.open(item)?;
            let added = self.add_file_within(&name, &text, outer);
            self.includes.close();
            added
        })
    }
}

/// Parses a file, and hands its top level to `read`.
fn with_root(
    name: &str,
    text: &str,
    read: impl FnOnce(Entry<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let root = source::parse_file(name, text)?;
    read(Entry::new(Source::File { name, text }, "", &root))
}
