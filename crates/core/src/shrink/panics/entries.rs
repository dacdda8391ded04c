//! Recognises the entries to Rust's panic machinery, and whether a panic unwinds.

use rustc_hash::FxHashSet;

use crate::ir::{Body, Func, Op};
use crate::module::FuncNames;
use crate::program::Program;

/// The imports that start unwinding when the host does it, rather than a `throw` instruction.
const THROWING_IMPORTS: [&str; 2] = ["_Unwind_RaiseException", "__cxa_throw"];

/// Finds the standard library's panic functions: those that have such a name and never return.
pub fn find(program: &Program, names: &FuncNames<'_>) -> FxHashSet<Func> {
    (program.defined())
        .filter(|&(func, it)| never_returns(&it.body) && is_panic_entry(&names.display(func)))
        .map(|(func, _)| func)
        .collect()
}

fn never_returns(body: &Body) -> bool {
    let returns = |block| matches!(body.terminator_op(block), Op::Return | Op::TailCall(_));
    !body.blocks.keys().any(returns)
}

/// Never returning is not enough: `std::process::exit` doesn't, nor does `catch_unwind` or
/// `FnOnce::call_once` when it is instantiated with a closure that runs forever.
fn is_panic_entry(name: &str) -> bool {
    let Some(path) = without_generics(name) else {
        return false;
    };
    let segments: Vec<&str> = path.split("::").filter(|it| !it.is_empty()).collect();
    let says_panic = |segment: &&str| {
        let mut words = segment.split('_');
        *segment != "panic" && words.any(|it| matches!(it, "panic" | "fail" | "failed"))
    };
    match segments[..] {
        ["core", "panicking", ..] | ["rust_begin_unwind"] | ["__rustc", "rust_begin_unwind"] => {
            true
        }
        ["core" | "alloc" | "std", ref rest @ ..] => rest.iter().any(says_panic),
        _ => false,
    }
}

/// Strips generics: `<a::B<T>>::f::<U>` becomes `a::B::f::`. `None` for a trait method, which may
/// be user code.
fn without_generics(name: &str) -> Option<String> {
    let name = name.replace("->", "");
    // The v0 mangling puts the type of a method in brackets.
    let (rest, mut in_type) = name
        .strip_prefix('<')
        .map_or((&*name, false), |it| (it, true));
    let (mut path, mut depth) = (String::new(), 0_usize);
    for character in rest.chars() {
        match character {
            '<' => depth += 1,
            '>' if depth == 0 && in_type => in_type = false,
            '>' => depth = depth.checked_sub(1)?,
            _ if depth == 0 => path.push(character),
            _ => {}
        }
    }
    (!path.contains(" as ")).then_some(path)
}

pub fn is_formatting(name: &str) -> bool {
    name.ends_with("::fmt") || name.trim_start_matches('<').starts_with("core::fmt::")
}

/// Finds a function through which a panic may unwind as an exception, and so be caught.
pub fn unwinder(
    program: &Program,
    names: &FuncNames<'_>,
    entries: &FxHashSet<Func>,
) -> Option<Func> {
    let is_import = |func: Func| program.funcs[func].is_none();
    let throws =
        |&func: &Func| is_import(func) && THROWING_IMPORTS.contains(&&*names.display(func));
    if let Some(import) = program.funcs.keys().find(throws) {
        return Some(import);
    }
    let has_handlers = program.defined().any(|(_, it)| it.body.regions.len() > 1);
    let mut seen = entries.clone();
    let mut work = Vec::from_iter(entries.iter().copied());
    work.sort_unstable();
    while let Some(func) = work.pop() {
        let body = &program[func].body;
        if (body.blocks.keys()).any(|block| matches!(body.terminator_op(block), Op::Throw(_))) {
            return Some(func);
        }
        for (block, call, callee) in body.direct_calls() {
            if !is_import(callee) {
                work.extend(seen.insert(callee).then_some(callee));
            } else if has_handlers
                && body.terminator_op(block) == Op::Unreachable
                && body.straight(block).last() == Some(&call)
            {
                // Assume that an import which never returns throws.
                return Some(callee);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::is_panic_entry;

    #[test]
    fn knows_the_entries_in_both_manglings() {
        for name in [
            "core::panicking::panic",
            "core::panicking::assert_failed::<fn() -> u8, usize>",
            "core::result::unwrap_failed",
            "core::slice::index::slice_index_fail::do_panic::runtime",
            "alloc::vec::Vec<T,A>::insert::assert_failed",
            "<alloc::vec::Vec<_, _>>::insert_mut::assert_failed",
            "std::panicking::begin_panic::<&str>",
            "__rustc::rust_begin_unwind",
        ] {
            assert!(is_panic_entry(name), "{name}");
        }
    }

    #[test]
    fn leaves_what_may_exit_or_run_the_users_code() {
        for name in [
            "std::process::exit",
            "std::panic::catch_unwind::<app::panic_test, !>",
            "std::panicking::try::do_call",
            "std::sys::backtrace::__rust_begin_short_backtrace::<app::must_fail, !>",
            "<core::panic::unwind_safe::AssertUnwindSafe<F> as core::ops::FnOnce<()>>::call_once",
            "<std::io::Error as app::Report>::fail",
            "app::core::panicking::panic",
            "app::fail",
        ] {
            assert!(!is_panic_entry(name), "{name}");
        }
    }
}
