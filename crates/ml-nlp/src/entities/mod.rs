//! Named entities: names from a trained model, dates and times from rules.

mod dates;
pub(crate) mod labels;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use dates::dates;
use ml_core::{Context, Result, Saved, ensure, file};
use serde::{Deserialize, Serialize};

use crate::sequence::Chain;
use crate::tokens::for_each_sentence;
use crate::{Example, Lexicon, Trainer};

#[rustfmt::skip]
const TEMPLATES: &[&str] = &[
    "word", "prefix2", "prefix3", "suffix2", "suffix3", "suffix4", "shape", "shape-1", "shape+1",
    "word-2", "word-1", "word+1", "word+2", "word-2 word-1", "word+1 word+2", "word-1 word", "word word+1",
    "word case", "word-1 case", "word+1 case", "word-1 case case+1", "case-1 case word+1", "word-2 case-1 case", "case case+1 word+2",
    "case-1 case case+1", "case-2 case-1 case", "case case+1 case+2", "case-1 case style", "case-1 case capitals", "case capitals style",
    "name", "name case", "name capitals", "phrase case", "topic case", "classes case", "usual case",
    "name-1 case-1 case", "name+1 case+1 case", "topic-1 case-1 case", "topic+1 case+1 case", "topic+2 case+1 case+2",
    "usual-1 case", "usual+1 case", "capitals-1 case-1 case", "capitals+1 case+1 case", "case-1 capitals case case+1",
];

/// A name, a date or a time in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Entity<'a> {
    /// The words, as they are written.
    pub text: &'a str,
    /// Its kind, such as `PERSON` or `DATE`.
    pub label: &'a str,
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
}

/// How well a recogniser finds entities. One counts if both its ends and its kind are right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EntityScores {
    /// The share of those found that are right; `None` if none was found.
    pub precision: Option<f64>,
    /// The share of the labelled ones that were found.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
}

/// Finds the names in a text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recognizer {
    lexicon: Arc<Lexicon>,
    chain: Chain,
}

impl Trainer {
    /// Learns the entities of `examples`, in any language. Labels are `O` outside an entity, and
    /// `B-KIND` and `I-KIND` at its start and inside it; IOB1, BIOES and BILOU are read too.
    pub fn fit_recognizer(&self, examples: &[Example]) -> Result<Recognizer> {
        self.fit_recognizer_with(examples, Arc::default(), &Context::new())
    }

    /// As [`fit_recognizer`](Self::fit_recognizer), with a lexicon, progress and cancelling.
    pub fn fit_recognizer_with(
        &self,
        examples: &[Example],
        lexicon: Arc<Lexicon>,
        context: &Context,
    ) -> Result<Recognizer> {
        labels::check(examples)?;
        let examples: Vec<_> = examples.iter().map(labels::with_ends_marked).collect();
        let chain = self.fit(&examples, (TEMPLATES, Some(labels::OUTSIDE)), &lexicon, context)?;
        Ok(Recognizer { lexicon, chain })
    }
}

impl Recognizer {
    /// The entities of `text`, in order and without overlaps. They include its [`dates`], unless the
    /// model has learned `DATE` or `TIME` itself.
    pub fn entities<'a>(&'a self, text: &'a str) -> Vec<Entity<'a>> {
        let names = self.names(text);
        let is_date = |label: &String| matches!(label.get(2..), Some(dates::DATE | dates::TIME));
        if self.chain.labels().iter().any(is_date) { names } else { merge(names, dates(text)) }
    }

    /// The entities of `text` that the model finds, without the rules' dates and times.
    fn names<'a>(&'a self, text: &'a str) -> Vec<Entity<'a>> {
        let mut names = Vec::new();
        for_each_sentence(text, |tokens| {
            names.extend(self.names_in_words(tokens).into_iter().map(|(words, label)| {
                let (start, end) = (tokens[words.start].start, tokens[words.end - 1].end());
                Entity { text: &text[start..end], label, start, end }
            }));
        });
        names
    }

    /// The places and kinds of the names in one sentence that is already split into tokens.
    fn names_in_words(&self, words: &[impl AsRef<str>]) -> Vec<(Range<usize>, &str)> {
        labels::spans(self.chain.label(words, &self.lexicon))
    }

    /// Compares the names that it finds in `examples` with their labels.
    pub fn score(&self, examples: &[Example]) -> Result<EntityScores> {
        labels::check(examples)?;
        let (mut n_right, mut n_found, mut n_labelled) = (0.0, 0.0, 0.0);
        for example in examples {
            let (labelled, found) = (example.entities(), self.names_in_words(&example.words));
            let is_right = |name: &&(Range<usize>, &str)| {
                let at = labelled.binary_search_by_key(&name.0.start, |other| other.0.start);
                at.is_ok_and(|at| labelled[at] == **name)
            };
            n_right += found.iter().filter(is_right).count() as f64;
            n_found += found.len() as f64;
            n_labelled += labelled.len() as f64;
        }
        ensure!(n_labelled > 0.0, Data, "there are no labelled entities to score");
        Ok(EntityScores {
            precision: (n_found > 0.0).then(|| n_right / n_found),
            recall: n_right / n_labelled,
            f1: 2.0 * n_right / (n_found + n_labelled),
        })
    }

    /// Lets the embedded models store their one lexicon apart.
    #[doc(hidden)]
    pub fn with_lexicon(self, lexicon: Arc<Lexicon>) -> Self {
        Self { lexicon, ..self }
    }

    /// Writes a model file, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }
}

/// Both lists in order. A date gives way only to a longer name around it, such as `Sunday Times`.
fn merge<'a>(mut names: Vec<Entity<'a>>, dates: Vec<Entity<'a>>) -> Vec<Entity<'a>> {
    let n_names = names.len();
    let mut is_beaten = vec![false; n_names];
    for date in dates {
        let from = names[..n_names].partition_point(|name| name.end <= date.start);
        let to = names[..n_names].partition_point(|name| name.start < date.end);
        let holds_it = |name: &Entity| {
            name.start <= date.start && date.end <= name.end && name.text.len() > date.text.len()
        };
        if !names[from..to].iter().any(holds_it) {
            is_beaten[from..to].fill(true);
            names.push(date);
        }
    }
    let mut is_beaten = is_beaten.into_iter();
    names.retain(|_| is_beaten.next() != Some(true));
    names.sort_by_key(|entity| entity.start);
    names
}

impl Saved for Recognizer {
    const KIND: &'static str = "entity-recognizer";

    /// A chain is checked as it is read.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}
