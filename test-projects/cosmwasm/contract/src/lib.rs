//! A token that burns a fee on each transfer.

use cosmwasm_std::{
    Binary, Decimal, Deps, DepsMut, Env, MessageInfo, Order, Response, StdResult, Storage, Uint128,
    entry_point, from_json, to_json_binary, to_json_vec,
};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Instantiate {
    supply: Uint128,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Execute {
    Transfer {
        to: String,
        amount: Uint128,
        fee: Decimal,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    Balances {},
}

#[entry_point]
pub fn instantiate(
    deps: DepsMut,
    _: Env,
    info: MessageInfo,
    message: Instantiate,
) -> StdResult<Response> {
    update(deps.storage, info.sender.as_str(), |_| Ok(message.supply))?;
    Ok(Response::new())
}

#[entry_point]
pub fn execute(deps: DepsMut, _: Env, info: MessageInfo, message: Execute) -> StdResult<Response> {
    let Execute::Transfer { to, amount, fee } = message;
    let burnt = amount.mul_ceil(fee);
    update(deps.storage, info.sender.as_str(), |balance| {
        Ok(balance.checked_sub(amount)?)
    })?;
    update(deps.storage, &to, |balance| Ok(balance + amount - burnt))?;
    Ok(Response::new().add_attribute("burnt", burnt))
}

#[entry_point]
pub fn query(deps: Deps, _: Env, _: Query) -> StdResult<Binary> {
    let mut balances: Vec<(String, Uint128)> = Vec::new();
    for (owner, balance) in deps.storage.range(None, None, Order::Ascending) {
        balances.push((String::from_utf8(owner)?, from_json(balance)?));
    }
    balances.sort_by_key(|&(_, balance)| balance);
    to_json_binary(&balances)
}

fn update(
    storage: &mut dyn Storage,
    owner: &str,
    change: impl FnOnce(Uint128) -> StdResult<Uint128>,
) -> StdResult<()> {
    let old = storage.get(owner.as_bytes()).map(from_json).transpose()?;
    let new = change(old.unwrap_or_default())?;
    storage.set(owner.as_bytes(), &to_json_vec(&new)?);
    Ok(())
}
