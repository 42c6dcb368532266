//! Which columns of a pipeline are text, and how they are read.

use ml_core::{Accepts, Result, ensure};
use ml_data::spelling::quoted;
use ml_data::{Column, Table};
use ml_nlp::{Vectorizer, Vocabulary};

use crate::Pipeline;
use crate::models::change_setting;

/// Values with fewer words than this, on average, are names or categories.
const PROSE_WORDS: usize = 4;
/// The most rows whose words are counted to tell.
const SAMPLE: usize = 200;

/// The form of text that suits a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextInput {
    /// TF-IDF, in rows of length 1.
    Weights,
    /// Counts, damped to 1 + ln(count). Naive Bayes' smoothing would drown rows of length 1.
    Counts,
    /// Token numbers in their order, and no other columns.
    Tokens,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextSettings {
    pub(crate) columns: Vec<String>,
    pub(crate) input: TextInput,
    pub(crate) vectorizer: Vectorizer,
    pub(crate) vocabulary: Vocabulary,
}

impl TextSettings {
    pub(crate) fn new(input: TextInput) -> Self {
        let vectorizer = match input {
            TextInput::Weights | TextInput::Tokens => Vectorizer::new(),
            TextInput::Counts => Vectorizer::counts().sublinear_tf(true),
        };
        Self { columns: Vec::new(), input, vectorizer, vocabulary: Vocabulary::new() }
    }

    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if self.input == TextInput::Tokens {
            self.vocabulary = change_setting(&self.vocabulary, "text", key, value)?;
        } else {
            self.vectorizer = change_setting(&self.vectorizer, "text", key, value)?;
        }
        Ok(())
    }

    /// Refuses settings that are out of range, or that `model` cannot use.
    pub(crate) fn check(&self, model: &str, accepts: Accepts) -> Result<()> {
        let usual = Self::new(self.input);
        if self.input == TextInput::Tokens {
            ensure!(
                !self.columns.is_empty(),
                Setting,
                "{model} needs a text column; name one (--text)"
            );
            let is_unused = self.vectorizer == usual.vectorizer;
            ensure!(is_unused, Setting, "{model} takes a vocabulary, not a vectoriser");
            return self.vocabulary.check_settings();
        }
        let is_unused = self.vocabulary == usual.vocabulary;
        ensure!(is_unused, Setting, "{model} takes a vectoriser, not a vocabulary");
        if self.columns.is_empty() {
            ensure!(*self == usual, Setting, "text settings need a text column; name one (--text)");
            return Ok(());
        }
        ensure!(
            accepts.sparse,
            Setting,
            "{model} cannot take text columns with these settings; choose another model, or \
             first turn the text into numbers (ml reduce --model svd --scores FILE)"
        );
        self.vectorizer.check_settings()
    }
}

impl Pipeline {
    /// Learns from the words of these columns.
    pub fn text(mut self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.text.columns.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Replaces the way that text columns become terms. The default is TF-IDF of words or, for
    /// naive Bayes, damped counts. [`set`](Self::set) changes one setting, as `text.min_df`.
    pub fn vectorizer(mut self, vectorizer: Vectorizer) -> Self {
        self.text.vectorizer = vectorizer;
        self
    }

    /// Replaces the way that the text CNN numbers its tokens.
    pub fn vocabulary(mut self, vocabulary: Vocabulary) -> Self {
        self.text.vocabulary = vocabulary;
        self
    }

    /// One sentence for each column of `table` that looks like free text but was not named as such.
    pub fn unnamed_text(&self, table: &Table) -> Vec<String> {
        let lists = [&self.text.columns, &self.dropped, &self.kept];
        let named = lists.into_iter().flatten().map(String::as_str).chain(self.target());
        let named: Vec<&str> =
            named.flat_map(|name| table.column(name)).map(Column::name).collect();
        let unnamed = table.columns().iter().filter(|column| !named.contains(&column.name()));
        let describe = |column: &Column| {
            format!(
                "column {} looks like free text; --text learns from its words",
                quoted(column.name())
            )
        };
        unnamed.filter(|column| is_free_text(column)).map(describe).collect()
    }
}

/// Whether most values are different, and several words long.
pub(crate) fn is_free_text(column: &Column) -> bool {
    if column.as_numbers().is_some() || column.is_dates() {
        return false;
    }
    let categories = column.to_categories();
    let counts = categories.counts();
    let seen = || categories.levels().iter().zip(&counts).filter(|(_, count)| **count > 0);
    let (n_distinct, n_present) = (seen().count(), counts.iter().sum::<usize>());
    // Where no spaces are written, a word is about two characters.
    let n_words = |text: &str| {
        let words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
        words.map(|word| (word.chars().filter(|&c| c >= '\u{e00}').count() / 2).max(1)).sum()
    };
    let sample = seen().step_by(n_distinct / SAMPLE + 1).map(|(text, _)| n_words(text));
    let sample: Vec<usize> = sample.collect();
    2 * n_distinct > n_present && sample.iter().sum::<usize>() >= PROSE_WORDS * sample.len()
}
