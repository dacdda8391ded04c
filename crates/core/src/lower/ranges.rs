//! Sets of positions in a function's code.

use std::ops::Range;

use smallvec::SmallVec;

/// Sorted half-open ranges, neither overlapping nor adjacent.
#[derive(Clone, Debug, Default)]
pub struct Ranges(SmallVec<[(u32, u32); 2]>);

impl Ranges {
    pub fn start(&self) -> Option<u32> {
        self.0.first().map(|&(start, _)| start)
    }

    pub fn end(&self) -> Option<u32> {
        self.0.last().map(|&(_, end)| end)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn add(&mut self, Range { start, end }: Range<u32>) {
        match self.0.last_mut() {
            Some(last) if start < last.0 => self.insert(start, end),
            Some(last) if start <= last.1 => last.1 = last.1.max(end),
            _ => self.0.push((start, end)),
        }
    }

    fn insert(&mut self, start: u32, end: u32) {
        let first = self.0.partition_point(|it| it.1 < start);
        let after = self.0.partition_point(|it| it.0 <= end);
        if first == after {
            self.0.insert(first, (start, end));
        } else {
            self.0[first] = (start.min(self.0[first].0), end.max(self.0[after - 1].1));
            self.0.drain(first + 1..after);
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other
            .0
            .iter()
            .for_each(|&(start, end)| self.add(start..end));
    }

    pub fn touches(&self, Range { start, end }: Range<u32>) -> bool {
        let next = self.0.get(self.0.partition_point(|it| it.1 <= start));
        next.is_some_and(|it| it.0 < end)
    }

    /// The first position from `position` on that is not in the set.
    pub fn first_gap(&self, position: u32) -> u32 {
        let next = self.0.get(self.0.partition_point(|it| it.1 <= position));
        next.filter(|it| it.0 <= position)
            .map_or(position, |it| it.1)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.len() <= other.len() {
            (self, other)
        } else {
            (other, self)
        };
        few.0.iter().any(|&(start, end)| many.touches(start..end))
    }
}
