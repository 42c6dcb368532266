//! Tokens that start with neither a letter nor a digit.

use unicode_segmentation::UnicodeSegmentation;

use super::words::{self, APOSTROPHES, CLITICS};
use super::{is_among, is_gap, run};

/// The length of the token at the start of `text`, which comes after the character `before`.
pub(super) fn len(before: Option<char>, text: &str) -> usize {
    let is_free = before.is_none_or(|c| is_gap(c) || matches!(c, '(' | '[' | '=' | '$'));
    let ends_at = |len: usize| !text[len..].starts_with(words::continues_word);
    match text.as_bytes() {
        [b'-' | b'+' | b'.', b'0'..=b'9', ..] if is_free => return 1 + words::len(&text[1..]),
        [b'@' | b'#', next, ..] if is_free && (next.is_ascii_alphabetic() || !next.is_ascii()) => {
            return 1 + run(&text[1..], words::continues_word);
        }
        [b':' | b';', b'-', b')' | b'(' | b'D' | b'P' | b'p' | b'/', ..] if ends_at(3) => return 3,
        [b':' | b';', b')' | b'(' | b'D' | b'P' | b'p', ..] | [b'<', b'3', ..] if ends_at(2) => {
            return 2;
        }
        [b'!' | b'?', ..] => return run(text, |c| matches!(c, '!' | '?')),
        [b'\'', b'\'', ..] | [b'`', b'`', ..] => return 2,
        &[
            mark @ (b'.' | b'-' | b'_' | b'*' | b'=' | b'~' | b'#' | b'+' | b'<' | b'>' | b'$'),
            next,
            ..,
        ] if next == mark => {
            return run(text, |c| c == char::from(mark));
        }
        [first, next, ..] if first.is_ascii() && *first != b'\'' && next.is_ascii() => return 1,
        _ => {}
    }
    if let Some(rest) = text.strip_prefix(APOSTROPHES) {
        let word = &rest[..run(rest, words::continues_word)];
        let is_decade = matches!(word.as_bytes(), [b'0'..=b'9', b'0', b's']);
        if is_decade || is_among(word, CLITICS) {
            return text.len() - rest.len() + word.len();
        }
    }
    // A flag, a family of emoji or a Han character with its variation mark is one token.
    text.graphemes(true).next().map_or(text.len(), str::len)
}
