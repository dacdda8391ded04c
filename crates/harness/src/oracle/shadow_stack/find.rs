//! Finds a module's stack pointer, by its name or by LLVM's prologue and epilogue.

use wasmparser::{
    ConstExpr, DataKind, ExternalKind, FunctionBody, GlobalType, KnownCustom, Name, Operator,
    Parser, Payload, Result, TypeRef, ValType,
};

use super::{IMPORTED_STACK_TOP, STACK_POINTER, Stack};

#[derive(Default)]
struct Survey {
    /// For each global, its first value if it could be a stack pointer.
    tops: Vec<Option<u32>>,
    named: Option<u32>,
    with_frames: Option<u32>,
    host_globals: Vec<(u32, String)>,
    memories: u32,
    memory_names: Vec<String>,
    data_ends: Vec<u32>,
}

impl Stack {
    /// `None` if the module has no shadow stack.
    pub fn find(wasm: &[u8]) -> Result<Option<Self>> {
        let mut survey = Survey::default();
        for payload in Parser::new(0).parse_all(wasm) {
            survey.read(payload?)?;
        }
        Ok(survey.into_stack())
    }
}

impl Survey {
    fn into_stack(self) -> Option<Stack> {
        let pointer = self.named.or(self.with_frames)?;
        let top = (*self.tops.get(pointer as usize)?).filter(|_| self.memories > 0)?;
        let below = self.data_ends.into_iter().filter(|&end| end <= top);
        let names = self.host_globals.into_iter();
        Some(Stack {
            bytes: below.fold(top / 2, u32::max)..top,
            pointer_names: names
                .filter_map(|(global, name)| (global == pointer).then_some(name))
                .collect(),
            memory_names: self.memory_names,
        })
    }

    fn read(&mut self, payload: Payload<'_>) -> Result<()> {
        match payload {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let import = import?;
                    let name = format!("{}.{}", import.module, import.name);
                    match import.ty {
                        TypeRef::Global(ty) => {
                            self.host_global(self.tops.len() as u32, import.name, name);
                            let is_set = is_mutable_i32(ty) && import.name == STACK_POINTER;
                            self.tops.push(is_set.then_some(IMPORTED_STACK_TOP));
                        }
                        TypeRef::Memory(_) => {
                            self.memory_names
                                .extend((self.memories == 0).then_some(name));
                            self.memories += 1;
                        }
                        _ => {}
                    }
                }
            }
            Payload::MemorySection(section) => self.memories += section.count(),
            Payload::GlobalSection(section) => {
                for global in section {
                    let global = global?;
                    let top = constant(&global.init_expr).filter(|_| is_mutable_i32(global.ty));
                    self.tops.push(top);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    let name = export.name.to_owned();
                    match export.kind {
                        ExternalKind::Global => self.host_global(export.index, export.name, name),
                        ExternalKind::Memory if export.index == 0 => self.memory_names.push(name),
                        _ => {}
                    }
                }
            }
            Payload::CodeSectionEntry(body) if self.with_frames.is_none() => {
                self.with_frames = frame_pointer(&body)?;
            }
            Payload::DataSection(section) => {
                for data in section {
                    let data = data?;
                    if let DataKind::Active {
                        memory_index: 0,
                        offset_expr,
                    } = &data.kind
                    {
                        let end = |start: u32| start.saturating_add(data.data.len() as u32);
                        self.data_ends.extend(constant(offset_expr).map(end));
                    }
                }
            }
            Payload::CustomSection(section) => {
                if let KnownCustom::Name(names) = section.as_known() {
                    // A damaged name section does not make a module invalid.
                    for names in names.into_iter().map_while(Result::ok) {
                        let Name::Global(names) = names else { continue };
                        let mut names = names.into_iter().map_while(Result::ok);
                        let found = names.find(|naming| naming.name == STACK_POINTER);
                        self.named = found.map(|naming| naming.index).or(self.named);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn host_global(&mut self, index: u32, field: &str, name_in_trace: String) {
        if field == STACK_POINTER {
            self.named = Some(index);
        }
        self.host_globals.push((index, name_in_trace));
    }
}

/// The global that this function lowers by a multiple of 16, and raises again by as much.
fn frame_pointer(body: &FunctionBody<'_>) -> Result<Option<u32>> {
    use Operator::{GlobalGet, GlobalSet, I32Add, I32Const, I32Sub};
    let code = (body.get_operators_reader()?.into_iter()).collect::<Result<Vec<_>>>()?;
    let has_epilogue = |global_index: u32, value: i32| {
        let epilogue = [I32Const { value }, I32Add, GlobalSet { global_index }];
        code.windows(3).any(|window| window == epilogue)
    };
    Ok(code.windows(3).find_map(|window| {
        let (global, size) = match *window {
            [GlobalGet { global_index }, I32Const { value }, I32Sub] => (global_index, value),
            [GlobalGet { global_index }, I32Const { value }, I32Add] => {
                (global_index, value.wrapping_neg())
            }
            _ => return None,
        };
        (size > 0 && size % 16 == 0 && has_epilogue(global, size)).then_some(global)
    }))
}

fn is_mutable_i32(ty: GlobalType) -> bool {
    ty.mutable && ty.content_type == ValType::I32
}

fn constant(expression: &ConstExpr<'_>) -> Option<u32> {
    let mut code = expression.get_operators_reader();
    match (code.read().ok()?, code.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(value.cast_unsigned()),
        _ => None,
    }
}
