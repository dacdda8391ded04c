//! The instrumented forms of a module that a workload runs. They add no import, change no index,
//! and need no recent wasm feature, so the module's own glue can load them.

use wasm_encoder::{
    BlockType, ConstExpr, CustomSection, Encode, ExportKind, Function, InstructionSink, Section,
    SectionId, ValType,
};
use wasmparser::{Operator, Result};

use crate::blocks::{self, Block};
use crate::interface::Interface;
use crate::probes::PREFIX;
use crate::sections::Sections;
use crate::stack::Stack;

/// The name of a custom section in each form, and the start of each added export's name.
pub const MARK: &str = PREFIX;
/// Engines refuse a function of more than 7,654,321 bytes.
const MAX_BODY_BYTES: usize = 7_654_000;

pub fn marked(mut wasm: Vec<u8>) -> Vec<u8> {
    let section = CustomSection {
        name: MARK.into(),
        data: [].as_slice().into(),
    };
    section.append_to(&mut wasm);
    wasm
}

/// Each block sets a bit when it runs. The added exports are the globals with those bits, in order.
pub fn with_probes(wasm: &[u8]) -> Result<(Vec<u8>, Vec<Block>)> {
    let types = Interface::validator().validate_all(wasm)?;
    let first_global = types.as_ref().global_count();
    let (mut sections, bodies) = Sections::read(wasm)?;
    let mut blocks = Vec::new();
    for body in &bodies {
        let (code, offsets) = blocks::decode(body)?;
        let mut output = wasm[body.range().start..offsets[0]].to_vec();
        for (index, range) in offsets.windows(2).enumerate() {
            let number = blocks.len() as u32;
            let is_new = blocks::add(&mut blocks, &code, index, range[1] - range[0]);
            if is_new && output.len() + (body.range().end - range[0]) < MAX_BODY_BYTES {
                let global = first_global + number / 64;
                let mut sink = InstructionSink::new(&mut output);
                sink.global_get(global).i64_const(1 << (number % 64));
                sink.i64_or().global_set(global);
            }
            output.extend(&wasm[range[0]..range[1]]);
        }
        output.encode(sections.append(SectionId::Code));
    }
    for word in 0..blocks.len().div_ceil(64) as u32 {
        sections.add_global(ValType::I64, &ConstExpr::i64_const(0));
        let name = format!("{MARK}{word}");
        sections.add_export(&name, ExportKind::Global, first_global + word);
    }
    Ok((sections.finish(), blocks))
}

/// The module with another stack layout: every frame is `shift` bytes lower, and starts filled with
/// `filler`.
pub fn with_frames_moved(wasm: &[u8], stack: &Stack, shift: u32, filler: u8) -> Result<Vec<u8>> {
    const I32_TO_I32: [u8; 5] = [0x60, 1, 0x7f, 1, 0x7f];
    const NONE_TO_NONE: [u8; 3] = [0x60, 0, 0];
    let types = Interface::validator().validate_all(wasm)?;
    let types = types.as_ref();
    let (first_type, fill) = (types.core_type_count_in_module(), types.function_count());
    let sets_pointer = Operator::GlobalSet {
        global_index: stack.pointer,
    };
    let (mut sections, bodies) = Sections::read(wasm)?;
    for body in &bodies {
        let (code, offsets) = blocks::decode(body)?;
        let mut output = wasm[body.range().start..offsets[0]].to_vec();
        for (operator, range) in code.iter().zip(offsets.windows(2)) {
            if *operator == sets_pointer {
                InstructionSink::new(&mut output).call(fill);
            }
            output.extend(&wasm[range[0]..range[1]]);
        }
        output.encode(sections.append(SectionId::Code));
    }
    let own_start = sections.start.replace(fill + 1);
    let added = [
        (&I32_TO_I32[..], fill_frame(stack, filler)),
        (&NONE_TO_NONE[..], lower_pointer(stack, shift, own_start)),
    ];
    for (ty, (signature, function)) in (first_type..).zip(added) {
        sections.append(SectionId::Type).extend(signature);
        ty.encode(sections.append(SectionId::Function));
        function.encode(sections.append(SectionId::Code));
    }
    Ok(sections.finish())
}

/// A helper that fills a new frame. It takes and returns the stack pointer's new value.
fn fill_frame(stack: &Stack, filler: u8) -> Function {
    let (floor, top, pointer) = (stack.floor as i32, stack.top as i32, stack.pointer);
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.block(BlockType::Empty);
    code.local_get(0).i32_const(floor).i32_lt_u().br_if(0);
    code.global_get(pointer).i32_const(top).i32_gt_u().br_if(0);
    code.local_get(0).global_get(pointer).i32_ge_u().br_if(0);
    code.local_get(0).i32_const(filler.into());
    code.global_get(pointer).local_get(0).i32_sub();
    code.memory_fill(0).end().local_get(0).end();
    function
}

fn lower_pointer(stack: &Stack, shift: u32, then: Option<u32>) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.global_get(stack.pointer).i32_const(shift as i32);
    code.i32_sub().global_set(stack.pointer);
    if let Some(start) = then {
        code.call(start);
    }
    code.end();
    function
}
