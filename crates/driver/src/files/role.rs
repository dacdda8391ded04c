//! The role that a file has in a command.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    InputMap,
    InputProfile,
    /// A module that cargo built.
    Built,
    Settings,
    /// A file that the user's command names.
    Argument,

    Output,
    OutputMap,
    DebugFile,
    OutputProfile,
    Instrumented,
    Glue,
    InstrumentedGlue,
    Report,
    Tuned,
}

impl Role {
    pub(super) fn is_output(self) -> bool {
        use Role::*;
        !matches!(
            self,
            Input | InputMap | InputProfile | Built | Settings | Argument
        )
    }

    /// Whether one file may be this output and `other` too.
    pub(super) fn may_replace(self, other: Self) -> bool {
        use Role::*;
        matches!(
            (self, other),
            (Output | Instrumented, Input)
                | (OutputProfile, InputProfile)
                // The training command may name the module that we write for it.
                | (Output | Instrumented | InstrumentedGlue, Argument)
                // A search may go on from its last result. `TunedFile` protects other settings.
                | (Tuned, Settings)
                // Modules with a common dependency share its JavaScript snippets.
                | (Glue, Glue)
        )
    }

    pub(super) fn remedy(self, other: Self) -> &'static str {
        match (self, other) {
            (Self::Output, Self::Built) => "choose another `--out-dir`",
            (Self::OutputMap, _) => "choose another output, or `--set debug=strip`",
            _ => "give each a file of its own",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Input => "the input module",
            Self::InputMap => "the input's source map",
            Self::InputProfile => "the input profile",
            Self::Built => "cargo's own file",
            Self::Settings => "the settings file",
            Self::Argument => "the command's file",
            Self::Output => "the output module",
            Self::OutputMap => "the new source map",
            Self::DebugFile => "the debug file",
            Self::OutputProfile => "the new profile",
            Self::Instrumented => "the instrumented module",
            Self::Glue => "wasm-bindgen's glue",
            Self::InstrumentedGlue => "the instrumented module's glue",
            Self::Report => "the report",
            Self::Tuned => "the tuned settings",
        })
    }
}
