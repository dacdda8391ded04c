//! Which blocks are in which loops.

use cranelift_entity::PrimaryMap;

use super::{Block, Body, Preds, table};

/// Natural loops: a block is in one if it can reach the back edge without leaving.
pub struct Loops {
    depth: PrimaryMap<Block, u32>,
}

impl Loops {
    pub fn new(body: &Body, preds: &Preds) -> Self {
        let len = body.blocks.len();
        let mut outer_header = table(len, None);
        // Union-find: leads to the header of the outermost loop found so far, so that each block is
        // walked once.
        let mut merged: PrimaryMap<Block, Block> = body.blocks.keys().collect();
        let mut work = Vec::new();
        for header in body
            .blocks
            .keys()
            .rev()
            .filter(|&it| preds.is_loop_header(it))
        {
            work.extend(
                preds
                    .of(header)
                    .iter()
                    .map(|pred| pred.block)
                    .filter(|&it| it >= header),
            );
            while let Some(mut block) = work.pop() {
                while merged[block] != block {
                    merged[block] = merged[merged[block]];
                    block = merged[block];
                }
                if block != header {
                    merged[block] = header;
                    outer_header[block] = Some(header);
                    work.extend(preds.of(block).iter().map(|pred| pred.block));
                }
            }
        }
        let mut depth = table(len, 0);
        for block in body.blocks.keys() {
            let around = outer_header[block].map_or(0, |header| depth[header]);
            depth[block] = around + u32::from(preds.is_loop_header(block));
        }
        Self { depth }
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.depth[block]
    }
}

/// For a loop header, an id above every block of its loop; 0 for other blocks.
pub fn loop_ends(body: &Body) -> PrimaryMap<Block, u32> {
    let mut ends = table(body.blocks.len(), 0);
    for (block, data) in body.blocks.iter() {
        for edge in data.edges.iter().filter(|edge| edge.target <= block) {
            ends[edge.target] = block.0 + 1;
        }
    }
    // An inner loop may reach past the last back edge of the outer one.
    let mut later: Vec<Block> = Vec::new();
    for header in body.blocks.keys().rev() {
        if ends[header] > 0 {
            while let Some(inner) = later.pop_if(|inner| inner.0 < ends[header]) {
                ends[header] = ends[header].max(ends[inner]);
            }
            later.push(header);
        }
    }
    ends
}
