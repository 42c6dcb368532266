//! One spelling for text that reads the same.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

ml_core::settings! {
    /// Brings text to Unicode's form NFKC, with straight quotes and plain hyphens, and without soft
    /// hyphens, zero-width spaces or byte-order marks.
    ///
    /// ```
    /// let plain = ml_nlp::Normalizer::new().strip_accents(true);
    /// assert_eq!(plain.apply("Zoë’s ﬁancé"), "zoe's fiance");
    /// ```
    pub struct Normalizer {
        /// Whether to turn capitals into small letters.
        lowercase: bool = true,
        /// Whether to drop the accents of Latin, Greek and Cyrillic letters.
        strip_accents: bool = false,
    }
}

impl Normalizer {
    /// The normal form of `text`. Offsets into it are not offsets into `text`.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if text.is_ascii() {
            let changes = self.lowercase && text.bytes().any(|byte| byte.is_ascii_uppercase());
            return if changes { text.to_ascii_lowercase().into() } else { text.into() };
        }
        // Only this letter's small form depends on what follows it.
        let normal = if text.contains('Σ') { self.in_full(text) } else { self.piecewise(text) };
        if normal == text { text.into() } else { normal.into() }
    }

    /// Copies ASCII in bulk and looks most other characters up; only the rest are worked out.
    fn piecewise(&self, text: &str) -> String {
        let (mut normal, mut rest) = (String::with_capacity(text.len()), text.chars());
        loop {
            let blocks = rest.as_str().as_bytes().as_chunks::<16>().0;
            let n_ascii = 16 * blocks.iter().take_while(|block| block.is_ascii()).count();
            let (ascii, others) = rest.as_str().split_at(n_ascii);
            normal.push_str(ascii);
            rest = others.chars();
            for _ in 0..16 {
                let at = text.len() - rest.as_str().len();
                let Some(c) = rest.next() else {
                    if self.lowercase {
                        normal.make_ascii_lowercase();
                    }
                    return normal;
                };
                if let Some(form) = self.alone(c) {
                    normal.push(form);
                    continue;
                }
                // It may combine with the character before it, so that is done again.
                let start = text.floor_char_boundary(at.saturating_sub(1));
                let len = text[at..].find(|c| self.alone(c).is_some()).unwrap_or(text.len() - at);
                normal.pop();
                normal.push_str(&self.in_full(&text[start..at + len]));
                rest = text[at + len..].chars();
            }
        }
    }

    /// The form of `c`, if that is one character which nothing before it can change.
    #[inline]
    fn alone(&self, c: char) -> Option<char> {
        /// For each choice of settings: 0 until a character is met, and a surrogate for `None`.
        static FORMS: [[AtomicU16; 1 << 16]; 4] =
            [const { [const { AtomicU16::new(0) }; 1 << 16] }; 4];
        if c.is_ascii() {
            return Some(c);
        }
        let choice = 2 * usize::from(self.lowercase) + usize::from(self.strip_accents);
        let known = FORMS[choice].get(c as usize)?;
        if known.load(Relaxed) == 0 {
            known.store(self.work_out(c).unwrap_or(0xd800), Relaxed);
        }
        char::from_u32(known.load(Relaxed).into())
    }

    #[cold]
    fn work_out(&self, c: char) -> Option<u16> {
        let first = [c].into_iter().nfkd().next()?;
        let stands_apart = canonical_combining_class(first) == 0
            && is_nfc_quick([first].into_iter()) == IsNormalized::Yes;
        let form: char = self.in_full(c.encode_utf8(&mut [0; 4])).parse().ok()?;
        u16::try_from(form).ok().filter(|_| stands_apart)
    }

    fn in_full(&self, text: &str) -> String {
        let mut parts: String = text.nfkd().filter_map(plain).collect();
        if self.lowercase {
            parts = parts.to_lowercase();
        }
        // Other scripts' combining marks are vowels and the like, which a word cannot do without.
        let is_dropped = |c: &char| self.strip_accents && matches!(c, '\u{300}'..='\u{36f}');
        parts.chars().filter(|c| !is_dropped(c)).nfc().collect()
    }
}

/// The typewriter's form of a character, or `None` for one that is not seen.
pub(crate) fn plain(c: char) -> Option<char> {
    match c {
        '‘' | '’' | '‚' | 'ʼ' => Some('\''),
        '“' | '”' | '„' => Some('"'),
        '\u{2010}' | '\u{2011}' => Some('-'),
        '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' => None,
        _ => Some(c),
    }
}

#[cfg(test)]
mod tests {
    use ml_core::rand::seq::IndexedRandom;

    use super::*;

    #[test]
    fn working_piece_by_piece_changes_nothing() {
        let signs =
            "aE<éÖİЙй\u{301}\u{323}\u{338}\u{ad}’ﬁ½´ｶﾞ한\u{1100}\u{1161}\u{11a8}கொ\u{bbe}京😀𝐀";
        let pieces =
            signs.split_inclusive(|_| true).chain(["Some plain Text, of over 16 Bytes: e"]);
        let (pieces, mut random) = (Vec::from_iter(pieces), ml_core::seed::stream(0, 0));
        for round in 0..4000 {
            let text: String =
                (0..round % 23).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let normalizer =
                Normalizer { lowercase: round & 1 == 0, strip_accents: round & 2 == 0 };
            assert_eq!(normalizer.piecewise(&text), normalizer.in_full(&text), "{text:?}");
        }
    }
}
