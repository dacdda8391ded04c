//! Why a module could not be optimized.

/// Each message names the cause and, where there is one, the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the input is empty")]
    Empty,
    #[error("the input is not a WebAssembly module: it does not start with `\\0asm`")]
    NotWasm,
    #[error("the module is truncated: it ends after {length} bytes, in the middle of a section")]
    Truncated { length: usize },
    #[error("the module is invalid: {message} (at byte {offset:#x})")]
    Invalid { message: String, offset: usize },
    #[error("the module is past a limit: {0}")]
    Limit(String),
    /// Each entry is a sentence about one feature or limit.
    #[error("the output would be refused: {}", .0.join(". Also, "))]
    Misfit(Vec<String>),
    #[error("the input is a component, and this needs a core module")]
    Component,
    #[error(
        "the input is an object file (it has a `{section}` section): link it first, then optimize the linked module"
    )]
    ObjectFile { section: String },
    #[error(
        "wasm-bindgen has not processed this module yet, and optimizing first would break it: run wasm-bindgen, then optimize the `*_bg.wasm` that it writes"
    )]
    NeedsWasmBindgen,
    #[error(
        "`panics = \"trap\"` is refused: panics unwind in this module (through `{0}`), so something may catch them; build with `panic = \"abort\"`, or set `panics = \"keep\"`"
    )]
    PanicsUnwind(String),
    #[error("the module is instrumented already: start from the original")]
    Instrumented,
    #[error("cannot use {name}: {error}")]
    Profile {
        /// What the message calls it.
        name: String,
        error: super::ProfileError,
    },
    /// The caller's mistake rather than the module's.
    #[error("wrong settings: {0}")]
    Settings(String),
    /// Only the tuner cancels runs, and it does not pass this error on.
    #[error("the run was cancelled")]
    Cancelled,
    #[error("could not start the worker threads: {0}")]
    Threads(String),
    #[error(
        "internal error: {0}. This is a bug in inline-opt {version}: please report it on the project's issue tracker, with this message, the input and the settings",
        version = env!("CARGO_PKG_VERSION")
    )]
    Internal(String),
}

impl Error {
    pub(crate) fn invalid_glob(glob: &str, error: &inline_opt_config::InvalidGlob) -> Self {
        Self::Settings(format!("invalid glob {glob:?}: {error}"))
    }
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Invalid {
            message: error.message().to_owned(),
            offset: error.offset(),
        }
    }
}

impl From<inline_opt_edit::Error> for Error {
    fn from(error: inline_opt_edit::Error) -> Self {
        use inline_opt_edit::Error::*;
        match error {
            NotWasm => Self::NotWasm,
            Truncated { length, .. } => Self::Truncated { length },
            Malformed(error) => error.into(),
            TooDeep => Self::Limit(error.to_string()),
        }
    }
}
