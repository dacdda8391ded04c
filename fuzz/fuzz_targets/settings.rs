//! Settings, as a file and as `--set` arguments. Those that are accepted are used.

#![no_main]

use inline_opt_config::Config;
use inline_opt_fuzz::{SUBJECT, optimize};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut from_file, mut from_flags) = (Config::default(), Config::default());
    let _ = from_file.add_file("inline.toml", text);
    for line in text.lines() {
        let _ = from_flags.set(line);
    }
    for config in [from_file, from_flags] {
        let _ = (config.check_profile("release"), config.unreachable_tables());
        let mut settings = config.settings(Some("release"));
        // Whoever asks for this much work gets it, and the fuzzer would call that a hang.
        settings.rounds = settings.rounds.min(8);
        settings.max_depth = settings.max_depth.min(20);
        settings.max_unroll = settings.max_unroll.min(8);
        let _ = optimize(&SUBJECT, &settings);
    }
});
