//! The memories, globals and tables that the host holds, at one moment.

use std::sync::Arc;

use anyhow::Result;
use wasmtime::{Extern, Val};

use crate::host::{Cx, Watcher, values, with_bytes};

const PAGE: usize = 4096;
const ZEROES: [u8; PAGE] = [0; PAGE];
/// How many entries of each table are compared. The others are compared only by calling them.
const MAX_ELEMENTS: u64 = 256;

#[derive(Clone, Default)]
pub struct State {
    pub memories: Vec<(String, Snapshot)>,
    /// Globals, elements, and the sizes of tables and memories.
    pub values: Vec<(String, String)>,
}

/// A memory's contents, by page. Zero pages are `None`, and unchanged pages are shared with the
/// previous snapshot.
#[derive(Clone)]
pub struct Snapshot(Arc<[Option<Arc<[u8]>>]>);

impl State {
    pub fn take(cx: &mut Cx<'_, impl Watcher>, earlier: &Self) -> Result<Self> {
        let mut state = Self::default();
        let items = cx.data().items.iter();
        let items = items.filter(|(_, item)| !matches!(item, Extern::Func(_) | Extern::Tag(_)));
        for (name, item) in items.cloned().collect::<Vec<_>>() {
            match item {
                Extern::Global(global) => {
                    let value = global.get(&mut *cx);
                    state.values.push((name, values::show(cx, &value)?));
                }
                Extern::Table(table) => {
                    let size = table.size(&*cx);
                    state.add_size(&name, size);
                    for index in 0..size.min(MAX_ELEMENTS) {
                        let element = table.get(&mut *cx, index).expect("it is in bounds");
                        let element = values::show(cx, &Val::from(element))?;
                        state.values.push((format!("{name}[{index}]"), element));
                    }
                }
                memory => {
                    let earlier = earlier.memories.get(state.memories.len());
                    with_bytes(cx, &memory, |bytes| {
                        state.add_size(&name, bytes.len() as u64);
                        let snapshot = Snapshot::new(bytes, earlier.map(|it| &it.1));
                        state.memories.push((name, snapshot));
                    });
                }
            }
        }
        Ok(state)
    }

    /// How many bytes of memory it covers.
    pub fn bytes(&self) -> usize {
        self.memories.iter().map(|(_, it)| it.0.len() * PAGE).sum()
    }

    fn add_size(&mut self, name: &str, size: u64) {
        (self.values).push((format!("size of {name}"), size.to_string()));
    }
}

impl Snapshot {
    fn new(bytes: &[u8], earlier: Option<&Self>) -> Self {
        let pages = bytes.chunks(PAGE).enumerate().map(|(index, page)| {
            match earlier.and_then(|earlier| earlier.0.get(index)?.as_ref()) {
                Some(known) if **known == *page => Some(Arc::clone(known)),
                _ => (page != ZEROES).then(|| page.into()),
            }
        });
        Self(pages.collect())
    }

    /// The aligned `N` bytes that contain `address`. Zeroes past the end.
    pub fn aligned<const N: usize>(&self, address: usize) -> [u8; N] {
        let bytes = &self.page(address / PAGE)[address % PAGE / N * N..];
        *bytes.first_chunk().expect("N divides a page")
    }

    /// The addresses whose bytes differ.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let used = (0..self.0.len().min(other.0.len()))
            .filter(|&index| self.0[index].is_some() || other.0[index].is_some());
        used.map(|index| (index, self.page(index), other.page(index)))
            .filter(|(_, own, other)| own != other)
            .flat_map(|(index, own, other)| {
                let offsets = (0..PAGE).filter(move |&at| own[at] != other[at]);
                offsets.map(move |at| index * PAGE + at)
            })
    }

    fn page(&self, index: usize) -> &[u8] {
        self.0
            .get(index)
            .and_then(Option::as_deref)
            .unwrap_or(&ZEROES)
    }
}
