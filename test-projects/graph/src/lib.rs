//! Collections: shortest paths, components, a spanning tree and dominators of a random graph.

use std::collections::BTreeMap;

use petgraph::algo::{dijkstra, dominators, kosaraju_scc, min_spanning_tree};
use petgraph::data::Element;
use petgraph::graph::{DiGraph, NodeIndex};
use workload::{Checksum, Rng};

const NODES: u32 = 10_000;

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    let edges = (0..3 * NODES).map(|edge| (edge % NODES, rng.within(0..NODES), rng.within(1..100)));
    let graph = DiGraph::<(), u32>::from_edges(edges);

    for _ in 0..8 {
        let start = NodeIndex::from(rng.within(0..NODES));
        // Sorted, because the order of a hash map can depend on addresses.
        let mut nodes_at_distance = BTreeMap::<u32, u32>::new();
        for distance in dijkstra(&graph, start, None, |edge| *edge.weight()).into_values() {
            *nodes_at_distance.entry(distance).or_default() += 1;
        }
        for (distance, count) in nodes_at_distance {
            checksum.number(distance);
            checksum.number(count);
        }
    }
    for mut component in kosaraju_scc(&graph) {
        component.sort();
        checksum.number(component[0].index() as u32);
    }
    for element in min_spanning_tree(&graph) {
        if let Element::Edge { weight, .. } = element {
            checksum.number(weight);
        }
    }
    let dominators = dominators::simple_fast(&graph, NodeIndex::new(0));
    for node in graph.node_indices() {
        if let Some(dominator) = dominators.immediate_dominator(node) {
            checksum.number(dominator.index() as u32);
        }
    }
    checksum.finish()
}
