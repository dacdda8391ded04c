//! Finds the tries that no exception can reach, which the copy leaves out.

use cranelift_entity::PrimaryMap;

use crate::ir::{Body, Effects, Env, Region, RegionKind, table};

/// The tries that can affect an exception.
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
                // One that changes nothing goes, and then the regions round it must do its work.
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
