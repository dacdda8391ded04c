//! Compares one value from the optimized module's run with the same value in each run of the
//! original.

#[derive(PartialEq)]
pub enum Value {
    Same,
    Varies,
    Different,
}

/// Each reference comes with how far its frames were moved. A value that moves by just that much is
/// a stack address, which may differ by a multiple of the frame alignment, up to `stack_bytes`.
pub fn judge<'a>(
    mut references: impl Iterator<Item = (&'a [u8], u32)> + Clone,
    found: &[u8],
    stack_bytes: u32,
) -> Value {
    let (first, _) = references.clone().next().expect("there are references");
    let same_if = |is_same| {
        if is_same {
            Value::Same
        } else {
            Value::Different
        }
    };
    if references.clone().all(|(value, _)| value == first) {
        return same_if(found == first);
    }
    let unmoved = |(value, shift): (&[u8], u32)| address(value)?.checked_add(shift);
    match address(first) {
        Some(slot) if references.all(|it| unmoved(it) == Some(slot)) => {
            let distance = address(found).map(|it| it.abs_diff(slot));
            same_if(distance.is_some_and(|it| it % 16 == 0 && it <= stack_bytes))
        }
        _ => Value::Varies,
    }
}

/// Parses a non-null address.
fn address(text: &[u8]) -> Option<u32> {
    let text = str::from_utf8(text).ok()?;
    let number = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.ok().filter(|it| *it != 0)
}
