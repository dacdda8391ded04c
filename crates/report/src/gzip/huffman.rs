//! The lengths of a Huffman code.

/// A tree: its count, then its height, decide which two are joined next.
#[derive(Clone, Copy)]
struct Tree {
    rank: (u64, u32),
    root: usize,
}

/// A length of at most `limit` for each symbol up to the last that has one. At least two have.
pub(super) fn code_lengths(counts: &[u64], limit: usize) -> Vec<usize> {
    let mut used = Vec::from_iter((0..counts.len()).filter(|&it| counts[it] > 0));
    while used.len() < 2 {
        used.push(usize::from(used.contains(&0)));
    }
    let leaf = |&root: &usize| Tree {
        rank: (counts[root].max(1), 0),
        root,
    };
    // Not std's heap: the order among equal trees shows in the size of a small module.
    let mut heap = Vec::from_iter(used.iter().map(leaf));
    for place in (0..heap.len() / 2).rev() {
        sink(&mut heap, place);
    }
    // Each node with its parent, the rarest first. Inner nodes are numbered after the symbols.
    let mut joined = Vec::new();
    for root in counts.len()..counts.len() + used.len() - 1 {
        let first = heap.swap_remove(0);
        sink(&mut heap, 0);
        let second = heap[0];
        joined.extend([(first.root, root), (second.root, root)]);
        let (a, b) = (first.rank, second.rank);
        let rank = (a.0 + b.0, a.1.max(b.1) + 1);
        heap[0] = Tree { rank, root };
        sink(&mut heap, 0);
    }
    let mut depths = vec![0; 2 * counts.len()];
    for &(node, parent) in joined.iter().rev() {
        depths[node] = limit.min(depths[parent] + 1);
    }
    let leaves = joined.iter().map(|it| it.0).filter(|&it| it < counts.len());
    make_room(&mut depths, &Vec::from_iter(leaves), limit);
    depths.truncate(used.iter().max().map_or(0, |last| last + 1));
    depths
}

fn sink(heap: &mut [Tree], mut place: usize) {
    loop {
        let left = 2 * place + 1;
        let is_right_less = left + 1 < heap.len() && heap[left + 1].rank <= heap[left].rank;
        let child = left + usize::from(is_right_less);
        if child >= heap.len() || heap[place].rank <= heap[child].rank {
            return;
        }
        heap.swap(place, child);
        place = child;
    }
}

/// Depths that were cut to `limit` overfill the code, so some others must grow.
fn make_room(depths: &mut [usize], rarest_first: &[usize], limit: usize) {
    let filled: usize = rarest_first
        .iter()
        .map(|&it| 1 << (limit - depths[it]))
        .sum();
    if filled == 1 << limit {
        return;
    }
    let mut per_depth = vec![0; limit + 1];
    rarest_first
        .iter()
        .for_each(|&it| per_depth[depths[it]] += 1);
    for _ in 1 << limit..filled {
        let deepest = per_depth[..limit].iter().rposition(|&count| count > 0);
        let deepest = deepest.expect("the limit leaves room for every symbol");
        per_depth[deepest] -= 1;
        per_depth[deepest + 1] += 2;
        per_depth[limit] -= 1;
    }
    let new = (1..=limit)
        .rev()
        .flat_map(|it| std::iter::repeat_n(it, per_depth[it]));
    for (&leaf, depth) in rarest_first.iter().zip(new) {
        depths[leaf] = depth;
    }
}
