//! Finds the try regions that no exception can reach, so that the simplifier can drop them.

use cranelift_entity::PrimaryMap;

use crate::ir::{Body, Effects, Env, Region, RegionKind, table};

/// For each region, whether it can catch or redirect an exception.
pub fn needed_regions(env: &Env, body: &Body) -> PrimaryMap<Region, bool> {
    let mut reached = table(body.regions.len(), false);
    if body.regions.len() == 1 {
        return reached;
    }
    for (block, inst) in body.all_insts() {
        let mut region = body[block].region;
        if !body.effects(env, inst).contains(Effects::THROWS) {
            continue;
        }
        while !std::mem::replace(&mut reached[region], true) {
            region = match &body.regions[region].kind {
                RegionKind::TryTable(clauses) | RegionKind::LegacyTry(clauses)
                    if clauses.iter().any(|clause| clause.tag.is_none()) =>
                {
                    break;
                }
                // A `delegate` that redirects nothing is removed, so it counts as a plain parent.
                RegionKind::Delegate(to) if redirects(body, region, *to) => *to,
                _ => body.regions[region].parent,
            };
        }
    }
    for (region, data) in body.regions.iter() {
        reached[region] &= match &data.kind {
            RegionKind::TryTable(clauses) | RegionKind::LegacyTry(clauses) => !clauses.is_empty(),
            RegionKind::Delegate(to) => redirects(body, region, *to),
            RegionKind::Root | RegionKind::Catch => true,
        };
    }
    reached
}

/// Whether a `delegate` sends exceptions elsewhere than they would go without it.
fn redirects(body: &Body, delegate: Region, to: Region) -> bool {
    body.catcher(to) != body.catcher(body.regions[delegate].parent)
}
