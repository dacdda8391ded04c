//! How many data segments packing leaves. The oracle compares the memories.

use crate::check;

/// `segments` segments, each with `islands` bytes that lie further and further apart.
fn scattered(segments: usize, islands: usize) -> String {
    let bytes: String = (0..islands)
        .map(|island| format!("x{}", r"\00".repeat(20 + island / 10)))
        .collect();
    let segment = |index| format!(r#"(data (i32.const {}) "{bytes}")"#, index * 256);
    (0..segments).map(segment).collect()
}

#[test]
fn packing_stops_at_a_hundred_segments_or_the_inputs_count() {
    for (segments, islands, expected) in [(1, 60, 60), (1, 500, 100), (150, 3, 150)] {
        let data = scattered(segments, islands);
        check(&format!(
            ";;! under all\n;;! count {expected} (data\n(module (memory (export \"m\") 1) {data})"
        ));
    }
}
