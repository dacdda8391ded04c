//! Turns a stack trace of a shipped module into names, files and lines.
//!
//! No engine prints the `build_id`. So unless the user shows it, the frames themselves must prove
//! the build: each is at an instruction of its function, and calls the frame above it.

mod lines;
mod module;
mod trace;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use crate::bounded::Bound;
use crate::debug_file::{self, BUILD_ID_BYTES};
use crate::decisions::wording::counted;
use crate::text::printable;
use crate::{Failure, Input, sections, terminal};
use module::{Module, Place};
use trace::Frame;

const TRACE: Bound = Bound::any(64 << 20);

/// A line of the trace.
struct Line<'a> {
    text: &'a [u8],
    frame: Option<Frame<'a>>,
    /// The frame's module, by index, and its place there. `None` if it fits none.
    place: Option<(usize, Place)>,
}

/// Copies the trace on stdin to stdout, with each frame of the module looked up in `debug_file`.
/// `shipped` is the module that ran, if the user has it.
pub fn run(debug_file: &Path, shipped: Option<&Path>) -> Result<(), Failure> {
    if [Some(debug_file), shipped].contains(&Some(Path::new("-"))) {
        let message = "stdin is for the trace; give the modules as files";
        return Err(Failure::WrongCall(message.to_owned()));
    }
    let file = Input::read(debug_file)?;
    let modules = modules(&file)?;
    if let Some(shipped) = shipped {
        let shipped = Input::read(shipped)?;
        require_build(&file, &shipped.name, debug_file::build_id(&shipped.wasm))?;
    }
    let trace = read_trace()?;
    let texts = trace.split_inclusive(|&byte| byte == b'\n');
    let mut is_proven = shipped.is_some();
    let logged = |line| trace::build_id(line, 2 * BUILD_ID_BYTES);
    for id in texts
        .clone()
        .filter_map(logged)
        .filter(|_| shipped.is_none())
    {
        require_build(&file, "the trace", Some(id))?;
        is_proven = true;
    }

    let mut lines = locate(texts, &modules);
    let frames = lines.iter().filter(|it| it.frame.is_some()).count();
    let misfits = first_misfits(&lines, &modules);
    let is_foreign = |line: &Line<'_>| {
        line.frame
            .as_ref()
            .map(|it| misfits.contains_key(it.module))
    };
    if lines.iter().any(|line| is_foreign(line) == Some(false)) {
        let foreign = lines.iter_mut().filter(|it| is_foreign(it) == Some(true));
        foreign.for_each(|line| line.place = None);
    } else if let Some(&index) = misfits.values().min().filter(|_| !is_proven) {
        return Err(Failure::Job(format!(
            "{} is not the debug file of this build: its code does not fit line {} of the trace, `{}`",
            file.name,
            index + 1,
            String::from_utf8_lossy(lines[index].text).trim()
        )));
    }
    print(&lines, &modules, &file)?;
    match frames - lines.iter().filter(|it| it.place.is_some()).count() {
        _ if frames == 0 => {
            terminal::warning("found no WebAssembly frame; give each a line of its own")
        }
        0 => {}
        left => terminal::warning(&format!(
            "left {} of another module or build unchanged",
            counted(left, "frame")
        )),
    }
    Ok(())
}

fn modules(file: &Input) -> Result<Vec<Module<'_>>, Failure> {
    let refusal = |error| Failure::Module {
        name: file.name.clone(),
        error,
    };
    // With default settings, this only validates.
    inline_opt_core::check(&file.wasm, &Default::default()).map_err(refusal)?;
    if debug_file::contents(&file.wasm).is_none() && !debug_file::is_debug_file(&file.wasm) {
        return Err(Failure::Job(format!(
            "{} has no names or DWARF; give the file that `--debug-out` wrote",
            file.name
        )));
    }
    let ranges = sections::module_ranges(&file.wasm).map_err(|error| refusal(error.into()))?;
    let modules = (ranges.into_iter()).map(|it| Module::read(&file.wasm[it.clone()], it.start));
    let modules: Result<_, _> = modules.collect();
    modules.map_err(|error| refusal(error.into()))
}

fn read_trace() -> Result<Vec<u8>, Failure> {
    let unreadable = |why: String| Failure::Job(format!("cannot read the trace on stdin: {why}"));
    let trace = TRACE.read_stream(io::stdin(), 0);
    (trace.map_err(|error| unreadable(error.to_string()))?)
        .ok_or_else(|| unreadable(TRACE.excess()))
}

/// `id` is the `build_id` of what is called `name`.
fn require_build(file: &Input, name: &str, id: Option<String>) -> Result<(), Failure> {
    let own = debug_file::build_id(&file.wasm);
    if own.is_some() && own == id {
        return Ok(());
    }
    let [own, id] = [own, id].map(|it| it.unwrap_or_else(|| "missing".to_owned()));
    Err(Failure::Job(format!(
        "{} is not the debug file of this build: its build_id is {own}, and that of {name} is {id}",
        file.name
    )))
}

fn locate<'a>(texts: impl Iterator<Item = &'a [u8]>, modules: &[Module<'_>]) -> Vec<Line<'a>> {
    let line = |text| {
        let frame = Frame::of(text);
        let place_in =
            |(index, module): (usize, &Module<'_>)| Some((index, module.place(frame.as_ref()?)?));
        let place = modules.iter().enumerate().find_map(place_in);
        Line { text, frame, place }
    };
    texts.map(line).collect()
}

/// A trace may pass through several modules, which engines tell apart by URL or name. For each that
/// is of another build, this is the index of the first line that shows it.
fn first_misfits<'a>(lines: &[Line<'a>], modules: &[Module<'_>]) -> BTreeMap<&'a str, usize> {
    let mut first_misfits = BTreeMap::new();
    let mut above: Option<&Line<'_>> = None;
    for (index, line) in lines.iter().enumerate() {
        let Some(frame) = &line.frame else {
            above = None;
            continue;
        };
        let is_callee = |it: &&Line<'_>| {
            frame.number != Some(0)
                && it
                    .frame
                    .as_ref()
                    .is_some_and(|it| it.module == frame.module)
        };
        let fits = match (line.place, above.filter(is_callee).and_then(|it| it.place)) {
            (Some((module, caller)), Some((other, callee))) if module == other => {
                modules[module].can_call(caller, callee.function)
            }
            (place, _) => place.is_some(),
        };
        if !fits {
            first_misfits.entry(frame.module).or_insert(index);
        }
        above = Some(line);
    }
    first_misfits
}

fn print(lines: &[Line<'_>], modules: &[Module<'_>], file: &Input) -> Result<(), Failure> {
    let mut output = Vec::new();
    for line in lines {
        let (Some(frame), Some((module, place))) = (&line.frame, line.place) else {
            output.extend(line.text);
            continue;
        };
        let sources = modules[module].sources(place).map_err(|error| {
            Failure::Job(format!("{}: its DWARF is damaged: {error}", file.name))
        })?;
        let line_end = if frame.after.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        for (depth, source) in (1..).zip(&sources) {
            let (mark, after) = match depth == sources.len() {
                true => ("", frame.after),
                false => (" [inlined]", line_end),
            };
            let source = printable(&source.to_string());
            output.extend(format!("{}at {source}{mark}{after}", frame.before).bytes());
        }
    }
    terminal::print_bytes(&output)
}
