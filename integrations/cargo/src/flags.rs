//! The flags of `cargo build`. Cargo parses none of them for a subcommand.

use std::ffi::OsString;
use std::path::PathBuf;

use cargo_metadata::{Package, Target};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "As for `cargo build`")]
pub(crate) struct CargoFlags {
    /// Build this member of the workspace
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Build every member
    #[arg(long, alias = "all")]
    pub workspace: bool,
    /// Leave out this member
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    pub exclude: Vec<String>,
    /// Build the library
    #[arg(long)]
    lib: bool,
    /// Build this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Build every binary
    #[arg(long)]
    bins: bool,
    /// Build this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Build every example
    #[arg(long)]
    examples: bool,
    /// Build this test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Build every test
    #[arg(long)]
    tests: bool,
    /// Build this benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Build every benchmark
    #[arg(long)]
    benches: bool,
    /// Build all of the above
    #[arg(long)]
    all_targets: bool,
    /// Turn on these features
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the `default` feature off
    #[arg(long)]
    no_default_features: bool,
    /// Short for `--profile release`
    #[arg(short, long, conflicts_with = "profile")]
    pub release: bool,
    /// Build for this target [default: wasm32-unknown-unknown]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Vec<String>,
    /// Cargo's folder for what it builds
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Compile N crates at once
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    jobs: Option<String>,
    /// Compile what can be compiled after an error
    #[arg(long)]
    keep_going: bool,
    /// Build whatever `rust-version` says
    #[arg(long)]
    ignore_rust_version: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
    /// Make cargo say more
    #[arg(short, long, action = clap::ArgAction::Count, conflicts_with = "quiet")]
    verbose: u8,
    /// Whether cargo colours its output
    #[arg(long, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    color: Option<String>,
    /// An unstable flag of nightly cargo
    #[arg(short = 'Z', value_name = "FLAG")]
    unstable: Vec<String>,
}

impl CargoFlags {
    /// Whether the library is wanted for itself, and not only built for a binary to link.
    pub fn selects_library(&self) -> bool {
        let named = [&self.bin, &self.example, &self.test, &self.bench];
        let selects_others = named.iter().any(|names| !names.is_empty())
            || self.bins
            || self.examples
            || self.tests
            || self.benches;
        self.lib || self.all_targets || !selects_others
    }

    /// The one module that these flags select in `package`, if that is plain before the build.
    pub fn only_unit<'a>(&self, package: &'a Package) -> Option<&'a Target> {
        let named = self.bin.len() + self.example.len() + self.test.len() + self.bench.len();
        let is_wide = self.bins || self.examples || self.tests || self.benches || self.all_targets;
        let is_selected = |it: &&Target| match named + usize::from(self.lib) {
            0 => it.is_cdylib() || it.is_bin(),
            _ if it.is_example() => self.example.contains(&it.name),
            _ if it.is_bin() => self.bin.contains(&it.name),
            _ => it.is_cdylib() && self.lib,
        };
        let mut selected = package.targets.iter().filter(is_selected);
        let is_one = !is_wide && named + usize::from(self.lib) <= 1;
        selected
            .next()
            .filter(|_| is_one && selected.next().is_none())
    }

    /// The flags that build `unit` alone. With `has_siblings`, some features may be other packages'.
    pub fn narrowed(&self, package: &Package, unit: &Target, has_siblings: bool) -> Self {
        let is_its = |feature: &&str| match feature.split_once('/') {
            None => package.features.contains_key(*feature),
            Some((owner, _)) => {
                let dependencies = package.dependencies.iter();
                let mut names = dependencies.map(|it| it.rename.as_ref().unwrap_or(&it.name));
                package.name == owner || names.any(|it| it == owner)
            }
        };
        let features = self.features.iter().flat_map(|it| it.split([',', ' ']));
        let named = |is_kind: bool| Vec::from_iter(is_kind.then(|| unit.name.clone()));
        Self {
            package: vec![package.id.repr.clone()],
            workspace: false,
            exclude: Vec::new(),
            lib: unit.is_cdylib(),
            bin: named(unit.is_bin()),
            example: named(unit.is_example()),
            test: named(unit.is_test()),
            bench: named(unit.is_bench()),
            bins: false,
            examples: false,
            tests: false,
            benches: false,
            all_targets: false,
            features: (features
                .filter(|it| !has_siblings || is_its(it))
                .map(str::to_owned))
            .collect(),
            ..self.clone()
        }
    }

    /// The arguments that every cargo command takes.
    pub fn common_args(&self) -> Vec<OsString> {
        let mut args = Args::default();
        args.values("--manifest-path", &self.manifest_path);
        args.switch("--locked", self.locked);
        args.switch("--offline", self.offline);
        args.switch("--frozen", self.frozen);
        args.values("-Z", &self.unstable);
        args.0
    }

    /// The further arguments of `cargo build`, but for the profile, target and target folder.
    pub fn build_args(&self) -> Vec<OsString> {
        let mut args = Args::default();
        args.values("--package", &self.package);
        args.switch("--workspace", self.workspace);
        args.values("--exclude", &self.exclude);
        args.switch("--lib", self.lib);
        args.values("--bin", &self.bin);
        args.switch("--bins", self.bins);
        args.values("--example", &self.example);
        args.switch("--examples", self.examples);
        args.values("--test", &self.test);
        args.switch("--tests", self.tests);
        args.values("--bench", &self.bench);
        args.switch("--benches", self.benches);
        args.switch("--all-targets", self.all_targets);
        args.values("--features", &self.features);
        args.switch("--all-features", self.all_features);
        args.switch("--no-default-features", self.no_default_features);
        args.values("--jobs", &self.jobs);
        args.switch("--keep-going", self.keep_going);
        args.switch("--ignore-rust-version", self.ignore_rust_version);
        args.values("--color", &self.color);
        for _ in 0..self.verbose {
            args.switch("--verbose", true);
        }
        args.0
    }
}

#[derive(Default)]
struct Args(Vec<OsString>);

impl Args {
    fn switch(&mut self, flag: &str, on: bool) {
        self.0.extend(on.then(|| flag.into()));
    }

    fn values(&mut self, flag: &str, values: impl IntoIterator<Item = impl Into<OsString>>) {
        for value in values {
            self.0.extend([flag.into(), value.into()]);
        }
    }
}
