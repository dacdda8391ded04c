use crate::ir::{Body, Env};
pub fn merge(_env: &Env, _body: &mut Body) -> bool {
    false
}
