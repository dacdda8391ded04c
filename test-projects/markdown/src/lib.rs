//! Markup: renders Markdown documents as HTML.

use pulldown_cmark::{Options, Parser, html};
use workload::{Checksum, Rng};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_SMART_PUNCTUATION);

/// Each `@` stands for a phrase.
const BLOCKS: &[&str] = &[
    "## @",
    "@ @\n@ @ @",
    "> @\n> > @",
    "- @\n  - [x] @\n- @",
    "1. @\n2. @",
    "```rust\n@\n```",
    "| @ | @ |\n|:--|--:|\n| @ | @ |",
    "@[^note]\n\n[^note]: @",
    "<div>\n@\n</div>",
];

/// Each `@` stands for a few words.
const PHRASES: &[&str] = &[
    "@",
    "*@*",
    "**@ _@_**",
    "~~@~~",
    "`@`",
    "[@](/page \"@\")",
    "\"@\" -- @ &amp; @...",
];

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    for _ in 0..60 {
        let blocks: Vec<_> = (0..150).map(|_| expand(BLOCKS, &mut rng, phrase)).collect();
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(&blocks.join("\n\n"), EXTENSIONS));
        checksum.bytes(page);
    }
    checksum.finish()
}

fn phrase(rng: &mut Rng) -> String {
    expand(PHRASES, rng, |rng| rng.words(2))
}

fn expand(templates: &[&str], rng: &mut Rng, fill: fn(&mut Rng) -> String) -> String {
    let mut text = String::new();
    for character in rng.pick(templates).chars() {
        match character {
            '@' => text.push_str(&fill(rng)),
            _ => text.push(character),
        }
    }
    text
}
