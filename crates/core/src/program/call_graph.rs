//! The call graph, partitioned into layers from the leaves up.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::Program;
use crate::ir::{Callee, Func, table};

pub struct CallGraph {
    callers: PrimaryMap<Func, Vec<Func>>,
    layer: PrimaryMap<Func, u32>,
    layers: Vec<Vec<Func>>,
    /// Each node's successors. The nodes are the functions, then one for each indirectly called
    /// type, which leads to the pinned functions of that type.
    edges: Vec<Vec<u32>>,
}

impl CallGraph {
    pub fn new(program: &Program) -> Self {
        let count = program.funcs.len();
        let mut edges = vec![Vec::new(); count];
        let mut callers: PrimaryMap<Func, Vec<Func>> = table(count, Vec::new());
        let mut type_nodes = FxHashMap::default();
        for (func, function) in program.defined() {
            let mut targets = Vec::new();
            for &inst in &function.code.calls {
                match function.body[inst].op.callee() {
                    Some(Callee::Direct(callee)) if program.funcs[callee].is_some() => {
                        targets.push(callee.0)
                    }
                    Some(Callee::Indirect { ty, .. } | Callee::Ref { ty }) => {
                        let next = (count + type_nodes.len()) as u32;
                        targets.push(*type_nodes.entry(ty).or_insert(next));
                    }
                    _ => {}
                }
            }
            targets.sort_unstable();
            targets.dedup();
            targets
                .iter()
                .filter(|&&it| (it as usize) < count)
                .for_each(|&it| callers[Func(it)].push(func));
            edges[func.0 as usize] = targets;
        }
        edges.resize(count + type_nodes.len(), Vec::new());
        for (func, _) in program.defined().filter(|(_, function)| function.is_pinned) {
            if let Some(&node) = type_nodes.get(&program.env.funcs[func].ty) {
                edges[node as usize].push(func.0);
            }
        }

        // Start from the pinned functions, so that a cycle is broken at the call back to its entry.
        let roots = program
            .defined()
            .filter(|(_, it)| it.is_pinned)
            .chain(program.defined());
        let mut layer = table(count, 0);
        let mut done = vec![false; count];
        let mut layers: Vec<Vec<Func>> = Vec::new();
        for node in postorder(&edges, roots.map(|(func, _)| func.0), count) {
            let below = edges[node as usize]
                .iter()
                .filter(|&&it| done.get(it as usize) == Some(&true));
            let own = below.map(|&it| layer[Func(it)] + 1).max().unwrap_or(0);
            (layer[Func(node)], done[node as usize]) = (own, true);
            layers.resize(layers.len().max(own as usize + 1), Vec::new());
            layers[own as usize].push(Func(node));
        }
        layers.iter_mut().for_each(|layer| layer.sort_unstable());
        Self {
            callers,
            layer,
            layers,
            edges,
        }
    }

    /// A function's callees are in lower layers, except for calls that close a cycle.
    pub fn layers(&self) -> &[Vec<Func>] {
        &self.layers
    }

    pub fn closes_cycle(&self, caller: Func, callee: Func) -> bool {
        self.layer[callee] >= self.layer[caller]
    }

    pub fn callers(&self, func: Func) -> &[Func] {
        self.callers.get(func).map_or(&[], Vec::as_slice)
    }

    /// The functions that may be recursive, including through indirect calls.
    pub fn recursive(&self) -> PrimaryMap<Func, bool> {
        let nodes = self.edges.len();
        let mut reversed = vec![Vec::new(); nodes];
        for (from, targets) in (0..).zip(&self.edges) {
            targets
                .iter()
                .for_each(|&to| reversed[to as usize].push(from));
        }
        // Kosaraju's algorithm: each walk of the reversed graph, in this order, covers one SCC.
        let mut component = vec![None; nodes];
        let mut recursive = vec![false; nodes];
        for root in postorder(&self.edges, 0..nodes as u32, nodes)
            .into_iter()
            .rev()
        {
            let mut work = Vec::from_iter(component[root as usize].is_none().then_some(root));
            component[root as usize].get_or_insert(root);
            while let Some(node) = work.pop() {
                for &next in &reversed[node as usize] {
                    if component[next as usize].is_none() {
                        component[next as usize] = Some(root);
                        work.push(next);
                    }
                    recursive[next as usize] |= component[next as usize] == Some(root);
                }
            }
        }
        recursive.truncate(self.layer.len());
        recursive.into()
    }
}

/// A depth-first postorder from `roots`, ignoring nodes at or above `limit`.
fn postorder(edges: &[Vec<u32>], roots: impl Iterator<Item = u32>, limit: usize) -> Vec<u32> {
    let mut seen = vec![false; limit];
    let mut order = Vec::new();
    let mut path = Vec::new();
    for root in roots {
        let mut next = Some(root);
        loop {
            if let Some(node) = next.filter(|&it| seen.get(it as usize) == Some(&false)) {
                seen[node as usize] = true;
                path.push((node, edges[node as usize].iter()));
            }
            let Some((node, targets)) = path.last_mut() else {
                break;
            };
            next = targets.next().copied();
            if next.is_none() {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}
