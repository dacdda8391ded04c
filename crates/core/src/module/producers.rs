//! The `producers` section: the languages and tools that made a module.

use wasmparser::{BinaryReader, BinaryReaderError, ProducersSectionReader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Producer<'a> {
    /// `language`, `processed-by` or `sdk`.
    pub field: &'a str,
    pub name: &'a str,
}

pub fn read(data: &[u8]) -> Result<Vec<Producer<'_>>, BinaryReaderError> {
    let mut producers = Vec::new();
    for field in ProducersSectionReader::new(BinaryReader::new(data, 0))? {
        let field = field?;
        for value in field.values {
            producers.push(Producer {
                field: field.name,
                name: value?.name,
            });
        }
    }
    Ok(producers)
}
