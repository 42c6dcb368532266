//! Tokens that start with a letter or a digit.

use unicode_normalization::char::is_combining_mark;

use super::{abbreviations, addresses, is_among, run};

pub(super) const APOSTROPHES: [char; 2] = ['\'', '’'];
/// What follows the apostrophe in a contraction.
pub(super) const CLITICS: &str = "s m d re ve ll";
/// Endings that are cut off a name, as in `London-based`.
const AFTER_NAMES: &str = "based born bound led owned backed run area";

pub(super) fn starts_word(c: char) -> bool {
    c.is_alphanumeric() && !stands_alone(c)
}

/// Han and Hiragana have no spaces, and Unicode's word rules give each character a token.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{309f}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

pub(super) fn continues_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    starts_word(c)
        || is_combining_mark(c)
        || matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{2060}')
}

/// The length of the token at the start of `text`.
pub(super) fn len(text: &str) -> usize {
    let mut end = run(text, continues_word);
    if matches!(text.as_bytes().get(end), None | Some(b' ')) {
        return without_fused_word(&text[..end]);
    }
    if let Some(len) = addresses::len(text, end) {
        return len;
    }
    let mut piece = &text[..end];
    while let Some(mark) = text[end..].chars().next() {
        let after = &text[end + mark.len_utf8()..];
        if !after.starts_with(starts_word) {
            break;
        }
        let (next, beyond) = after.split_at(run(after, continues_word));
        if !joins(piece, mark, next, beyond) {
            break;
        }
        (piece, end) = (next, text.len() - beyond.len());
    }
    let (word, after) = text.split_at(end);
    if abbreviations::takes_full_stop(word, after) {
        return end + 1;
    }
    match (word, after.as_bytes()) {
        ("C" | "c", [b'+', b'+', ..]) => end + 2,
        ("C" | "F", [b'#', ..]) => end + 1,
        _ => without_contractions(word),
    }
}

/// Whether `mark` makes one token of the runs of letters and digits on its two sides.
fn joins(left: &str, mark: char, right: &str, beyond: &str) -> bool {
    let n_digits = run(right, |c| c.is_ascii_digit());
    let in_number = n_digits > 0 && left.ends_with(|c: char| c.is_ascii_digit());
    match mark {
        '-' | '\u{2010}' | '\u{2011}' => {
            !(left.starts_with(char::is_uppercase) && is_among(right, AFTER_NAMES))
        }
        '\'' | '’' => n_digits == 0 || in_number,
        '.' => in_number || abbreviations::are_initials(left, right, beyond),
        ',' => in_number && matches!(n_digits, 2 | 3),
        ':' | '/' => in_number,
        '&' => left.len() <= 2 && right.len() <= 2,
        _ => false,
    }
}

/// The length of `should` in `shouldn't've`.
fn without_contractions(mut word: &str) -> usize {
    // The rest is read again as the next token, so the number of cuts must be bounded.
    for _ in 0..3 {
        let Some((host, clitic)) = word.rsplit_once(APOSTROPHES) else { break };
        word = match host.strip_suffix(['n', 'N']) {
            Some(verb) if !verb.is_empty() && clitic.eq_ignore_ascii_case("t") => verb,
            _ if is_among(clitic, CLITICS) => host,
            _ => break,
        };
    }
    without_fused_word(word)
}

/// The length of the first of two words that are written as one, as `cannot` and `dont` are.
fn without_fused_word(word: &str) -> usize {
    const NEGATED: &str = "dont doesnt didnt isnt arent wasnt werent hasnt havent hadnt cant wont couldnt wouldnt shouldnt";
    let second = match word.as_bytes() {
        [_, _, .., b'n' | b'N', b't' | b'T'] if is_among(word, NEGATED) => 2,
        [_, _, _, _, b'a' | b'A'] if is_among(word, "gonna wanna gotta") => 2,
        _ if word.eq_ignore_ascii_case("cannot") => 3,
        _ => 0,
    };
    word.len() - second
}
