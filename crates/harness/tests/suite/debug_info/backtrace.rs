//! The backtrace that Wasmtime gives for a trap.

use wasmtime::{Config, Engine, Linker, Module, Store, Val, WasmBacktrace, WasmBacktraceDetails};

use super::code_range;

pub struct Trap {
    /// Function, and `FILE:LINE`, from the innermost. Inlined calls count.
    pub frames: Vec<(String, String)>,
    /// The address of each frame that the engine has.
    pub addresses: Vec<usize>,
}

pub fn trap(wasm: &[u8], export: &str, argument: i32) -> Trap {
    let mut config = Config::new();
    config.wasm_backtrace_details(WasmBacktraceDetails::Enable);
    config.cranelift_opt_level(wasmtime::OptLevel::None);
    let engine = Engine::new(&config).unwrap();
    let module = Module::new(&engine, wasm).unwrap();
    let (mut store, mut linker) = (Store::new(&engine, ()), Linker::new(&engine));
    linker.func_wrap("host", "log", |_: u32| ()).unwrap();
    let instance = linker.instantiate(&mut store, &module).unwrap();
    let func = instance.get_func(&mut store, export).unwrap();
    let mut results = vec![Val::I32(0); func.ty(&store).results().len()];
    let error = func
        .call(&mut store, &[argument.into()], &mut results)
        .unwrap_err();
    let frames = error.downcast_ref::<WasmBacktrace>().unwrap().frames();
    let symbols = frames.iter().flat_map(|frame| frame.symbols());
    let describe = |it: &wasmtime::FrameSymbol| {
        let position = format!("{}:{}", it.file().unwrap_or("?"), it.line().unwrap_or(0));
        (it.name().unwrap_or("?").to_owned(), position)
    };
    let start = code_range(wasm).start;
    Trap {
        frames: symbols.map(describe).collect(),
        addresses: (frames.iter().map(|it| it.module_offset().unwrap() - start)).collect(),
    }
}
