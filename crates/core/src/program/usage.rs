//! Which of the module's items are in use.

use rustc_hash::FxHashSet;

use crate::ir::{Func, Item};

#[derive(Default)]
pub struct Usage {
    /// The reachable items. Types are listed only if code refers to them.
    pub live: FxHashSet<Item>,
    /// The items referred to by `Op::Rare` operators and by `ref.func`.
    pub named_by_code: FxHashSet<Item>,
    /// Functions whose identity is observable, because a reference to them may be compared.
    pub comparable: FxHashSet<Func>,
    /// Targets of `ref.func` that no other section declares.
    pub undeclared: Vec<Func>,
}
