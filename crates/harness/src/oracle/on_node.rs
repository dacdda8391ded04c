//! Records a trace on Node, for the legacy exceptions that Wasmtime can't run.

use anyhow::{Context, Result, anyhow, ensure};
use inline_opt_verify::interface::{Entry, Interface};
use serde::Deserialize;
use serde_json::{Value, json};
use wasmparser::ValType;
use wasmparser::types::EntityType;

use super::{Budget, Call, Step, Trace};
use crate::counts::from_words;
use crate::node::Node;

#[derive(Deserialize)]
struct Reply {
    steps: Vec<Step>,
    profile: Option<Vec<String>>,
}

pub(super) fn trace(node: &mut Node, wasm: &[u8], calls: &[Call], budget: Budget) -> Result<Trace> {
    let interface = Interface::read(wasm)?;
    let imports = (interface.imports.iter()).map(|import| describe_import(&interface, import));
    let calls = calls.iter().map(|call| describe_call(&interface, call));
    let reply: Result<Reply, String> = node.ask(&json!({
        "wasm": wasm,
        "imports": imports.collect::<Vec<_>>(),
        "calls": calls.collect::<Result<Vec<_>>>()?,
        "milliseconds": budget.milliseconds(),
    }))?;
    let Reply { steps, profile } =
        reply.map_err(|error| anyhow!("Node can't run the module: {error}"))?;
    let profile = profile.as_deref().map(from_words).transpose()?;
    Ok(Trace { steps, profile })
}

/// JavaScript can't ask a module for its types, so they are sent along.
fn describe_import(interface: &Interface, import: &Entry) -> Value {
    let mut description = match import.ty {
        EntityType::Func(id) | EntityType::FuncExact(id) => {
            json!({ "kind": "func", "results": names(interface.signature(id).results()) })
        }
        EntityType::Tag(id) => {
            json!({ "kind": "tag", "params": names(interface.signature(id).params()) })
        }
        EntityType::Global(ty) => {
            json!({ "kind": "global", "type": ty.content_type.to_string(), "mutable": ty.mutable })
        }
        EntityType::Memory(ty) => json!({
            "kind": "memory", "initial": ty.initial, "maximum": ty.maximum, "shared": ty.shared,
        }),
        EntityType::Table(ty) => json!({
            "kind": "table", "type": ty.element_type.to_string(),
            "initial": ty.initial, "maximum": ty.maximum,
        }),
    };
    description["module"] = import.module.as_str().into();
    description["name"] = import.name.as_str().into();
    description
}

fn describe_call(interface: &Interface, call: &Call) -> Result<Value> {
    let params = (interface.exports.iter())
        .find_map(|export| match export.ty {
            EntityType::Func(id) if export.name == call.export => Some(interface.signature(id)),
            _ => None,
        })
        .with_context(|| format!("no function is exported as `{}`", call.export))?
        .params();
    ensure!(
        params.len() == call.args.len(),
        "`{call}` needs {} arguments",
        params.len()
    );
    let args: Vec<_> = names(params).into_iter().zip(&call.args).collect();
    Ok(json!({ "label": call.to_string(), "export": call.export, "args": args }))
}

fn names(types: &[ValType]) -> Vec<String> {
    types.iter().map(ValType::to_string).collect()
}
