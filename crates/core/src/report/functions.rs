//! What became of one function.

/// A function of the input, or a new one that holds the code of several similar ones.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionSizes {
    /// As the decisions call it. A new function has the name of the first one that it serves.
    pub name: String,
    /// As in [`Decision::functions`](crate::Decision): the index in the input, or a higher one.
    pub id: u32,
    /// In a component, the number of its core module, within which `id` and the indices count.
    pub module: Option<u32>,
    /// The names under which the input exports it.
    pub exports: Vec<String>,
    /// Its name in the name section, with the hash that tells a generic function's instances apart.
    pub symbol: Option<String>,
    /// `None` for a new function.
    pub input_index: Option<u32>,
    /// `None` if it was inlined everywhere, merged with another, or unused.
    pub output_index: Option<u32>,
    /// Bytes of its body. An import has none.
    pub before: usize,
    pub after: usize,
    /// With a profile: the share of the run's time that it takes in the output, from 0 to 1.
    pub heat: Option<f64>,
}
