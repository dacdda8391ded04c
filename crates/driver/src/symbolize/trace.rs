//! Finds the WebAssembly frames in a stack trace.
//!
//! ```text
//! V8                  at name (wasm://wasm/69749f5a:wasm-function[2]:0x3c)
//! Chrome's console    at app.wasm:0x3c
//!   or            $func2 @ app.wasm:0x3c
//! SpiderMonkey    name@https://example.com/app.wasm:wasm-function[2]:0x3c
//! JavaScriptCore  2@<?>:wasm-function[2]
//!   or earlier    <?>.wasm-function[2]@[wasm code]
//! Wasmtime            1:     0x3c - <unknown>!<wasm function 2>
//! ```

use std::str;

const FUNCTION: &str = "wasm-function[";

pub(super) struct Frame<'a> {
    /// The text round the frame, such as its indent or a logger's prefix.
    pub before: &'a str,
    pub after: &'a str,
    /// What the engine calls the module: a URL or a name.
    pub module: &'a str,
    pub function: Option<u32>,
    /// From the start of the file.
    pub offset: Option<u64>,
    /// Only Wasmtime numbers its frames, from 0 at the top.
    pub number: Option<u32>,
}

impl<'a> Frame<'a> {
    /// `line` includes its line end.
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let line = str::from_utf8(line).ok()?;
        Self::of_wasmtime(line).or_else(|| Self::of_javascript(line))
    }

    fn of_wasmtime(line: &'a str) -> Option<Self> {
        let text = line.trim_end();
        let function = text.rsplit_once("!<wasm function ");
        let function = function.and_then(|(_, rest)| rest.strip_suffix('>')?.parse().ok());
        let with_offset = text.match_indices("0x").find_map(|(at, _)| {
            let (offset, rest) = number(&text[at + 2..], 16)?;
            Some((&text[..at], Some(offset), rest.strip_prefix(" - ")?))
        });
        let (head, offset, rest) = with_offset.or_else(|| {
            let colon = function.and(text.rfind(": "))?;
            Some((&text[..colon + 2], None, &text[colon + 2..]))
        })?;
        let numbered = head.trim_end().strip_suffix(':')?;
        let (label, padding) = head.split_at(numbered.len() + ":".len());
        // Pasted text may have a space of several bytes.
        let space = padding.chars().next().map_or(0, char::len_utf8);
        Some(Self {
            before: &head[..label.len() + space],
            after: &line[text.len()..],
            module: rest.split_once('!').map_or("", |it| it.0),
            function,
            offset,
            number: Some(numbered.rsplit(char::is_whitespace).next()?.parse().ok()?),
        })
    }

    fn of_javascript(line: &'a str) -> Option<Self> {
        let (head, function, rest) = match line.split_once(FUNCTION) {
            // A whole trace on one line, as in a JSON log.
            Some((_, rest)) if rest.contains(FUNCTION) => return None,
            Some((head, rest)) => {
                let (index, rest) = number(rest, 10)?;
                (head, Some(index.try_into().ok()?), rest.strip_prefix(']')?)
            }
            None => {
                let (head, rest) = line.split_at(line.find(".wasm:0x")? + ".wasm".len());
                (head, None, rest)
            }
        };
        let (offset, mut after) = match rest.strip_prefix(":0x") {
            Some(rest) => number(rest, 16).map(|(offset, rest)| (Some(offset), rest))?,
            None => (None, rest.strip_prefix("@[wasm code]").unwrap_or(rest)),
        };
        let (start, module) = match (
            head.rfind("at ").filter(|&at| starts_word(head, at)),
            head.find('@'),
        ) {
            (Some(at), _) => match head[at..].rsplit_once(" (") {
                Some((_, url)) => {
                    after = after.strip_prefix(')').unwrap_or(after);
                    (at, url)
                }
                None => (at, &head[at + "at ".len()..]),
            },
            (None, Some(_)) => {
                let (name, url) = head.split_once(" @ ").or(head.split_once('@'))?;
                (start_of_name(name), url)
            }
            (None, None) => (start_of_name(head), &head[start_of_name(head)..]),
        };
        Some(Self {
            before: &line[..start],
            after,
            module,
            function,
            offset,
            number: None,
        })
    }
}

fn starts_word(text: &str, at: usize) -> bool {
    text[..at]
        .chars()
        .next_back()
        .is_none_or(char::is_whitespace)
}

/// Where the function's name starts at the end of `text`. It may have spaces, as in `<A as B>::f`.
fn start_of_name(text: &str) -> usize {
    let plain = text.find(['<', '(']).unwrap_or(text.len());
    text[..plain]
        .rfind([' ', '\t'])
        .map_or(0, |space| space + 1)
}

/// The number at the start of `text`, and the rest.
fn number(text: &str, radix: u32) -> Option<(u64, &str)> {
    let rest = text.trim_start_matches(|it: char| it.is_digit(radix));
    let digits = &text[..text.len() - rest.len()];
    Some((u64::from_str_radix(digits, radix).ok()?, rest))
}

/// The id in a line such as `build_id: 0123...`, which a program may log with its trace.
pub(super) fn build_id(line: &[u8], digits: usize) -> Option<String> {
    let (_, rest) = str::from_utf8(line).ok()?.split_once("build_id")?;
    let rest = rest.trim_start_matches([' ', ':', '=', '"', '\'']);
    let id = rest.split(|it: char| !it.is_ascii_alphanumeric()).next()?;
    let is_id = id.len() == digits && id.bytes().all(|it| it.is_ascii_hexdigit());
    is_id.then(|| id.to_ascii_lowercase())
}
