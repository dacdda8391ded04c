//! Uploads a contract as a chain would, and prints its answer to each call.

use std::error::Error;
use std::{env, fs};

use cosmwasm_vm::testing::{mock_backend, mock_env};
use cosmwasm_vm::{
    Cache, CacheOptions, InstanceOptions, Size, call_execute_raw, call_instantiate_raw,
    call_query_raw, capabilities_from_csv, to_vec,
};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, contract, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: chain CONTRACT.wasm CACHE_FOLDER".into());
    };
    let capabilities = capabilities_from_csv("iterator");
    let options = CacheOptions::new(folder, capabilities, Size::mebi(100), Size::mebi(32));
    // SAFETY: the folder holds only what this program has compiled.
    let cache = unsafe { Cache::new(options)? };
    // This applies the VM's limits, and compiles through its filter of instructions.
    let checksum = cache.store_code(&fs::read(contract)?, true, true)?;
    let gas_limit = 1 << 40;
    let backend = mock_backend(&[]);
    let instance = &mut cache.get_instance(&checksum, backend, InstanceOptions { gas_limit })?;

    let block = to_vec(&mock_env())?;
    let sender = to_vec(&json!({ "sender": "mint", "funds": [] }))?;
    let show = |answer: Vec<u8>| println!("{}", String::from_utf8_lossy(&answer));
    let message = to_vec(&json!({ "supply": "1000000" }))?;
    show(call_instantiate_raw(instance, &block, &sender, &message)?);
    for (to, amount) in [("b", "2500"), ("a", "999"), ("a", "9999999"), ("a", "many")] {
        let transfer = json!({ "transfer": { "to": to, "amount": amount, "fee": "0.015" } });
        let message = to_vec(&transfer)?;
        show(call_execute_raw(instance, &block, &sender, &message)?);
    }
    show(call_query_raw(instance, &block, br#"{"balances":{}}"#)?);
    Ok(())
}
