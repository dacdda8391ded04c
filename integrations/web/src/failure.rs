//! The errors of the settings and the core, in the shape of JavaScript's `OptimizeError`.

#[derive(Debug)]
pub struct Failure {
    /// One of `ErrorKind` in `package/error.ts`.
    pub kind: &'static str,
    pub message: String,
    pub line: Option<usize>,
}

impl Failure {
    pub(crate) fn settings(message: &str) -> Self {
        Self {
            kind: "settings",
            message: message.to_owned(),
            line: None,
        }
    }
}

impl From<inline_opt_config::Error> for Failure {
    fn from(error: inline_opt_config::Error) -> Self {
        Self {
            line: error.line,
            ..Self::settings(&error.to_string())
        }
    }
}

impl From<inline_opt_core::Error> for Failure {
    fn from(error: inline_opt_core::Error) -> Self {
        Self {
            kind: match error {
                inline_opt_core::Error::Settings(_) => "settings",
                inline_opt_core::Error::Profile { .. } => "profile",
                inline_opt_core::Error::Internal(_) => "internal",
                inline_opt_core::Error::Misfit(_) | inline_opt_core::Error::PanicsUnwind(_) => {
                    "refused"
                }
                _ => "module",
            },
            message: error.to_string(),
            line: None,
        }
    }
}
