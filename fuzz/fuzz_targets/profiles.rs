//! Profiles. One that is accepted survives being written and merged, and is used.

#![no_main]

use inline_opt_core::Profile;
use inline_opt_fuzz::{SUBJECT, optimize, preset};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(profile) = Profile::from_bytes(input) else {
        return;
    };
    assert_eq!(
        Profile::from_bytes(&profile.to_bytes()).as_ref(),
        Ok(&profile)
    );
    let mut doubled = profile.clone();
    doubled.merge(profile).expect("it has no new build");
    for choice in 0..3 {
        let mut settings = preset(choice);
        settings.pgo_bytes = Some(input.into());
        let _ = optimize(&SUBJECT, &settings);
    }
});
