//! Strips from a name the hashes that change from build to build.

use std::ops::RangeInclusive;

/// Each kind of hash: its prefix, its number of hex digits, and its suffix.
const FORMS: &[(&str, RangeInclusive<usize>, &str)] = &[
    // A symbol's, in Rust's legacy mangling.
    ("::h", 16..=16, ""),
    // A crate's, in Rust's v0 mangling; its leading zeros are left out.
    ("[", 12..=16, "]"),
    // A binding's, from wasm-bindgen.
    ("_", 16..=16, ""),
    // A module's, on a symbol that link-time optimization made global.
    (".llvm.", 1..=20, ""),
];

/// More thorough than the core's demangling, which removes only the first two forms, and a symbol's
/// hash only at the very end of a name.
pub fn without_hashes(name: &str) -> String {
    let mut plain = String::with_capacity(name.len());
    let mut rest = name;
    while let Some(first) = rest.chars().next() {
        rest = after_hash(rest).unwrap_or_else(|| {
            plain.push(first);
            &rest[first.len_utf8()..]
        });
    }
    plain
}

fn after_hash(text: &str) -> Option<&str> {
    FORMS.iter().find_map(|(open, digits, close)| {
        let hash = text.strip_prefix(open)?;
        let rest = hash.trim_start_matches(|it: char| it.is_ascii_hexdigit());
        let rest_if_hash = digits.contains(&(hash.len() - rest.len())).then_some(rest);
        rest_if_hash?.strip_prefix(close)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hashes_go() {
        for (name, plain) in [
            ("a::f::h0123456789abcdef.llvm.42", "a::f"),
            ("<a[3e1e4126523a8975]::T>::f", "<a::T>::f"),
            ("__wbg_set_a80955eb93b145c6", "__wbg_set"),
            ("<[f32]>::hash_add_é", "<[f32]>::hash_add_é"),
        ] {
            assert_eq!(without_hashes(name), plain);
        }
    }
}
