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

    pub fn add(&mut self, Range { start, end }: Range<u32>) {
        match self.0.last_mut() {
            Some(last) if start < last.0 => {
                let first = self.0.partition_point(|it| it.1 < start);
                let after = self.0.partition_point(|it| it.0 <= end);
                if first == after {
                    self.0.insert(first, (start, end));
                } else {
                    self.0[first] = (start.min(self.0[first].0), end.max(self.0[after - 1].1));
                    self.0.drain(first + 1..after);
                }
            }
            Some(last) if start <= last.1 => last.1 = last.1.max(end),
            _ => self.0.push((start, end)),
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

    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.len() <= other.len() {
            (self, other)
        } else {
            (other, self)
        };
        few.0.iter().any(|&(start, end)| many.touches(start..end))
    }
}
