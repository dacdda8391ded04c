//! The remedy for a word that is not known.

/// Below this Jaro-Winkler similarity, the nearest word is only a guess.
const LIKELY_TYPO: f64 = 0.8;

/// The known word most like `word`, and whether `word` looks like a typo for it.
fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<(&'a str, bool)> {
    let word = word.to_lowercase();
    known
        .iter()
        .map(|&candidate| (candidate, strsim::jaro_winkler(&word, candidate)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(candidate, similarity)| (candidate, similarity >= LIKELY_TYPO))
}

/// The edit distance, counting a swap as one edit, and ignoring case and `_` versus `-`.
pub(crate) fn slips(word: &str, known: &str) -> usize {
    strsim::osa_distance(&word.to_lowercase().replace('_', "-"), known)
}

/// For a long list: names only the nearest.
pub(crate) fn nearest_key(word: &str, known: &[&str]) -> String {
    match nearest(word, known) {
        Some((key, true)) => format!("did you mean `{key}`?"),
        Some((key, false)) => format!("the nearest known key is `{key}`"),
        None => "remove it".to_owned(),
    }
}

/// For a short list: names them all, and the nearest if it is near.
pub(crate) fn one_of(word: &str, known: &[&str]) -> String {
    let all = known.join("`, `");
    match nearest(word, known) {
        Some((near, true)) => format!("did you mean `{near}`? The choices are `{all}`"),
        _ => format!("the choices are `{all}`"),
    }
}
