//! Whether a column is read as characters or as words.

use std::collections::HashMap;
use std::fmt;

use ml_nlp::{Analyzer, Vocabulary, VocabularyModel};
use ml_nn::MAX_SEQUENCE;
use serde::Serialize;

/// The tokens of one side of a [`SequencePipeline`](super::SequencePipeline).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TextUnits {
    /// Characters. A run of white space is one space.
    Characters,
    /// Whatever stands between white space.
    Words,
}

impl TextUnits {
    pub(super) fn of(tokens: &VocabularyModel) -> Self {
        if tokens.settings().analyzer == Analyzer::Char { Self::Characters } else { Self::Words }
    }

    /// Words, if rows have several and new rows will bring few unknown ones. Numbers are endless,
    /// so a column with many is spelled out.
    fn suiting(texts: &[&str]) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let words = texts.iter().flat_map(|text| text.split_whitespace());
        words.for_each(|word| *counts.entry(word).or_default() += 1);
        let is_number = |word: &str| word.bytes().filter(u8::is_ascii_digit).count() > 1;
        // The words seen once are about as common as unseen ones will be (Good, 1953).
        let open = counts.iter().filter(|&(word, &count)| count == 1 || is_number(word));
        let n_open: usize = open.map(|(_, count)| count).sum();
        let n_words: usize = counts.values().sum();
        let are_long = texts.iter().any(|text| text.chars().count() > MAX_SEQUENCE);
        match are_long || (2 * n_words >= 3 * texts.len() && 10 * n_open <= n_words) {
            true => Self::Words,
            false => Self::Characters,
        }
    }
}

impl fmt::Display for TextUnits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Characters { "characters" } else { "words" })
    }
}

/// A target keeps its exact spelling. A source ignores letter case if its rows are all in one.
pub(super) fn vocabulary(texts: &[&str], units: Option<TextUnits>, is_source: bool) -> Vocabulary {
    let has = |case: fn(char) -> bool| texts.iter().any(|text| text.contains(case));
    let analyzer = match units.unwrap_or_else(|| TextUnits::suiting(texts)) {
        TextUnits::Characters => Analyzer::Char,
        TextUnits::Words => Analyzer::Whitespace,
    };
    let ignores_case = is_source && !(has(char::is_uppercase) && has(char::is_lowercase));
    Vocabulary::new().analyzer(analyzer).normalize(false).lowercase(ignores_case)
}
