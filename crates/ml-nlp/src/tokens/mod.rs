//! Tokens and sentences, in the manner of the English treebanks.
//!
//! One pass reads a token at a time and looks a bounded way ahead, so time is linear in the text.

mod abbreviations;
mod addresses;
mod marks;
mod sentences;
mod words;

pub(crate) use sentences::for_each_sentence;
pub use sentences::sentences;

/// A piece of a text, and where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<'a> {
    /// The piece.
    pub text: &'a str,
    /// The offset of its first byte.
    pub start: usize,
}

impl Span<'_> {
    /// The offset after its last byte.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it holds a letter or a digit, and so is not punctuation or a symbol.
    pub fn is_word(&self) -> bool {
        self.text.chars().any(char::is_alphanumeric)
    }
}

impl AsRef<str> for Span<'_> {
    fn as_ref(&self) -> &str {
        self.text
    }
}

/// The words, numbers, addresses and marks of `text`. Only white space and control characters are
/// left out.
///
/// ```
/// let tokens: Vec<_> = ml_nlp::tokens("Dr. Lee didn't pay $3.50.").map(|t| t.text).collect();
/// assert_eq!(tokens, ["Dr.", "Lee", "did", "n't", "pay", "$", "3.50", "."]);
/// ```
pub fn tokens(text: &str) -> impl Iterator<Item = Span<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start_matches(is_gap);
        let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
        let len = match words::starts_word(first) {
            true => words::len(rest),
            false => marks::len(text[..start].chars().next_back(), rest),
        };
        at = start + len;
        Some(Span { text: &rest[..len], start })
    })
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{200b}' | '\u{feff}')
}

/// The length of the start of `text` whose characters all pass `test`.
fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(test).len()
}

/// Whether `word` is in a list with spaces between its entries, whatever its case.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes()
        .split(|&byte| byte == b' ')
        .any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}
