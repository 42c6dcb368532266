//! Where sentences end.

use super::{Span, abbreviations, tokens};

/// Marks that end a sentence whatever follows them.
const FIRM_STOPS: [char; 9] = ['。', '！', '？', '।', '॥', '؟', '۔', '։', '።'];
const CLOSERS: [char; 11] = ['"', '\'', '”', '’', ')', ']', '»', '」', '』', '）', '*'];

/// The sentences of `text`, without the space between them.
///
/// A sentence ends at an empty line, or at a stop with the quotes and brackets that close after it.
///
/// ```
/// let found: Vec<_> = ml_nlp::sentences("Mr. Li left at 5 p.m. He ran.").map(|s| s.text).collect();
/// assert_eq!(found, ["Mr. Li left at 5 p.m.", "He ran."]);
/// ```
pub fn sentences(text: &str) -> impl Iterator<Item = Span<'_>> {
    let mut tokens = mark_sentence_ends(text);
    std::iter::from_fn(move || {
        let (first, is_last) = tokens.next()?;
        let last = if is_last { first } else { tokens.find(|&(_, is_last)| is_last)?.0 };
        Some(Span { text: &text[first.start..last.end()], start: first.start })
    })
}

/// Calls `visit` with the tokens of each sentence.
pub(crate) fn for_each_sentence<'a>(text: &'a str, mut visit: impl FnMut(&[Span<'a>])) {
    /// A text without stops is cut here, so that a model's buffers stay small.
    const LONGEST: usize = 4096;
    let mut sentence = Vec::with_capacity(32);
    for (token, is_last) in mark_sentence_ends(text) {
        sentence.push(token);
        if is_last || sentence.len() == LONGEST {
            visit(&sentence);
            sentence.clear();
        }
    }
}

/// Each token, and whether it is the last of its sentence.
fn mark_sentence_ends(text: &str) -> impl Iterator<Item = (Span<'_>, bool)> {
    let mut tokens = tokens(text).peekable();
    let mut sentence = Sentence::default();
    std::iter::from_fn(move || {
        let token = tokens.next()?;
        sentence.push(token.text);
        let is_last = tokens.peek().is_none_or(|next| {
            sentence.ends_before(&text[token.end()..next.start], &text[next.start..])
        });
        if is_last {
            sentence = Sentence::default();
        }
        Some((token, is_last))
    })
}

/// What matters of the tokens since the last end.
#[derive(Default)]
struct Sentence<'a> {
    first: &'a str,
    /// The last token that closes nothing.
    last: &'a str,
    is_closed: bool,
    len: usize,
}

impl<'a> Sentence<'a> {
    fn push(&mut self, token: &'a str) {
        if self.len == 0 {
            self.first = token;
        }
        self.len += 1;
        self.is_closed = token.chars().all(|c| CLOSERS.contains(&c));
        if !self.is_closed {
            self.last = token;
        }
    }

    fn ends_before(&self, gap: &str, next: &str) -> bool {
        if gap.len() > 1 && (gap.matches('\n').count() > 1 || gap.contains('\u{2029}')) {
            return true;
        }
        if !self.last.ends_with(|c| matches!(c, '.' | '!' | '?' | '…') || FIRM_STOPS.contains(&c))
            || gap.is_empty() && next.starts_with(CLOSERS)
            || next.starts_with([',', ';', '.', '!', '?'])
        {
            return false;
        }
        if self.last.ends_with(FIRM_STOPS) {
            return !next.starts_with(FIRM_STOPS);
        }
        if self.last.starts_with(char::is_alphanumeric) {
            let next = next.strip_prefix(['"', '“', '(']).unwrap_or(next);
            return abbreviations::ends_sentence(self.last.trim_end_matches('.'), next);
        }
        let is_list_number =
            self.len == 2 && self.first.len() <= 2 && self.first.parse::<u8>().is_ok();
        if is_list_number && self.last == "." {
            return false;
        }
        if gap.is_empty() || self.last.ends_with("..") || self.last == "…" {
            return next.starts_with(char::is_uppercase);
        }
        // A small letter goes on with the sentence, unless the writer starts sentences with them.
        !next.starts_with(char::is_lowercase)
            || self.first.starts_with(char::is_lowercase) && !self.is_closed
    }
}
