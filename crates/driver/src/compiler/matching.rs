//! Finds the trained functions in the code as it is now.
//!
//! LLVM looks counts up by the exact symbol, whose hash changes with rustc, with a crate's version
//! and with a function's signature. So the counts are filed again under today's symbols.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use inline_opt_core::{Loss, demangle};

use super::training::Function;

pub struct Matched {
    /// The trained functions, and copies under their new names. An edit that changes no symbol
    /// leaves this as it was, so cargo need not compile the dependencies again.
    pub functions: Vec<Function>,
    /// The symbols to compile for speed.
    pub hot: BTreeSet<String>,
    pub losses: Vec<Loss>,
    /// The share of the counts that still apply.
    pub kept: f64,
}

/// A function is hot if a block of it ran `threshold` times. Of `present`, the counts are not used.
pub fn match_up(trained: &[Function], present: &[Function], threshold: u64) -> Matched {
    let is_hot = |it: &Function| it.peak() >= threshold;
    let shape = |it: &Function| (it.hash, it.counts.len());
    let trained_names: HashSet<_> = trained.iter().map(|it| &it.name).collect();
    let present_shapes: HashMap<_, _> = present.iter().map(|it| (&it.name, shape(it))).collect();

    let mut functions = trained.to_vec();
    let mut hot = BTreeSet::from_iter(trained.iter().filter(|it| is_hot(it)).map(Function::symbol));
    // Without the hash, the instances of a generic function look alike. The hottest stands for all.
    let mut orphans: HashMap<String, Vec<&Function>> = HashMap::new();
    for function in trained
        .iter()
        .filter(|it| !present_shapes.contains_key(&it.name))
    {
        orphans
            .entry(readable(function))
            .or_default()
            .push(function);
    }
    let (mut heirs, mut strangers) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for function in present
        .iter()
        .filter(|it| !trained_names.contains(&it.name))
    {
        let name = readable(function);
        let Some(namesakes) = orphans.get(&name) else {
            strangers.push(function.symbol());
            continue;
        };
        let twins = namesakes.iter().filter(|it| shape(it) == shape(function));
        let twin = twins.max_by_key(|it| (it.symbol() == function.symbol(), it.peak()));
        if twin.map_or_else(|| namesakes.iter().any(|it| is_hot(it)), |it| is_hot(it)) {
            hot.insert(function.symbol());
        }
        functions.extend(twin.map(|&it| Function {
            name: function.name.clone(),
            ..it.clone()
        }));
        heirs.entry(name).or_default().push(shape(function));
    }

    let total: f64 = trained.iter().map(Function::weight).sum();
    let (mut lost, mut has_lost_heat) = (BTreeMap::<_, f64>::new(), false);
    for function in trained.iter().filter(|it| it.peak() > 0) {
        let name = readable(function);
        let shapes = match present_shapes.get(&function.name) {
            Some(shape) => std::slice::from_ref(shape),
            None => heirs.get(&name).map_or(&[][..], Vec::as_slice),
        };
        if !shapes.contains(&shape(function)) {
            *lost.entry((name, shapes.is_empty())).or_default() += function.weight() / total;
            has_lost_heat |= is_hot(function);
        }
    }
    // The hot code may have moved into any new function.
    if has_lost_heat {
        hot.extend(strangers);
    }
    let loss = |((name, is_gone), share)| Loss {
        name,
        share,
        is_gone,
    };
    Matched {
        functions,
        hot: hot.into_iter().map(str::to_owned).collect(),
        kept: (1.0 - lost.values().sum::<f64>()).max(0.0),
        losses: lost.into_iter().map(loss).collect(),
    }
}

fn readable(function: &Function) -> String {
    demangle(function.symbol()).unwrap_or_else(|| function.symbol().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbol(name: &str, build: char) -> String {
        format!(
            "_ZN3app{}{name}17h{}E",
            name.len(),
            build.to_string().repeat(16)
        )
    }

    fn function(name: &str, build: char, hash: u64, count: u64) -> Function {
        Function {
            name: format!("app.{build}-cgu.0;{}", symbol(name, build)),
            hash,
            counts: vec![count],
        }
    }

    fn trained() -> [Function; 2] {
        [function("hot", 'a', 1, 90), function("cold", 'a', 2, 10)]
    }

    #[test]
    fn counts_follow_a_symbol_whose_hash_has_changed() {
        let present = [("hot", 1), ("cold", 2), ("new", 3)].map(|it| function(it.0, 'b', it.1, 0));
        let matched = match_up(&trained(), &present, 50);
        assert_eq!(
            matched.functions[2..],
            [function("hot", 'b', 1, 90), function("cold", 'b', 2, 10)]
        );
        assert_eq!(matched.hot, [symbol("hot", 'a'), symbol("hot", 'b')].into());
        assert_eq!((matched.kept, matched.losses.len()), (1.0, 0));
    }

    #[test]
    fn an_edited_function_and_its_new_helper_are_hot() {
        for build in ['a', 'b'] {
            let present = [
                function("hot", build, 7, 0),
                function("helper", build, 8, 0),
            ];
            let matched = match_up(&trained(), &present, 50);
            assert!(
                ["hot", "helper"]
                    .iter()
                    .all(|it| matched.hot.contains(&symbol(it, build)))
            );
            let losses = matched
                .losses
                .iter()
                .map(|it| (&*it.name, it.share, it.is_gone));
            assert_eq!(
                Vec::from_iter(losses),
                [("app::cold", 0.1, true), ("app::hot", 0.9, false)]
            );
        }
    }
}
