//! What a run did.

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub calls_inlined: usize,
    /// Bytes of the input's code section.
    pub code_before: usize,
    /// Bytes of the output's code section.
    pub code_after: usize,
    /// Bytes of the output's name section; 0 when it has none.
    pub name_bytes: usize,
    pub warnings: Vec<String>,
}
