//! Why two modules cannot be compared, and the wording of a difference.

use std::fmt::Display;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the module is invalid: {0}")]
    InvalidBefore(String),
    #[error("the module is invalid: {0}")]
    InvalidAfter(String),
}

pub fn differs(what: &str, before: impl Display, after: impl Display) -> String {
    format!("{what} differs\n  before: {before}\n  after:  {after}")
}
