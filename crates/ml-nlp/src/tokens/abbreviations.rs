//! Full stops that belong to a word.

use super::is_among;

/// These come before a name or an example, so no sentence ends with them.
const LEADING: &str = "mr mrs ms mx dr prof messrs mme mlle lt sgt capt cpl cmdr adm gov pres supt \
    mt vs cf viz e.g i.e";
const OTHERS: &str = "etc inc ltd corp co bros jr sr esq st ave blvd rd dept univ assn govt approx \
    misc incl ft lb lbs oz sq tsp tbsp hr hrs yr yrs feb apr aug sept oct nov dec tues thurs fri \
    calif fla";
/// Ordinary words when they have no capital.
const TITLES: &str = "gen col maj sen rep rev hon fr";
/// Ordinary words or names unless a number follows.
const BEFORE_NUMBERS: &str =
    "no nos fig figs eq vol ch sec art p pp ext tel est ca jan mar jun jul sep";
const WEEKDAYS: &str = "mon tue wed thu sat sun";

/// Whether `after` starts with a full stop that is a part of `word`.
pub(super) fn takes_full_stop(word: &str, after: &str) -> bool {
    let Some(after) = after.strip_prefix('.').filter(|after| !after.starts_with('.')) else {
        return false;
    };
    let next = after.strip_prefix(' ').unwrap_or(after);
    let has_capital = word.starts_with(char::is_uppercase);
    if let Some((_, last)) = word.rsplit_once('.') {
        return last.len() <= 2 && last.chars().all(char::is_alphabetic);
    }
    if has_capital && word.chars().count() == 1 {
        return word != "I" && !next.is_empty();
    }
    word.len() <= 6
        && (is_among(word, LEADING)
            || is_among(word, OTHERS)
            || has_capital && is_among(word, TITLES)
            || has_capital
                && !next.is_empty()
                && is_among(word, WEEKDAYS)
                && !starts_sentence(next)
            || next.starts_with(|c: char| c.is_ascii_digit()) && is_among(word, BEFORE_NUMBERS)
            || word == "al")
}

/// Whether a full stop between two runs of letters lies inside `U.S.`, `Ph.D.` or `5p.m.`.
pub(super) fn are_initials(left: &str, right: &str, beyond: &str) -> bool {
    let is_short = |piece: &str, most| piece.chars().take(3).count() <= most;
    let left = left.trim_start_matches(|c: char| c.is_ascii_digit());
    let are_letters =
        !left.is_empty() && is_short(left, 2) && right.starts_with(char::is_alphabetic);
    are_letters
        && match beyond.starts_with('.') {
            true => is_short(right, 2),
            false => is_short(right, 1) && (is_short(left, 1) || left == "Ph"),
        }
}

/// Whether a sentence ends with this abbreviation, given the text that follows.
pub(super) fn ends_sentence(abbreviation: &str, next: &str) -> bool {
    !is_among(abbreviation, LEADING) && starts_sentence(next)
}

/// Whether `text` starts with a grammar word that has a capital, and so is no name or initial.
fn starts_sentence(text: &str) -> bool {
    let (word, after) = text.split_at(super::run(text, char::is_alphabetic));
    word.starts_with(char::is_uppercase)
        && !after.starts_with('.')
        && !is_among(word, "may will don")
        && (crate::StopWords::English.contains(&word.to_lowercase())
            || is_among(word, "however please thanks let"))
}
