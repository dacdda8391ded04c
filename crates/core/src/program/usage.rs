//! Which of the module's items are in use.

use rustc_hash::FxHashSet;

use crate::ir::{Func, Item};

#[derive(Default)]
pub struct Usage {
    /// Of the types, only those that code names.
    pub live: FxHashSet<Item>,
    /// The items that rare operators and `ref.func` name.
    pub named_by_code: FxHashSet<Item>,
    /// Functions that someone could tell from an equal one.
    pub comparable: FxHashSet<Func>,
    /// Targets of `ref.func` that no other section declares.
    pub undeclared: Vec<Func>,
}
