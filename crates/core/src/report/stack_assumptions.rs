//! Whether a run used the assumptions about the stack in linear memory, and why.

use std::fmt;

/// `docs/assumptions.md` lists the assumptions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackAssumptions {
    /// Used: `shadow-stack = "assume"`.
    Vouched,
    /// Used: `producers` names rustc, and no other compiler or language.
    Rustc,
    /// Used: the caller built the module, from Rust alone.
    OwnBuild,
    /// `shadow-stack = "off"`.
    Off,
    SizePreset,
    NoEvidence,
    /// `producers` has this name, which is or may be another compiler or language.
    OtherProducer(String),
    /// No global is certain to be a stack pointer.
    #[default]
    NoStack,
    /// This function looks at other functions' frames, or leaves the stack pointer moved.
    Scanner(String),
    /// The module has this, and the assumptions can't hold with it.
    Unsupported(&'static str),
}

impl StackAssumptions {
    /// If not, memory and globals match the input's byte for byte.
    pub fn is_assumed(&self) -> bool {
        matches!(self, Self::Vouched | Self::Rustc | Self::OwnBuild)
    }

    /// The `reason` in a JSON report.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Vouched => "vouched",
            Self::Rustc => "rustc",
            Self::OwnBuild => "own-build",
            Self::Off => "off",
            Self::SizePreset => "size-preset",
            Self::NoEvidence => "no-evidence",
            Self::OtherProducer(_) => "other-producer",
            Self::NoStack => "no-stack",
            Self::Scanner(_) => "scanner",
            Self::Unsupported(_) => "unsupported",
        }
    }
}

impl fmt::Display for StackAssumptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.is_assumed() {
            true => "assumptions used, ",
            false => "no assumptions, ",
        })?;
        match self {
            Self::Vouched => write!(f, "as `shadow-stack = \"assume\"` asks"),
            Self::Rustc => write!(f, "since `producers` names rustc and no other compiler"),
            Self::OwnBuild => write!(f, "since the module was just built from Rust alone"),
            Self::Off => write!(f, "as `shadow-stack = \"off\"` asks"),
            Self::SizePreset => write!(f, "since they gain little under the `size` preset"),
            Self::NoEvidence => write!(
                f,
                "for lack of evidence: no `producers` section names rustc"
            ),
            Self::OtherProducer(name) => {
                write!(f, "for lack of evidence: `producers` names `{name}`")
            }
            Self::NoStack => write!(f, "since no frames on a stack pointer were found"),
            Self::Scanner(name) => write!(f, "since `{name}` may scan or switch the stack"),
            Self::Unsupported(what) => write!(f, "since the module has {what}"),
        }
    }
}
