//! Modules of extreme shapes. Each imports `host.see(i32)` and exports its memory, and each of its
//! functions takes and returns an `i32`.

use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, InstructionSink, MemArg,
    MemorySection, MemoryType, Module, TypeSection, ValType,
};

const SEE: u32 = 0;
const ARGUMENT: u32 = 0;
const SUM: u32 = 1;
const FRAME: u32 = 1;
const STACK_POINTER: u32 = 0;

pub fn nested_ifs(depth: u32) -> Vec<u8> {
    let nest = function(1, |code| {
        for level in 0..depth {
            code.local_get(ARGUMENT).i32_load8_u(at(level));
            code.if_(BlockType::Empty);
            code.local_get(SUM).i32_const(3).i32_mul();
            code.i32_const(level as i32).i32_add().local_set(SUM);
        }
        for _ in 0..depth {
            code.local_get(SUM).call(SEE).end();
        }
        code.local_get(SUM);
    });
    module(vec![nest], 1)
}

pub fn doubling_chain(length: u32) -> Vec<u8> {
    let first = function(0, |code| {
        code.local_get(ARGUMENT).call(SEE);
        code.local_get(ARGUMENT).i32_const(1).i32_add();
    });
    let rest = (1..length).map(|previous| {
        function(0, |code| {
            _ = code.local_get(ARGUMENT).call(previous).call(previous)
        })
    });
    module([first].into_iter().chain(rest).collect(), 1)
}

pub fn wide_table(targets: u32) -> Vec<u8> {
    let switch = function(1, |code| {
        (0..targets).for_each(|_| _ = code.block(BlockType::Empty));
        code.local_get(ARGUMENT).br_table(0..targets, 0);
        for target in 0..targets {
            code.end().local_get(SUM).i32_const(target as i32);
            code.i32_add().local_tee(SUM).call(SEE);
        }
        code.local_get(SUM);
    });
    module(vec![switch], 1)
}

pub fn deep_chain(length: u32) -> Vec<u8> {
    let link = |previous: u32| {
        function(0, |code| {
            code.local_get(ARGUMENT);
            if previous != SEE {
                code.call(previous);
            }
            code.i32_load8_u(at(previous));
        })
    };
    module((0..length).map(link).collect(), 1)
}

pub fn framed_callees(count: u32) -> Vec<u8> {
    let callee = |index: u32| {
        function(1, |code| {
            code.global_get(STACK_POINTER).i32_const(16).i32_sub();
            code.local_tee(FRAME).global_set(STACK_POINTER);
            code.local_get(FRAME).local_get(ARGUMENT).i32_store8(at(0));
            code.local_get(FRAME)
                .local_get(ARGUMENT)
                .i32_const(0)
                .i32_ne();
            code.i32_add().i32_const(index as i32).i32_store8(at(0));
            code.local_get(ARGUMENT).call(SEE);
            code.local_get(FRAME).i32_load8_u(at(0));
            code.local_get(FRAME).i32_const(16).i32_add();
            code.global_set(STACK_POINTER);
        })
    };
    let caller = function(0, |code| {
        code.local_get(ARGUMENT);
        (1..=count).for_each(|callee| _ = code.call(callee));
    });
    module((0..count).map(callee).chain([caller]).collect(), 1)
}

/// `locals` counts the parameter.
pub fn many_locals(functions: u32, locals: u32) -> Vec<u8> {
    let crowded = |index: u32| {
        function(locals - 1, |code| {
            code.local_get(ARGUMENT).local_tee(locals - 1);
            code.local_get(locals - 1).i32_mul();
            code.i32_const(index as i32).i32_add();
        })
    };
    module((0..functions).map(crowded).collect(), functions)
}

fn at(offset: u32) -> MemArg {
    MemArg {
        offset: offset.into(),
        align: 0,
        memory_index: 0,
    }
}

/// Ends with `drop(0)`, which is gone if the function has been optimized.
fn function(locals: u32, body: impl FnOnce(&mut InstructionSink<'_>)) -> Function {
    let mut function = Function::new((locals > 0).then_some((locals, ValType::I32)));
    body(&mut function.instructions());
    function.instructions().i32_const(0).drop().end();
    function
}

/// The last `exported` functions are.
fn module(functions: Vec<Function>, exported: u32) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32], []);
    types.ty().function([ValType::I32], [ValType::I32]);
    let mut imports = ImportSection::new();
    imports.import("host", "see", EntityType::Function(0));
    let (mut declarations, mut code) = (FunctionSection::new(), CodeSection::new());
    for function in &functions {
        declarations.function(1);
        code.function(function);
    }
    let mut memories = MemorySection::new();
    memories.memory(MemoryType {
        minimum: 2,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    let mut globals = GlobalSection::new();
    let pointer = GlobalType {
        val_type: ValType::I32,
        mutable: true,
        shared: false,
    };
    globals.global(pointer, &ConstExpr::i32_const(1 << 17));
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0);
    for index in (1..=code.len()).rev().take(exported as usize) {
        exports.export(&format!("f{index}"), ExportKind::Func, index);
    }
    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&declarations);
    module.section(&memories).section(&globals);
    module.section(&exports).section(&code);
    module.finish()
}
