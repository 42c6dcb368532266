//! Cutting documents into terms and counting them, for the vectoriser and the vocabulary.
//!
//! A term is a span of one reused buffer, and up to 15 bytes of it are looked up as two machine
//! words, so nothing is allocated, compared or hashed byte by byte for an ordinary token.

mod bags;
mod census;
mod list;
mod map;
mod split;

use std::ops::{Range, RangeInclusive};

pub(crate) use bags::Bags;
pub(crate) use census::{Census, Counted, shards};
use foldhash::HashMap;
pub(crate) use list::TermList;
pub(crate) use map::{Term, TermMap};
use serde::{Deserialize, Serialize};
pub(crate) use split::is_inside_word;

use crate::{Normalizer, Stemmer, StopWords, ngrams, tokens};

/// The units that a document is cut into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Analyzer {
    /// Runs of two or more letters, digits or underscores. Scripts that are written without
    /// spaces, such as Chinese and Thai, give each pair of neighbouring characters.
    #[default]
    Word,
    /// The [`tokens`], with punctuation, contractions and whole URLs.
    Token,
    /// Whatever stands between white space, for text that is tokenised already.
    Whitespace,
    /// Characters. A run of white space is one space.
    Char,
    /// Characters, with n-grams only inside each word and a space on either side of it.
    CharWb,
}

impl Analyzer {
    pub(crate) fn gives_characters(self) -> bool {
        matches!(self, Self::Char | Self::CharWb)
    }
}

/// How a document becomes terms.
#[derive(Clone)]
pub(crate) struct Recipe<'a> {
    pub(crate) analyzer: Analyzer,
    pub(crate) normalizer: Normalizer,
    /// If not, only the letter case is changed.
    pub(crate) normalizes: bool,
    pub(crate) stop_words: &'a StopWords,
    pub(crate) stemmer: Option<Stemmer>,
    pub(crate) sizes: RangeInclusive<usize>,
}

/// Follows a [`Recipe`], with buffers that last from one document to the next.
pub(crate) struct Cutter<'a> {
    recipe: &'a Recipe<'a>,
    text: String,
    /// The start and the end in `text` of each word or character, one after the other.
    edges: Vec<usize>,
    spare: String,
    /// What became of each word so far; `None` for a stop word.
    stems: HashMap<String, Option<String>>,
}

impl<'a> Cutter<'a> {
    pub(crate) fn new(recipe: &'a Recipe<'a>) -> Self {
        let (text, spare) = (String::new(), String::new());
        Self { recipe, text, edges: Vec::new(), spare, stems: HashMap::default() }
    }

    /// Calls `visit` with each term of `document`. Single units come in their order.
    #[inline]
    pub(crate) fn for_each_term(&mut self, document: &str, mut visit: impl FnMut(Term<'_>)) {
        self.cut(document);
        let (units, text) = (self.edges.as_chunks::<2>().0, self.text.as_str());
        if self.recipe.sizes == (1..=1) {
            units.iter().for_each(|&[start, end]| visit(Term::new(text, start..end)));
        } else {
            self.for_each_ngram(&mut |span| visit(Term::new(text, span)));
        }
    }

    fn for_each_ngram(&self, visit: &mut dyn FnMut(Range<usize>)) {
        let (units, sizes) = (self.edges.as_chunks::<2>().0, &self.recipe.sizes);
        let mut each = |units: &[[usize; 2]], sizes| {
            ngrams(units, sizes).for_each(|run| visit(run[0][0]..run[run.len() - 1][1]));
        };
        if self.recipe.analyzer != Analyzer::CharWb {
            return each(units, sizes.clone());
        }
        let is_space = |unit: &[usize; 2]| self.text.as_bytes()[unit[0]] == b' ';
        for word in units.chunk_by(|a, b| !(is_space(a) && is_space(b))) {
            // A word shorter than the smallest size counts once, whole.
            each(word, word.len().min(*sizes.start())..=*sizes.end());
        }
    }

    /// Fills `text` and `edges` so that a run of units is a span of the text.
    fn cut(&mut self, document: &str) {
        let Recipe { analyzer, normalizer, normalizes, stop_words, stemmer, sizes } = self.recipe;
        self.text.clear();
        self.edges.clear();
        let is_ascii = document.is_ascii();
        if !is_ascii && (*normalizes || normalizer.strip_accents) {
            self.text.push_str(&normalizer.apply(document));
        } else if !is_ascii && normalizer.lowercase {
            self.text.push_str(&document.to_lowercase());
        } else {
            self.text.push_str(document);
            if normalizer.lowercase {
                self.text.make_ascii_lowercase();
            }
        }
        match analyzer {
            Analyzer::Word => {
                split::words(&self.text, is_ascii || self.text.is_ascii(), &mut self.edges)
            }
            Analyzer::Token => {
                self.edges.extend(tokens(&self.text).flat_map(|token| [token.start, token.end()]))
            }
            Analyzer::Whitespace => {
                let start = |word: &str| word.as_ptr().addr() - self.text.as_ptr().addr();
                let words = self.text.split_whitespace();
                self.edges.extend(words.flat_map(|word| [start(word), start(word) + word.len()]));
            }
            Analyzer::Char | Analyzer::CharWb => self.cut_characters(),
        }
        let filters = **stop_words != StopWords::None || stemmer.is_some();
        if !analyzer.gives_characters() && (filters || *sizes.end() > 1) {
            self.join_words(filters);
        }
        self.text.push_str(map::PADDING);
    }

    fn cut_characters(&mut self) {
        self.spare.clear();
        if self.recipe.analyzer == Analyzer::CharWb {
            self.spare.extend(self.text.split_whitespace().flat_map(|word| [" ", word, " "]));
        } else {
            for c in self.text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }) {
                self.spare.extend((c != ' ' || !self.spare.ends_with(' ')).then_some(c));
            }
        }
        std::mem::swap(&mut self.text, &mut self.spare);
        self.edges.extend(self.text.char_indices().flat_map(|(at, c)| [at, at + c.len_utf8()]));
    }

    /// Rewrites the text as its words with one space between them, stopped and stemmed if asked.
    fn join_words(&mut self, filters: bool) {
        let Self { recipe, text, edges, spare, stems } = self;
        spare.clear();
        let mut n_edges = 0;
        for at in (0..edges.len()).step_by(2) {
            let (word, start) = (&text[edges[at]..edges[at + 1]], spare.len());
            if !filters {
                spare.push_str(word);
            } else if let Some(known) = stems.get(word) {
                spare.extend(known.as_deref());
            } else {
                let stem = recipe.filter(word);
                spare.extend(stem.as_deref());
                stems.insert(word.into(), stem);
            }
            if spare.len() > start {
                edges[n_edges..n_edges + 2].copy_from_slice(&[start, spare.len()]);
                n_edges += 2;
                spare.push(' ');
            }
        }
        edges.truncate(n_edges);
        std::mem::swap(text, spare);
    }
}

impl Recipe<'_> {
    /// Single units, with none left out.
    pub(crate) fn units(analyzer: Analyzer, normalizer: Normalizer, normalizes: bool) -> Self {
        let (stop_words, stemmer) = (&StopWords::None, None);
        Self { analyzer, normalizer, normalizes, stop_words, stemmer, sizes: 1..=1 }
    }

    fn filter(&self, word: &str) -> Option<String> {
        let lower = word.to_lowercase();
        let stem = || self.stemmer.map_or(word.into(), |stemmer| stemmer.stem(&lower).into_owned());
        (!self.stop_words.contains(&lower)).then(stem)
    }
}

/// The documents as one concrete type, so that the code behind a generic entry compiles once.
pub(crate) fn borrowed(documents: &[impl AsRef<str>]) -> Vec<&str> {
    documents.iter().map(AsRef::as_ref).collect()
}
