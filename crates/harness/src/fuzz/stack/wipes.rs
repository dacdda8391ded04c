//! Programs that put a secret in a frame, use it, and overwrite it before the frame ends.
//!
//! A secret is one byte, repeated. It is odd and above 127, and nothing else in the stack is, so
//! the oracle can tell if a single copy is left.

use fastrand::Rng;

use super::module::{FP, H, HEAP, Module, NULL, P, X, gather, int, plus, repeat};
use crate::fuzz::frames::optional;
use crate::oracle::Call;

const STORES: [(u32, &str); 4] = [
    (1, "i64.store8"),
    (2, "i64.store16"),
    (4, "i64.store32"),
    (8, "i64.store"),
];

pub(in crate::fuzz) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    let mut holders: Vec<String> = Vec::new();
    for index in 0..module.rng.u8(1..=3) {
        let callee = module.rng.choice(&holders).cloned();
        let callee = callee.filter(|_| module.rng.bool());
        let holder = holder(&mut module, 0x81 + 2 * index, callee);
        let entry = module.wrap(&holder, 2);
        module.enter(&entry);
        holders.push(holder);
    }
    module.finish("Secrets are wiped before their frames end.")
}

/// A function with a secret in its frame. It calls `callee` meanwhile.
fn holder(module: &mut Module<'_>, secret: u8, callee: Option<String>) -> String {
    let size = module.pick(&[1, 3, 4, 8, 12, 16, 32, 40]);
    let offset = module.pick(&[0, 4, 8, 13]);
    let key = plus(FP, offset);
    let frame = (offset + 2 * size).next_multiple_of(16);

    let mut code = format!("(call $secret {})\n", int(secret.into()));
    // With the import out of the way, it may be a leaf.
    let declares_outside = module.chance(40);
    let declaration = if declares_outside {
        std::mem::take(&mut code)
    } else {
        String::new()
    };
    code += &set_bytes(module, &key, size, secret);
    code += &read_key(module, &key, size);
    if let Some(callee) = callee {
        code += &optional(&module.call(&callee, X, NULL));
    }
    let mut wiped = size;
    if module.chance(20) {
        let copy = plus(&key, size);
        code += &format!("(memory.copy {copy} {key} {})\n", int(size));
        code += &read_key(module, &copy, size);
        wiped += size;
    }
    let filler = module.pick(&[0, 0, 0, 0x55]);
    let wipe = |module: &mut Module<'_>| match module.chance(15) {
        true => set_bytes(module, FP, frame, filler),
        false => set_bytes(module, &key, wiped, filler),
    };
    code += &match module.rng.u8(..6) {
        0 => format!(
            "(if {} (then (call $log {H}) {}) (else {}))",
            module.condition(),
            wipe(module),
            wipe(module)
        ),
        1 => wipe(module) + &wipe(module),
        2 => wipe(module) + &format!("(call $log {H})"),
        _ => wipe(module),
    };
    let holder = module.function(frame, &code);
    match declares_outside {
        true => {
            let call = module.call(&holder, X, NULL);
            module.function(0, &(declaration + &call))
        }
        false => holder,
    }
}

/// Sets `size` bytes to `byte`: by itself, through a callee or through the host.
fn set_bytes(module: &mut Module<'_>, address: &str, size: u32, byte: u8) -> String {
    let (value, length) = (int(byte.into()), int(size));
    match module.rng.u8(..11) {
        0 => format!("(call $fill {address} {value} {length})\n"),
        1..4 => {
            let code = set_bytes(module, P, size, byte);
            let helper = module.function(0, &code);
            module.call(&helper, X, address)
        }
        4 => format!("(memory.fill {address} {value} {length})\n"),
        5 => {
            let store = format!("(i32.store8 (i32.add {address} (local.get $i)) {value})");
            repeat(size, 1, &store)
        }
        6 => {
            let source = int(HEAP);
            format!(
                "(memory.fill {source} {value} {length}) (memory.copy {address} {source} {length})\n"
            )
        }
        _ => stores(module, address, size, byte),
    }
}

/// Of mixed widths, in any order.
fn stores(module: &mut Module<'_>, address: &str, size: u32, byte: u8) -> String {
    let value = i64::from_le_bytes([byte; 8]);
    let widest = module.pick(&[1, 2, 4, 4, 8, 8]);
    let (mut stores, mut offset) = (Vec::new(), 0);
    while offset < size {
        let fitting = STORES.partition_point(|it| it.0 <= widest.min(size - offset));
        let (width, store) = match module.chance(80) {
            true => STORES[fitting - 1],
            false => module.pick(&STORES[..fitting]),
        };
        stores.push(format!(
            "({store} offset={offset} {address} (i64.const {value}))\n"
        ));
        offset += width;
    }
    if module.chance(30) {
        module.rng.shuffle(&mut stores);
    }
    stores.concat()
}

fn read_key(module: &mut Module<'_>, key: &str, size: u32) -> String {
    let byte_at = |index: &str| gather(&format!("(i32.load8_u (i32.add {key} {index}))"));
    match module.rng.u8(..6) {
        0 | 1 => format!("(call $read {key} {})\n", int(size)),
        2 => {
            let code = read_key(module, P, size);
            let helper = module.function(0, &code);
            module.call(&helper, X, key)
        }
        3 => repeat(size, 1, &byte_at("(local.get $i)")),
        4 => byte_at(&format!("(i32.rem_u {X} {})", int(size))),
        _ => byte_at(&int(size / 2)),
    }
}
