//! One spelling for text that reads the same.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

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
        let mut parts: String = text.nfkd().filter_map(plain).collect();
        if self.lowercase {
            parts = parts.to_lowercase();
        }
        // Other scripts' combining marks are vowels and the like, which a word cannot do without.
        let is_dropped = |c: &char| self.strip_accents && matches!(c, '\u{300}'..='\u{36f}');
        let normal: String = parts.chars().filter(|c| !is_dropped(c)).nfc().collect();
        if normal == text { text.into() } else { normal.into() }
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
