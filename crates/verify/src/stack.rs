//! Finds a module's stack pointer, by its name or by LLVM's prologue and epilogue.
//!
//! This shares no code with the optimizer's own search for it, so that a mistake there shows.

use wasmparser::{
    ConstExpr, DataKind, ExternalKind, GlobalType, KnownCustom, Name, Operator, Parser, Payload,
    Result, TypeRef, ValType,
};

/// Where the host puts the top of the stack, for a module that imports its stack pointer.
pub const IMPORTED_STACK_TOP: u32 = 0x1_f000;
pub const STACK_POINTER: &str = "__stack_pointer";

/// A module's stack in linear memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    /// The index of the global.
    pub pointer: u32,
    /// The pointer's initial value.
    pub top: u32,
    /// The assumed lowest address of the stack, which a module does not declare: the end of the
    /// nearest data segment below `top`.
    pub floor: u32,
    /// The import and export names of the stack pointer, and below of its memory.
    pub pointer_names: Vec<String>,
    pub memory_names: Vec<String>,
}

/// What helps to find a known stack pointer again in an output, where its index may differ.
pub struct Globals {
    pub count: u32,
    /// Those that start at the stack's top, and could be its pointer.
    pub candidates: Vec<u32>,
    /// The one that has the stack pointer's name.
    pub named: Option<u32>,
}

#[derive(Default)]
struct Survey {
    /// For each global, its initial value if it could be a stack pointer.
    tops: Vec<Option<u32>>,
    named: Option<u32>,
    with_frames: Option<u32>,
    likely: Option<u32>,
    host_globals: Vec<(u32, String)>,
    memories: u32,
    has_memory64: bool,
    memory_names: Vec<String>,
    data_ends: Vec<u32>,
}

impl Stack {
    /// `None` if the module has no shadow stack.
    pub fn find(wasm: &[u8]) -> Result<Option<Self>> {
        let survey = Survey::of(wasm)?;
        Ok(survey.stack(survey.named.or(survey.with_frames)))
    }

    /// A stack whose frames probes can move. This also accepts the looser signs that unoptimized
    /// code and leaf functions give.
    pub(crate) fn movable(wasm: &[u8]) -> Result<Option<Self>> {
        let survey = Survey::of(wasm)?;
        let stack = survey.stack(survey.named.or(survey.with_frames).or(survey.likely));
        Ok(stack.filter(|stack| stack.floor < stack.top && !survey.has_memory64))
    }
}

impl Globals {
    pub fn of(wasm: &[u8], top: u32) -> Result<Self> {
        let Survey { tops, named, .. } = Survey::of(wasm)?;
        let count = tops.len() as u32;
        let candidates = (0..count).filter(|&it| tops[it as usize] == Some(top));
        Ok(Self {
            count,
            candidates: candidates.collect(),
            named,
        })
    }
}

impl Survey {
    fn of(wasm: &[u8]) -> Result<Self> {
        let mut survey = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            survey.read(payload?)?;
        }
        Ok(survey)
    }

    fn stack(&self, pointer: Option<u32>) -> Option<Stack> {
        let pointer = pointer?;
        let top = (*self.tops.get(pointer as usize)?).filter(|_| self.memories > 0)?;
        let below = self.data_ends.iter().copied().filter(|&end| end <= top);
        let names = self.host_globals.iter().filter(|it| it.0 == pointer);
        Some(Stack {
            pointer,
            top,
            floor: below.max().unwrap_or(0),
            pointer_names: names.map(|(_, name)| name.clone()).collect(),
            memory_names: self.memory_names.clone(),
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
                        TypeRef::Memory(memory) => {
                            self.has_memory64 |= memory.memory64;
                            self.memory_names
                                .extend((self.memories == 0).then_some(name));
                            self.memories += 1;
                        }
                        _ => {}
                    }
                }
            }
            Payload::MemorySection(section) => {
                for memory in section {
                    self.has_memory64 |= memory?.memory64;
                    self.memories += 1;
                }
            }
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
                let code = body.get_operators_reader()?.into_iter();
                let code = code.collect::<Result<Vec<_>>>()?;
                self.with_frames = frame_pointer(&code);
                self.likely = self.likely.or_else(|| likely_pointer(&code));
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

/// If `code` starts by subtracting a constant from a global, returns the global and the constant.
pub(crate) fn prologue(code: &[Operator<'_>]) -> Option<(u32, u32)> {
    use Operator::{GlobalGet, I32Add, I32Const, I32Sub};
    let (global, size) = match *code {
        [GlobalGet { global_index }, I32Const { value }, I32Sub, ..] => (global_index, value),
        [GlobalGet { global_index }, I32Const { value }, I32Add, ..] => {
            (global_index, value.wrapping_neg())
        }
        _ => return None,
    };
    (size > 0).then_some((global, size.cast_unsigned()))
}

/// The global that this function lowers by a multiple of 16, and raises again by as much.
fn frame_pointer(code: &[Operator<'_>]) -> Option<u32> {
    use Operator::{GlobalSet, I32Add, I32Const};
    let has_epilogue = |global_index: u32, value: i32| {
        let epilogue = [I32Const { value }, I32Add, GlobalSet { global_index }];
        code.windows(3).any(|window| window == epilogue)
    };
    let mut prologues = code.windows(3).filter_map(prologue);
    let found =
        prologues.find(|&(global, size)| size % 16 == 0 && has_epilogue(global, size as i32));
    found.map(|(global, _)| global)
}

/// The global that this function reads first of all and subtracts from, if it then sets it twice,
/// or never sets it and has the prologue of a leaf.
fn likely_pointer(code: &[Operator<'_>]) -> Option<u32> {
    /// Unoptimized code passes each operand through a local.
    const LONGEST_PROLOGUE: usize = 8;
    let &Operator::GlobalGet { global_index } = code.first()? else {
        return None;
    };
    let set = Operator::GlobalSet { global_index };
    let is_likely = match code.iter().filter(|&it| *it == set).count() {
        0 => prologue(code).is_some_and(|(_, size)| size % 16 == 0),
        1 => false,
        _ => (code.iter().take(LONGEST_PROLOGUE)).any(|it| *it == Operator::I32Sub),
    };
    is_likely.then_some(global_index)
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
