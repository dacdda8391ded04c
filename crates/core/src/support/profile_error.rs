//! Why a profile can't be used, and the limits that those messages state.

/// The version of the format that is written. Earlier ones are read too.
pub const VERSION: u32 = 2;
pub const MAX_BYTES: usize = 256 << 20;
/// How many different instrumented modules one profile may have counts of.
pub const MAX_BUILDS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    #[error("it is empty")]
    Empty,
    #[error("it is not a profile of inline-opt; `inline-opt record` writes those")]
    NotAProfile,
    #[error(
        "it has format version {0}, and this inline-opt reads up to version {VERSION}: update inline-opt, or record it again"
    )]
    Version(u32),
    #[error("it is truncated: record it again")]
    Truncated,
    #[error("it is damaged: record it again")]
    Damaged,
    #[error("it is larger than {MAX_BYTES} bytes")]
    TooLarge,
    #[error("it has counts of more than {MAX_BUILDS} different builds: record a new one")]
    TooManyBuilds,
    #[error(
        "it is of another program, or of a build with other compiler settings: this module has only {found} of the {sought} functions that it counted. Train again, or record it again from this module"
    )]
    Foreign { found: usize, sought: usize },
}
