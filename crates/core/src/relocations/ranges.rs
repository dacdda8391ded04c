//! Sets of addresses, as lists of ranges.

use std::ops::Range;

/// The parts of `whole` that no range of `holes` covers. `whole` must be sorted and disjoint.
pub fn subtract(
    whole: impl IntoIterator<Item = Range<u32>>,
    holes: impl IntoIterator<Item = Range<u32>>,
) -> Vec<Range<u32>> {
    let mut holes: Vec<_> = holes.into_iter().map(|it| (it.start, it.end)).collect();
    holes.sort_unstable();
    let mut holes = holes.into_iter().peekable();
    let (mut rest, mut covered_to) = (Vec::new(), 0);
    for Range { start, end } in whole {
        while let Some((from, to)) = holes.next_if(|&(from, _)| from < end) {
            rest.push(start.max(covered_to)..from);
            covered_to = covered_to.max(to);
        }
        rest.push(start.max(covered_to)..end);
    }
    rest.retain(|it| !it.is_empty());
    rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn holes_may_overlap_nest_and_span_several_ranges() {
        let holes = [8..22, 2..4, 9..10, 3..5, 29..30, 50..60];
        assert_eq!(
            super::subtract([0..10, 20..30, 40..45], holes),
            [0..2, 5..8, 22..29, 40..45]
        );
    }
}
