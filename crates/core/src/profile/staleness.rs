//! Tells the user which hot functions have changed since a profile was recorded.

/// Less than this share of the time is not worth a warning.
const NOTABLE: f64 = 0.02;
/// With less than this share of the counts left, the warning asks for a new profile.
const STALE_BELOW: f64 = 0.8;
const LISTED: usize = 3;

/// A function that ran, and has changed or is gone.
#[doc(hidden)]
pub struct Loss {
    pub name: String,
    /// Its share of the recorded time, from 0 to 1.
    pub share: f64,
    pub is_gone: bool,
}

/// `None` if little was lost. `kept` is the share of the counts that still apply.
#[doc(hidden)]
pub fn staleness(profile: &str, mut losses: Vec<Loss>, kept: f64) -> Option<String> {
    let lost: f64 = losses.iter().map(|it| it.share).sum();
    if lost < NOTABLE {
        return None;
    }
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let mut listed = Vec::new();
    while listed.len() < LISTED && !losses.is_empty() {
        let places = (0..losses.len()).rev();
        let largest = places.max_by(|&a, &b| losses[a].share.total_cmp(&losses[b].share))?;
        let loss = losses.remove(largest);
        let gone = if loss.is_gone { ", gone" } else { "" };
        listed.push(format!("`{}` ({}{gone})", loss.name, percent(loss.share)));
    }
    if !losses.is_empty() {
        listed.push(format!("and {} more", losses.len()));
    }
    let advice = match kept < STALE_BELOW {
        true => ": train again, or record it again",
        false => "",
    };
    Some(format!(
        "{} of the time in {profile} is of code that has changed since: {}. {} of the counts still apply{advice}",
        percent(lost),
        listed.join(", "),
        percent(kept),
    ))
}
