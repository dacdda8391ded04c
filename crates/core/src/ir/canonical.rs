//! One index for each distinct type, so that types compare with `==`.

use rustc_hash::FxHashMap;
use wasmparser::types::{CoreTypeId, TypesRef};
use wasmparser::{HeapType, RefType, UnpackedIndex};

use super::Type;

pub struct Canonical {
    by_id: FxHashMap<CoreTypeId, u32>,
    by_index: Vec<u32>,
}

impl Canonical {
    pub fn new(types: TypesRef<'_>) -> Self {
        let mut by_id = FxHashMap::default();
        let by_index = (0..types.core_type_count_in_module())
            .map(|index| {
                *by_id
                    .entry(types.core_type_at_in_module(index))
                    .or_insert(index)
            })
            .collect();
        Self { by_id, by_index }
    }

    /// The first index that has the same type as `index`.
    pub fn index(&self, index: u32) -> u32 {
        self.by_index[index as usize]
    }

    pub fn of_id(&self, id: CoreTypeId) -> u32 {
        self.by_id[&id]
    }

    /// Canonicalizes a type from either the parser or the validator.
    pub fn ty(&self, ty: Type) -> Type {
        let Type::Ref(reference) = ty else {
            return ty;
        };
        let index = match reference.heap_type() {
            HeapType::Abstract { .. } => return ty,
            HeapType::Concrete(index) | HeapType::Exact(index) => match index {
                UnpackedIndex::Module(index) => self.index(index),
                UnpackedIndex::Id(id) => self.of_id(id),
                UnpackedIndex::RecGroup(_) => unreachable!("validation resolves these"),
            },
        };
        let heap = HeapType::Concrete(UnpackedIndex::Module(index));
        Type::Ref(RefType::new(reference.is_nullable(), heap).expect("a validated index fits"))
    }
}
