use crate::program::Program;
pub fn merge_similar(_: &mut Program) -> bool {
    false
}
