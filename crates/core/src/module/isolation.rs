//! Keeps walrus from merging types that differ.

use wasm_encoder::Encode;
use wasmparser::{BinaryReaderError, TypeSectionReader};

const REC_OF_ONE: [u8; 2] = [0x4e, 1];

/// walrus merges a plain type with a recursive one that looks the same, but never merges `rec`
/// groups. Returns the type section with every plain type wrapped in a `rec` group, or `None` if it
/// has only simple function types.
pub fn isolate_types(
    wasm: &[u8],
    section: &TypeSectionReader<'_>,
) -> Result<Option<Vec<u8>>, BinaryReaderError> {
    let mut groups = Vec::new();
    let mut names_types = false;
    for group in section.clone().into_iter_with_offsets() {
        let (offset, group) = group?;
        let is_plain_func = |ty: &wasmparser::SubType| match &ty.composite_type.inner {
            wasmparser::CompositeInnerType::Func(func) => {
                (func.params().iter().chain(func.results())).all(|ty| {
                    !ty.as_reference_type()
                        .is_some_and(|it| it.is_concrete_type_ref())
                })
            }
            _ => false,
        };
        names_types |= group.is_explicit_rec_group() || !group.types().all(is_plain_func);
        groups.push((offset, group.is_explicit_rec_group()));
    }
    if !names_types {
        return Ok(None);
    }
    let mut data = Vec::new();
    section.count().encode(&mut data);
    let ends = groups
        .iter()
        .skip(1)
        .map(|&(offset, _)| offset)
        .chain([section.range().end]);
    for (&(start, is_explicit), end) in groups.iter().zip(ends) {
        if !is_explicit {
            data.extend(REC_OF_ONE);
        }
        data.extend(&wasm[start..end]);
    }
    Ok(Some(data))
}

/// Undoes the wrapping: returns the section's groups, with each group of one as a plain type.
pub fn unwrapped_groups<'a>(
    wasm: &'a [u8],
    section: &TypeSectionReader<'_>,
) -> Result<Vec<&'a [u8]>, BinaryReaderError> {
    let mut starts = Vec::new();
    for group in section.clone().into_iter_with_offsets() {
        starts.push(group?.0);
    }
    starts.push(section.range().end);
    let groups = starts.windows(2).map(|ends| &wasm[ends[0]..ends[1]]);
    Ok(groups
        .map(|group| group.strip_prefix(&REC_OF_ONE).unwrap_or(group))
        .collect())
}
