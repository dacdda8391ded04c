//! A module's size, raw and compressed.

/// Bytes of a whole module, custom sections included.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Sizes {
    pub size: usize,
    pub gzip: usize,
    pub brotli: usize,
}

impl Sizes {
    pub fn new(size: usize, gzip: usize, brotli: usize) -> Self {
        Self { size, gzip, brotli }
    }
}
