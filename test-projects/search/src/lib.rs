//! Text: compiles regular expressions, and searches and rewrites a log with them.

use std::fmt::Write;

use regex::Regex;
use workload::{Checksum, Rng};

const PATTERNS: &[&str] = &[
    r"(?m)^(\d{2}):(\d{2}) (WARN|ERROR)",
    r"(\w+)@(\w+)\.test",
    r"\b(ka|lo|mi)[a-z]*(ta|su)\b",
    r"took (\d+)ms",
    r#""([^"]*?) ([^" ]*)""#,
];

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    let log = log(&mut rng);
    for pattern in PATTERNS {
        let regex = Regex::new(pattern).unwrap();
        for found in regex.find_iter(&log) {
            checksum.number(found.start() as u32);
        }
        checksum.bytes(&*regex.replace_all(&log, "<$2|$1>"));
    }
    let unclosed = format!("{}(a|[b-", rng.word());
    checksum.bytes(Regex::new(&unclosed).unwrap_err().to_string());
    checksum.finish()
}

fn log(rng: &mut Rng) -> String {
    let mut log = String::new();
    for _ in 0..4000 {
        let (hour, minute) = (rng.within(0..24), rng.within(0..60));
        let level = rng.pick(&["INFO", "WARN", "ERROR"]);
        let (user, host, message) = (rng.word(), rng.word(), rng.words(5));
        let time = rng.within(1..5000);
        writeln!(
            log,
            "{hour:02}:{minute:02} {level} {user}@{host}.test \"{message}\" took {time}ms"
        )
        .unwrap();
    }
    log
}
