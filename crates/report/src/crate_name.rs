//! The crate that a function's name puts it in.

pub const NO_NAME: &str = "(no name)";
pub const OTHER: &str = "(other)";
const ANONYMOUS: &str = "(anonymous namespace)";

/// A Rust crate or a C++ namespace, or else the start of a path, as Go and AssemblyScript write them.
pub fn crate_of(name: &str) -> &str {
    if name
        .strip_prefix('#')
        .is_some_and(|it| it.parse::<u32>().is_ok())
    {
        return NO_NAME;
    }
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    // `<Type as Trait>::method` counts for the first crate that it names.
    if name.starts_with('<') {
        let first = name
            .split_once("::")
            .and_then(|(head, _)| head.rsplit(|it| !is_word(it)).next());
        return first.filter(|it| !it.is_empty()).unwrap_or(OTHER);
    }
    if name.starts_with(ANONYMOUS) {
        return ANONYMOUS;
    }
    let path = without_return_type(name);
    let end = path.find(|it| !(is_word(it) || it == '~' || it == '-'));
    match path.split_at(end.unwrap_or(path.len())) {
        ("", _) => OTHER,
        (head, rest) if rest.starts_with("::") || rest.starts_with(['.', '/']) => head,
        _ => OTHER,
    }
}

/// The name of a C++ template starts with its return type and a space.
fn without_return_type(name: &str) -> &str {
    let (mut start, mut depth) = (0, 0);
    for (index, character) in name.char_indices() {
        match character {
            '<' => depth += 1,
            '>' => depth -= 1,
            '(' if depth == 0 => return &name[start..],
            ' ' if depth == 0 => start = index + 1,
            'o' if depth == 0 && name[index..].starts_with("operator") => return &name[start..],
            _ => {}
        }
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn files_a_name_under_its_crate_or_namespace() {
        for (name, expected) in [
            ("core::fmt::Formatter::pad", "core"),
            (
                "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
                "alloc",
            ),
            ("<[T] as app::Sum>::sum", "app"),
            (
                "syn::gen::<impl core::clone::Clone for syn::Expr>::clone",
                "syn",
            ),
            (
                "core::ptr::drop_in_place::<app::Job<fn(u8) -> (u8, u8)>>",
                "core",
            ),
            ("std::string gfx::name<int>(std::vector<int> const&)", "gfx"),
            ("gfx::Point::operator bool() const", "gfx"),
            ("draw(std::string const&)", "(other)"),
            ("runtime.mallocgc", "runtime"),
            ("~lib/array/Array<i32>#push", "~lib"),
            ("memcpy", "(other)"),
            ("<core::fmt::Formatter>::pad", "core"),
            ("<&mut W as core::fmt::Write>::write_str", "core"),
            ("gfx::Point::operator()(int) const", "gfx"),
            ("gfx::Point::operator<=>(gfx::Point const&) const", "gfx"),
            ("bool gfx::operator< <int>(int, int)", "gfx"),
            ("operator<<(std::ostream&, gfx::Point)", "(other)"),
            ("operator new(unsigned long)", "(other)"),
            ("(anonymous namespace)::step(int)", "(anonymous namespace)"),
            ("#12", "(no name)"),
        ] {
            assert_eq!(super::crate_of(name), expected, "{name}");
        }
    }
}
