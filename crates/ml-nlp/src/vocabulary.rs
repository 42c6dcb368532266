//! Token numbers, for models that read sequences.

use std::path::Path;
use std::sync::OnceLock;

use ml_core::{Context, Result, Saved, ensure, file, settings};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::terms::{self, Census, Cutter, Recipe, TermMap};
use crate::{Analyzer, Normalizer};

/// How the reserved numbers are written.
const RESERVED: [&str; 4] = ["<pad>", "<unk>", "<s>", "</s>"];

settings! {
    /// Numbers the commonest tokens of some documents.
    pub struct Vocabulary {
        /// The units: `token`, `word`, `whitespace` or `char`.
        analyzer: Analyzer = Analyzer::Token,
        /// Whether letter case is ignored.
        lowercase: bool = true,
        /// Whether other spellings of a character count as one, by Unicode's form NFKC.
        normalize: bool = true,
        /// Whether accents are ignored.
        strip_accents: bool = false,
        /// The most numbers, with the four reserved ones. Rarer tokens are unknown.
        max_tokens: usize = 20_000,
        /// Tokens that occur fewer times are unknown.
        min_count: usize = 1,
    }
}

/// A fitted [`Vocabulary`]. After the reserved numbers come the tokens, commonest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VocabularyModel {
    settings: Vocabulary,
    tokens: Vec<String>,
    #[serde(skip)]
    places: OnceLock<TermMap>,
}

impl Vocabulary {
    /// Fills a short sequence; no text gives it.
    pub const PADDING: u32 = 0;
    /// Stands for any token that has no number.
    pub const UNKNOWN: u32 = 1;
    /// Marks the start of a sequence.
    pub const START: u32 = 2;
    /// Marks the end of a sequence.
    pub const END: u32 = 3;

    /// Refuses settings that are out of range.
    pub fn check_settings(&self) -> Result<()> {
        ensure!(self.analyzer != Analyzer::CharWb, Setting, "char_wb is for n-grams; use char");
        settings::at_least("max_tokens", self.max_tokens, RESERVED.len() + 1)
    }

    /// Counts the tokens. Equally common ones are numbered in sorted order.
    pub fn fit(&self, documents: &[impl AsRef<str>]) -> Result<VocabularyModel> {
        self.learn(&terms::borrowed(documents))
    }

    fn learn(&self, documents: &[&str]) -> Result<VocabularyModel> {
        self.check_settings()?;
        let census = Census::take(documents, &self.recipe(), &Context::new())?;
        let (mut tokens, _) = census.merge();
        ensure!(!tokens.is_empty(), Data, "no document has a token");
        tokens.retain(|token| token.total >= self.min_count);
        ensure!(
            !tokens.is_empty(),
            Data,
            "no token occurs {} times; lower min_count",
            self.min_count
        );
        tokens.sort_by_key(|token| std::cmp::Reverse(token.total));
        tokens.truncate(self.max_tokens - RESERVED.len());
        let tokens = tokens.iter().map(|token| token.text.into()).collect();
        Ok(VocabularyModel { settings: self.clone(), tokens, places: OnceLock::new() })
    }

    fn recipe(&self) -> Recipe<'static> {
        let normalizer =
            Normalizer::new().lowercase(self.lowercase).strip_accents(self.strip_accents);
        Recipe::units(self.analyzer, normalizer, self.normalize)
    }
}

impl VocabularyModel {
    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Vocabulary {
        &self.settings
    }

    /// The tokens that have numbers, commonest first.
    pub fn tokens(&self) -> &[String] {
        &self.tokens
    }

    /// One more than the highest number.
    pub fn n_numbers(&self) -> usize {
        RESERVED.len() + self.tokens.len()
    }

    /// The number of a token, written as [`token`](Self::token) gives it.
    pub fn number(&self, token: &str) -> u32 {
        number(self.places().find(token))
    }

    /// The token of a number: `<pad>`, `<unk>`, `<s>` and `</s>` for the reserved ones.
    pub fn token(&self, number: u32) -> &str {
        match (number as usize).checked_sub(RESERVED.len()) {
            None => RESERVED[number as usize],
            Some(place) => self.tokens.get(place).map_or(RESERVED[1], String::as_str),
        }
    }

    /// The numbers of a document's tokens.
    pub fn encode(&self, document: &str) -> Vec<u32> {
        self.numbers(&mut Cutter::new(&self.settings.recipe()), document)
    }

    /// As [`encode`](Self::encode), between [`Vocabulary::START`] and [`Vocabulary::END`].
    pub fn encode_marked(&self, document: &str) -> Vec<u32> {
        [&[Vocabulary::START], &*self.encode(document), &[Vocabulary::END]].concat()
    }

    /// Encodes many documents, in parallel.
    pub fn encode_all(&self, documents: &[impl AsRef<str>]) -> Vec<Vec<u32>> {
        self.encode_borrowed(&terms::borrowed(documents))
    }

    /// The text of `numbers` up to any end mark. Characters are joined, and other tokens spaced.
    pub fn decode(&self, numbers: &[u32]) -> String {
        let shown = (numbers.iter().copied())
            .take_while(|&number| number != Vocabulary::END)
            .filter(|number| ![Vocabulary::PADDING, Vocabulary::START].contains(number));
        let gap = if self.settings.analyzer.gives_characters() { "" } else { " " };
        shown.map(|number| self.token(number)).collect::<Vec<_>>().join(gap)
    }

    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }

    fn encode_borrowed(&self, documents: &[&str]) -> Vec<Vec<u32>> {
        let recipe = self.settings.recipe();
        let encode = |cutter: &mut Cutter<'_>, document: &&str| self.numbers(cutter, document);
        documents.par_iter().with_min_len(64).map_init(|| Cutter::new(&recipe), encode).collect()
    }

    fn numbers(&self, cutter: &mut Cutter<'_>, document: &str) -> Vec<u32> {
        let (places, mut numbers) = (self.places(), Vec::new());
        cutter.for_each_term(document, |token| numbers.push(number(places.get(token))));
        numbers
    }

    fn places(&self) -> &TermMap {
        self.places.get_or_init(|| TermMap::of(self.tokens.iter().map(String::as_str)))
    }
}

fn number(place: Option<u32>) -> u32 {
    place.map_or(Vocabulary::UNKNOWN, |place| place + RESERVED.len() as u32)
}

impl Saved for VocabularyModel {
    const KIND: &'static str = "vocabulary";

    fn validate(&self) -> Result<()> {
        self.settings.check_settings()
    }
}
