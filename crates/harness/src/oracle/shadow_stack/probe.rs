//! Copies of a module whose stack pointer the host can follow.

use anyhow::{Context, Result};
use inline_opt_verify::stack::STACK_POINTER;

/// The exports that are added. `node/trace.mts` has the same names.
pub const POINTER: &str = "oracle:pointer";
/// The host sets this before a call, and the probes lower it.
pub const LOWEST: &str = "oracle:lowest";

/// Finds the stack pointer in an input and in its outputs, where globals have other indices.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    top: u32,
    /// No other global of the input has the pointer's first value, so that tells it without a name.
    is_alone: bool,
}

impl Probe {
    /// The probe, and the input with it. `None` if the pointer can't be told from another global.
    pub fn of_input(wasm: &[u8], top: u32) -> Result<Option<(Self, Vec<u8>)>> {
        let text = wasmprinter::print_bytes(wasm)?;
        let is_alone = candidates(&text, top).count() == 1;
        let probe = Self { top, is_alone };
        Ok(probe.add(&text, true)?.map(|probed| (probe, probed)))
    }

    /// `None` if the output has no pointer left, or it can't be told from another global.
    pub fn of_output(self, wasm: &[u8]) -> Result<Option<Vec<u8>>> {
        self.add(&wasmprinter::print_bytes(wasm)?, false)
    }

    /// A leaf takes its frame without moving the pointer, which `counts_leaves` notes too. That is
    /// wrong for an output, which may count its addresses from lower down than it goes.
    fn add(self, text: &str, counts_leaves: bool) -> Result<Option<Vec<u8>>> {
        let mut found = candidates(text, self.top);
        let Some(pointer) = found.find(|name| self.is_alone || name.ends_with(STACK_POINTER))
        else {
            return Ok(None);
        };
        let (get, set) = (
            format!("global.get {pointer}"),
            format!("global.set {pointer}"),
        );
        let note = |level: &str| {
            format!(
                " {level} global.get ${LOWEST} {level} global.get ${LOWEST} i32.lt_u select \
                 global.set ${LOWEST}"
            )
        };
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let mut probed = String::new();
        for (index, line) in lines.iter().enumerate() {
            probed += &format!("\n{line}");
            match lines[..=index] {
                [.., last] if last == set => probed += &note(&get),
                [.., first, size, "i32.sub"]
                    if counts_leaves && first == get && size.starts_with("i32.const") =>
                {
                    probed += &note(&format!("{get} {size} i32.sub"));
                }
                _ => {}
            }
        }
        let open = probed.strip_suffix(')').context("the module has no end")?;
        Ok(Some(wat::parse_str(format!(
            "{open} (global ${LOWEST} (export \"{LOWEST}\") (mut i32) (i32.const 0))
             (export \"{POINTER}\" (global {pointer})))"
        ))?))
    }
}

/// How the printed code refers to each global that could be the stack pointer.
fn candidates(text: &str, top: u32) -> impl Iterator<Item = &str> {
    let defined = format!("(mut i32) i32.const {})", top.cast_signed());
    let imported = format!("\"{STACK_POINTER}\" (global ");
    text.lines().filter_map(move |line| {
        let rest = match line.strip_prefix("  (global ") {
            Some(rest) => rest.strip_suffix(&defined)?,
            None => line.strip_prefix("  (import ")?.split_once(&imported)?.1,
        };
        let (name, rest) = rest.rsplit_once("(;")?;
        match name.trim() {
            "" => Some(rest.split_once(";)")?.0),
            name => Some(name),
        }
    })
}
