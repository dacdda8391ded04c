//! The module as walrus holds it, and the edits made to it before it is written.
//!
//! walrus numbers the ids of everything but types in the input's order, so an id's index is the
//! item's index.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use walrus::{
    ConstExpr, DataId, ElementItems, ElementKind, FunctionBuilder, FunctionId, FunctionKind,
    GlobalKind, ImportKind, ModuleConfig, TypeId,
};

use crate::Error;
use crate::ir::{Env, Func, GlobalInfo, Item, Signature, Type};

pub struct Declarations {
    pub(super) module: walrus::Module,
    pub(super) types: Vec<TypeId>,
    pub(super) funcs: Vec<FunctionId>,
    /// `None` for a segment that packing has merged into another.
    pub(super) data: Vec<Option<DataId>>,
    /// Whether each type was put in a `rec` group of its own, which writing undoes.
    pub(super) isolated_types: bool,
    has_bulk_segments: bool,
    /// The place of each function in the output; read by walrus as it emits.
    pub(super) ranks: Arc<Mutex<FxHashMap<FunctionId, usize>>>,
}

/// The bits of an initializer that is one numeric constant.
pub(super) fn constant_bits(expression: &ConstExpr) -> Option<u64> {
    use walrus::ir::Value;
    match *expression {
        ConstExpr::Value(Value::I32(value)) => Some(u64::from(value as u32)),
        ConstExpr::Value(Value::I64(value)) => Some(value as u64),
        ConstExpr::Value(Value::F32(value)) => Some(value.to_bits().into()),
        ConstExpr::Value(Value::F64(value)) => Some(value.to_bits()),
        _ => None,
    }
}

impl Declarations {
    pub(super) fn parse(stubbed: &[u8], isolated_types: bool) -> Result<Self, Error> {
        let types = Arc::new(Mutex::new(Vec::new()));
        let ranks: Arc<Mutex<FxHashMap<FunctionId, usize>>> = Arc::default();
        let (found, order) = (Arc::clone(&types), Arc::clone(&ranks));
        let module = ModuleConfig::new()
            .generate_name_section(false)
            .generate_producers_section(false)
            .on_parse(move |_, ids| {
                lock(&found).extend((0..).map_while(|index| ids.get_type(index).ok()));
                Ok(())
            })
            .function_order(move |_, funcs| {
                let ranks = lock(&order);
                funcs.sort_by_key(|func| ranks[&func.id()]);
            })
            .parse(stubbed)
            .map_err(|error| {
                Error::Internal(format!("walrus refused a valid module: {error:#}"))
            })?;
        let types = std::mem::take(&mut *lock(&types));
        let has_bulk_segments = module
            .elements
            .iter()
            .any(|it| !matches!(it.kind, ElementKind::Active { .. }));
        Ok(Self {
            funcs: module.funcs.iter().map(|func| func.id()).collect(),
            data: module.data.iter().map(|data| Some(data.id())).collect(),
            has_bulk_segments,
            module,
            types,
            isolated_types,
            ranks,
        })
    }

    pub(super) fn import_and_export_names(&self) -> impl Iterator<Item = &str> {
        let imports = self
            .module
            .imports
            .iter()
            .map(|import| import.name.as_str());
        imports.chain(
            self.module
                .exports
                .iter()
                .map(|export| export.name.as_str()),
        )
    }

    pub(super) fn globals(&self) -> Vec<GlobalInfo> {
        let info = |global: &walrus::Global| GlobalInfo {
            mutable: global.mutable,
            imported: matches!(global.kind, GlobalKind::Import(_)),
            constant: None,
            unread: false,
        };
        self.module.globals.iter().map(info).collect()
    }

    /// Whether a table or a segment holds typed references, or a table starts out filled.
    pub fn has_typed_table(&self) -> bool {
        let is_typed = |ty| ![walrus::RefType::FUNCREF, walrus::RefType::EXTERNREF].contains(ty);
        let mut segments = self.module.elements.iter();
        (self.module.tables.iter()).any(|it| is_typed(&it.element_ty) || it.init.is_some())
            || segments
                .any(|it| matches!(&it.items, ElementItems::Expressions(ty, _) if is_typed(ty)))
    }

    /// Adds a mutable global of a numeric or vector type, and gives its index.
    pub fn add_global(&mut self, ty: Type) -> u32 {
        use walrus::ir::Value;
        let zero = ConstExpr::Value(match ty {
            Type::I32 => Value::I32(0),
            Type::I64 => Value::I64(0),
            Type::F32 => Value::F32(0.0),
            Type::F64 => Value::F64(0.0),
            _ => Value::V128(0),
        });
        let ty = self.walrus_types(&[ty])[0];
        self.module.globals.add_local(ty, true, false, zero).index() as u32
    }

    /// Makes every element segment name `kept(f)` in place of `f`.
    pub fn redirect_elements(&mut self, kept: impl Fn(Func) -> Func) {
        let redirect =
            |id: &mut FunctionId| *id = self.funcs[kept(Func(id.index() as u32)).0 as usize];
        for element in self.module.elements.iter_mut() {
            match &mut element.items {
                ElementItems::Functions(ids) => ids.iter_mut().for_each(redirect),
                ElementItems::Expressions(_, expressions) => {
                    for expression in expressions {
                        if let ConstExpr::RefFunc(id) = expression {
                            redirect(id);
                        }
                    }
                }
            }
        }
    }

    fn walrus_types(&self, types: &[Type]) -> Vec<walrus::ValType> {
        let convert = |ty: &Type| match *ty {
            Type::I32 => walrus::ValType::I32,
            Type::I64 => walrus::ValType::I64,
            Type::F32 => walrus::ValType::F32,
            Type::F64 => walrus::ValType::F64,
            Type::V128 => walrus::ValType::V128,
            Type::Ref(reference) => walrus::ValType::Ref(walrus::RefType {
                nullable: reference.is_nullable(),
                heap_type: match reference
                    .type_index()
                    .and_then(|index| index.as_module_index())
                {
                    Some(index) => walrus::HeapType::Concrete(self.types[index as usize]),
                    None => reference.heap_type().try_into().expect("an abstract type"),
                },
            }),
        };
        types.iter().map(convert).collect()
    }

    /// Registers the signatures that the optimizer added. Only direct calls and blocks use them, so
    /// any structurally equal type will do.
    pub(super) fn add_new_types(&mut self, env: &Env) {
        for Signature { params, results } in env.types[self.types.len()..].iter().flatten() {
            let (params, results) = (self.walrus_types(params), self.walrus_types(results));
            self.types.push(self.module.types.add(&params, &results));
        }
    }

    /// Gives walrus a stub of the right type for a function that is new or has a new signature.
    pub(super) fn declare(&mut self, env: &Env, func: Func) {
        let (index, ty) = (func.0 as usize, self.types[env.funcs[func].ty as usize]);
        let (params, results) = self.module.types.params_results(ty);
        let (params, results) = (params.to_vec(), results.to_vec());
        let args = params
            .iter()
            .map(|&ty| self.module.locals.add(ty))
            .collect();
        let mut builder = FunctionBuilder::new(&mut self.module.types, &params, &results);
        builder.func_body().unreachable();
        match self.funcs.get(index) {
            Some(&id) => {
                self.module.funcs.get_mut(id).kind = FunctionKind::Local(builder.local_func(args))
            }
            None => self
                .funcs
                .push(builder.finish(args, &mut self.module.funcs)),
        }
    }

    /// The target of a `ref.func` must be declared outside the code. A declarative segment is
    /// shortest, but needs bulk memory, so a module without such segments gets globals instead.
    /// Returns the functions that still need declaring.
    pub(super) fn declare_in_globals<'a>(&mut self, funcs: &'a [Func]) -> &'a [Func] {
        if self.has_bulk_segments {
            return funcs;
        }
        for func in funcs {
            let reference = ConstExpr::RefFunc(self.funcs[func.0 as usize]);
            self.module.globals.add_local(
                walrus::ValType::Ref(walrus::RefType::FUNCREF),
                false,
                false,
                reference,
            );
        }
        &[]
    }

    /// Deletes every item that is not in `live`, except types.
    pub(super) fn retain(&mut self, live: &FxHashSet<Item>) {
        let module = &mut self.module;
        let dead_imports: Vec<_> = (module.imports.iter())
            .filter(|it| !live.contains(&imported(&it.kind)))
            .map(|it| it.id())
            .collect();
        dead_imports
            .into_iter()
            .for_each(|id| module.imports.delete(id));
        macro_rules! retain {
            ($($arena:ident $item:expr;)*) => {$(
                let ids = module.$arena.iter().map(|it| it.id());
                let dead: Vec<_> = ids.filter(|id| !live.contains(&$item(id.index() as u32))).collect();
                dead.into_iter().for_each(|id| module.$arena.delete(id));
            )*};
        }
        retain! {
            funcs |index| Item::Func(Func(index));
            globals Item::Global;
            tables Item::Table;
            memories Item::Memory;
            tags Item::Tag;
            data Item::Data;
            elements Item::Element;
        }
        for (index, id) in (0..).zip(&mut self.data) {
            id.take_if(|_| !live.contains(&Item::Data(index)));
        }
        // Code may still refer to a declarative segment, but its contents are recomputed.
        for element in module
            .elements
            .iter_mut()
            .filter(|it| matches!(it.kind, ElementKind::Declared))
        {
            match &mut element.items {
                ElementItems::Functions(ids) => ids.clear(),
                ElementItems::Expressions(_, expressions) => expressions.clear(),
            }
        }
    }
}

pub(super) fn imported(kind: &ImportKind) -> Item {
    match *kind {
        ImportKind::Function(id) => Item::Func(Func(id.index() as u32)),
        ImportKind::Table(id) => Item::Table(id.index() as u32),
        ImportKind::Memory(id) => Item::Memory(id.index() as u32),
        ImportKind::Global(id) => Item::Global(id.index() as u32),
        ImportKind::Tag(id) => Item::Tag(id.index() as u32),
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
