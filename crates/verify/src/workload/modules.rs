//! The instrumented forms of a module that a workload runs. They add no import, change no index,
//! and need no recent wasm feature, so the module's own glue can load them.

use inline_opt_edit::{Editor, Error};
use wasm_encoder::{
    BlockType, CustomSection, ExportKind, Function, Section, StartSection, ValType,
};
use wasmparser::Operator;

use crate::blocks::{self, Block};
use crate::interface::Interface;
use crate::probes::PREFIX;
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
pub fn with_probes(wasm: &[u8]) -> Result<(Vec<u8>, Vec<Block>), Error> {
    let types = Interface::validator().validate_all(wasm)?;
    let first_global = types.as_ref().global_count();
    let mut editor = Editor::new(wasm)?;
    let mut blocks = Vec::new();
    editor.instrument(|site| {
        let number = blocks.len() as u32;
        if blocks::add(&mut blocks, site) && site.body_size() < MAX_BODY_BYTES {
            let global = first_global + number / 64;
            let mut code = site.before();
            code.global_get(global).i64_const(1 << (number % 64));
            code.i64_or().global_set(global);
        }
    })?;
    for word in 0..blocks.len().div_ceil(64) as u32 {
        editor.add_global(ValType::I64);
        let name = format!("{MARK}{word}");
        editor.add_export(&name, ExportKind::Global, first_global + word);
    }
    Ok((editor.finish(), blocks))
}

/// The module with another stack layout: every frame is `shift` bytes lower, and starts filled with
/// `filler`.
pub fn with_frames_moved(
    wasm: &[u8],
    stack: &Stack,
    shift: u32,
    filler: u8,
) -> Result<Vec<u8>, Error> {
    let types = Interface::validator().validate_all(wasm)?;
    let types = types.as_ref();
    let (first_type, fill) = (types.core_type_count_in_module(), types.function_count());
    let sets_pointer = Operator::GlobalSet {
        global_index: stack.pointer,
    };
    let mut editor = Editor::new(wasm)?;
    editor.instrument(|site| {
        if *site.operator == sets_pointer {
            site.before().call(fill);
        }
    })?;
    editor.add_type(&[ValType::I32], &[ValType::I32]);
    editor.add_function(first_type, &fill_frame(stack, filler));
    let own_start = editor.take_start();
    editor.add_type(&[], &[]);
    editor.add_function(first_type + 1, &lower_pointer(stack, shift, own_start));
    let function_index = fill + 1;
    editor.set(&StartSection { function_index });
    Ok(editor.finish())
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
