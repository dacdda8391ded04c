//! Stands in for wasm-opt, for the build tools that can only call that.

mod arguments;
mod features;
mod growth;
mod install;
mod manifests;
mod map_flags;
mod passes;
mod project;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use inline_opt_config::Settings;

use crate::optimize::optimize_silently;
use crate::{
    Console, Failure, Files, Input, Job, Outcome, Output, OutputFlags, Role, RunFlags,
    SettingsFlags, VerifyFlags, Written, parse_arguments, sections, terminal,
};
use arguments::Arguments;
pub use install::link_program;
use map_flags::{name_a_map, require_map};
use project::Project;

pub const NAME: &str = "wasm-opt";

/// The release whose flags we take. Callers read it as the third word of `--version`.
const RELEASE: u32 = 132;

/// Build tools call wasm-opt for release builds.
const DEFAULT_PROFILE: &str = "release";

const HELP: &str = "\
inline-opt, standing in for wasm-opt

Usage: wasm-opt IN -o OUT [WASM-OPT FLAGS] [SETTINGS]
       inline-opt wasm-opt --install [DIR]

  -O, -Os, -Oz     The preset size, unless the project's settings name another
  -O1, -O2         The preset balanced, likewise
  -O3, -O4         The preset speed, likewise
  -g, --debuginfo  Keep names and debug information
  -mvp, --disable-FEATURE
                   Fail on a module that uses the feature
  --install [DIR]  Put a `wasm-opt` that runs this in DIR [default: beside inline-opt]

Settings come from the nearest Cargo.toml or inline.toml, for the profile `release`.
--preset, --config, --profile, --set, --pgo, --threads, --report, --verify, --debug-out and
--deny-warnings are as for inline-opt.
A pass that changes what the module does, such as --asyncify, is refused.";

/// The flags that wasm-opt lacks.
#[derive(clap::Args)]
struct OwnFlags {
    #[arg(long)]
    report: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

/// Does what `inline-opt wasm-opt ARGS` does to a module, and neither prints nor exits.
pub fn wasm_opt(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Outcome, Failure> {
    let args: Vec<_> = args.into_iter().map(Into::into).collect();
    Console::silently(|console| Ok(vec![optimize(&args, console)?]))
}

/// Whether wasm-opt keeps the names and the DWARF with these arguments. `None` if they are wrong.
pub fn keeps_names_and_dwarf(args: &[OsString]) -> Option<(bool, bool)> {
    let args = Arguments::parse(args).ok()?;
    let keeps_dwarf = !args.drops_section(sections::DWARF_SECTION);
    Some((args.keeps_names == Some(true), keeps_dwarf))
}

/// Refuses wasm-opt's arguments if they ask for more than optimizing.
pub fn check_wasm_opt_arguments(args: &[OsString]) -> Result<(), Failure> {
    if Arguments::parse(args)?.features.lowers() {
        let message = "it lowers a feature; set `features` or `host` instead";
        return Err(Failure::WrongCall(message.to_owned()));
    }
    Ok(())
}

pub fn run_at_terminal(args: &[OsString]) -> Result<(), Failure> {
    let has = |flag: &str| args.iter().any(|arg| arg == flag);
    if has("--version") {
        let own = env!("CARGO_PKG_VERSION");
        return terminal::print(&[format!("{NAME} version {RELEASE} (inline-opt {own})")]);
    }
    if has("--help") || has("-h") {
        return terminal::print(&Vec::from_iter(HELP.lines().map(str::to_owned)));
    }
    match args {
        [flag] if flag == "--install" => install::install(None),
        [flag, folder] if flag == "--install" => install::install(Some(Path::new(folder))),
        _ => optimize(args, &Console::TERMINAL).map(drop),
    }
}

fn optimize(args: &[OsString], console: &Console) -> Result<Written, Failure> {
    let args = Arguments::parse(args)?;
    let own: OwnFlags = parse_arguments(&args.own)?;
    let (Some(input_path), Some(output)) = (&args.input, &args.output) else {
        let message = "give a module and where to write it: `wasm-opt IN -o OUT -O`";
        return Err(Failure::WrongCall(message.to_owned()));
    };
    let check = own.verify.check()?;
    for warning in &args.warnings {
        console.warning(warning);
    }
    let mut files = Files::default();
    files.add(Role::Input, input_path)?;
    let mut input = Input::read(input_path)?;
    let size_before = input.wasm.len();
    args.features.check(&input)?;
    let preset = args.preset().or(own.settings.preset.as_deref());
    if preset.is_none() && !args.rewrites_code() {
        if own.output.debug_out.is_some() || check.is_some() {
            let message = "`--debug-out` and `--verify` need a level, such as `-O`";
            return Err(Failure::WrongCall(message.to_owned()));
        }
        own.output
            .check_warnings(console, "no module was written")?;
        files.add_all(Role::Settings, &own.settings.config)?;
        files.add_all(Role::InputProfile, &own.settings.pgo)?;
        files.add(Role::Output, output)?;
        return reencode(input, output, &args);
    }

    let profile = own.settings.profile.as_deref().unwrap_or(DEFAULT_PROFILE);
    let project = Project::find(input_path)?;
    let settings = settings(&args, &own, &project, preset, profile, console)?;
    project.add_files(&mut files)?;
    own.settings.add_files(&settings, &mut files)?;
    files.add(Role::Output, output)?;
    files.add_all(Role::Report, &own.report)?;
    let map = args.map.open(input_path, &mut files)?;
    let mut extras = own.output.extras_without_map(&mut files)?;
    extras.map = map;

    let has_map = args.map.output.is_some();
    match has_map {
        // The map holds file offsets, so no section may be removed before optimizing.
        true => name_a_map(&mut input.wasm),
        // The DWARF is for the debug file, and the settings strip it from the output.
        false => sections::remove(&mut input.wasm, |name| {
            args.drops_section(name)
                && !(own.output.debug_out.is_some() && name.starts_with(".debug_"))
        }),
    }
    let job = Job {
        input: &input,
        output,
        extras: &extras,
        settings: &settings,
        run: &own.run,
        report: own.report.as_deref(),
        cache: None,
        check: check.as_ref(),
        finishes_strip: false,
    };
    let written = job.run_with(console, |settings, run, report| {
        growth::within(size_before, settings, |settings| {
            let mut optimized = optimize_silently(&input, &extras.map, settings, run, report)?;
            if has_map {
                require_map(&input, &optimized)?;
                sections::remove(&mut optimized.wasm, |name| args.drops_section(name));
            }
            Ok(optimized)
        })
    })?;
    if written.has_unmatched_glob()
        && let Some(advice) = project.advice_on_strip(profile)
    {
        console.warning(&advice);
    }
    if let Some(file) = project.file().filter(|_| !own.run.quiet) {
        console.line(&format!("  settings: {file}, profile `{profile}`"));
    }
    Ok(Written {
        size_before,
        ..written.accepted()?
    })
}

/// Layers the settings, lowest precedence first: wasm-opt's flags, the project's settings, and our
/// own flags.
fn settings(
    args: &Arguments,
    flags: &OwnFlags,
    project: &Project,
    preset: Option<&str>,
    profile: &str,
    console: &Console,
) -> Result<Settings, Failure> {
    let (own, mut config) = (&flags.settings, flags.output.defaults());
    config.add_file("wasm-opt's flags", &args.settings_text(preset))?;
    project.add_settings(&mut config, profile)?;
    // A release table that strips must not undo the `-g` of a profiling build.
    if let Some(keeps) = args.keeps_names {
        config.set(if keeps { "names=keep" } else { "names=strip" })?;
    }
    if args.map.output.is_some() {
        config.set("debug=keep")?;
    } else if flags.output.debug_out.is_some() && args.drops_section(sections::DWARF_SECTION) {
        config.set("debug=strip")?;
    }
    own.add_to(&mut config)?;
    if own.profile.is_some() && !project.knows(profile) {
        config.check_profile(profile)?;
    }
    for warning in project.ignored_settings(&config, profile) {
        console.warning(&warning);
    }
    let mut settings = config.settings(Some(profile));
    args.features.restrict(&mut settings);
    Ok(settings)
}

/// Without a level or a pass, wasm-opt only strips, and writes the code anew.
fn reencode(mut input: Input, output: &Path, args: &Arguments) -> Result<Written, Failure> {
    let size_before = input.wasm.len();
    let drops_names = args.keeps_names != Some(true);
    sections::remove(&mut input.wasm, |name| {
        args.drops_section(name) || (drops_names && name == sections::NAME_SECTION)
    });
    let wasm = inline_opt_core::reencode(&input.wasm).map_err(|error| Failure::Module {
        name: input.name,
        error,
    })?;
    Output::new(output)?.write(&wasm)?;
    Ok(Written::new(output, size_before, wasm.len()))
}
