//! A function's bytes with the indices of its locals left open, for a search that fills them in.

use super::code::Hole;
use super::liveness::Class;
use super::token::Token;
use super::{colour, encode, list};
use crate::ir::{Body, Env, Item, Type};

/// Bounds time and memory: a function with more pairs of variables that may conflict has no draft.
const MAX_PAIRS: usize = 1 << 21;
/// The same for each byte of it, since the drafts of many functions are held at once.
const MAX_PAIRS_PER_BYTE: usize = 32;

pub struct Draft {
    /// The instructions, with one byte for each local's index and stand-ins for other indices.
    pub text: Vec<u8>,
    /// The parameters come first.
    pub variables: Vec<Variable>,
    pub params: usize,
}

/// Values that must share a local.
pub struct Variable {
    pub ty: Type,
    /// The offsets in the text of its local's index, in order.
    pub accesses: Vec<u32>,
    /// The variables of its type that can't share its local.
    pub conflicts: Vec<u32>,
}

pub fn draft(env: &Env, body: &Body, results: &[Type]) -> Option<Draft> {
    let mut classes = Vec::new();
    let listed = list(env, body, results, &mut |body, live| {
        let colours;
        (colours, classes) = colour::separate(body, live);
        colours
    });
    let (listing, colours) = (&listed.listing, &listed.colours);
    let encoded = encode::encode(env, &listed.body, listing, colours, results, true);
    let variable = |class: &Class| Variable {
        ty: class.ty,
        accesses: Vec::new(),
        conflicts: Vec::new(),
    };
    let mut draft = Draft {
        text: Vec::new(),
        variables: classes.iter().map(variable).collect(),
        params: body.params().len(),
    };
    for (token, [start, end]) in listing.tokens.iter().zip(encoded.starts.array_windows()) {
        let bytes = &encoded.code.bytes[start.0 as usize..end.0 as usize];
        if let Token::Get(value) | Token::Set(value) | Token::Tee(value) = *token {
            draft.text.extend([bytes[0], 0]);
            let accesses = &mut draft.variables[colours.of(value)].accesses;
            accesses.push(draft.text.len() as u32 - 1);
            continue;
        }
        draft.text.extend(bytes);
        for (_, hole) in &encoded.code.holes[start.1 as usize..end.1 as usize] {
            stand_in(env, hole, &mut draft.text);
        }
    }
    draft.find_conflicts(&classes).then_some(draft)
}

/// Appends bytes that are equal where the hole's final bytes will be.
fn stand_in(env: &Env, hole: &Hole, text: &mut Vec<u8>) {
    let number = match *hole {
        Hole::Rare(id) => return text.extend(&env.rare[id as usize].bytes),
        Hole::Callee(func) => func.0,
        Hole::Indirect { ty: index, .. } | Hole::Index(Item::Global(index)) => index,
        _ => 0,
    };
    text.extend(number.to_le_bytes().iter().take(hole.size(env) as usize));
}

impl Draft {
    /// Returns false if that is too much work.
    fn find_conflicts(&mut self, classes: &[Class]) -> bool {
        let mut extents = Vec::new();
        for (index, class) in classes.iter().enumerate() {
            if index < self.params || !self.variables[index].accesses.is_empty() {
                let sets = [&class.ranges, &class.untouched];
                let start = sets.iter().filter_map(|it| it.start()).min();
                let end = sets.iter().filter_map(|it| it.end()).max();
                extents.push((start, end, index));
            }
        }
        extents.sort_unstable();
        let mut pairs = 0;
        for (place, &(_, end, one)) in extents.iter().enumerate() {
            for &(.., other) in extents[place + 1..].iter().take_while(|it| it.0 < end) {
                let (a, b) = (&classes[one], &classes[other]);
                if a.ty == b.ty && !a.can_share_with(b) {
                    self.variables[one].conflicts.push(other as u32);
                    self.variables[other].conflicts.push(one as u32);
                }
                pairs += 1;
            }
            if pairs > MAX_PAIRS.min(MAX_PAIRS_PER_BYTE * self.text.len()) {
                return false;
            }
        }
        true
    }
}
