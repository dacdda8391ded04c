//! What a check reports when it does not pass.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

/// Shrinking keeps the kind, so that it does not wander to another bug.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Panic {
        location: String,
    },
    InternalError,
    /// The optimizer returned an error that blames its input.
    Refused,
    InvalidOutput,
    /// Imports or exports changed.
    Interface,
    AddedFeature,
    Behaviour,
    /// The output takes more of the shadow stack than it may.
    StackUse,
    /// The output leaves a secret that the input wipes.
    LostWipe,
    Nondeterminism,
    /// A branch went against its hint.
    FalseHint,
    /// A fixture's expectation is not met.
    Expectation,
    /// The test itself could not be carried out.
    Harness,
}

impl FailureKind {
    pub(crate) fn because(self, message: impl fmt::Display) -> Failure {
        Failure {
            kind: self,
            message: format!("{message:#}"),
        }
    }
}

impl Failure {
    pub(crate) fn context(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        FailureKind::Harness.because(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            FailureKind::Panic { location } => write!(f, "panic at {location}: {}", self.message),
            kind => write!(f, "{kind:?}: {}", self.message),
        }
    }
}
