//! Parts of speech.

use std::path::Path;
use std::sync::Arc;

use ml_core::{Context, Result, Saved, ensure, file};
use serde::{Deserialize, Serialize};

use crate::sequence::{Chain, allows};
use crate::tokens::for_each_sentence;
use crate::{Example, Lexicon, Span, Trainer};

#[rustfmt::skip]
const TEMPLATES: &[&str] = &[
    "word", "prefix1", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4", "shape",
    "word-2", "word-1", "word+1", "word+2", "suffix3-1", "suffix3+1",
    "word-1 word", "word word+1", "word-2 word-1", "word+1 word+2",
    "word case", "suffix2 case", "case-1 case case+1", "case-1 case style", "case-1 case capitals style",
    "classes", "usual", "classes usual", "topic usual", "name case", "phrase case", "classes case",
    "classes-1", "classes+1", "usual-1", "usual+1", "usual-2", "usual+2",
    "word-1 classes", "word+1 classes", "word usual+1", "word classes+1", "word usual-1", "word usual+2",
    "usual-1 usual", "usual usual+1", "usual+1 usual+2", "word usual+1 usual+2",
];

/// Gives each word its part of speech.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tagger {
    lexicon: Arc<Lexicon>,
    chain: Chain,
}

impl Trainer {
    /// Learns the tags of `examples`, in any language.
    pub fn fit_tagger(&self, examples: &[Example]) -> Result<Tagger> {
        self.fit_tagger_with(examples, Arc::default(), &Context::new())
    }

    /// As [`fit_tagger`](Self::fit_tagger), with a lexicon, progress and cancelling.
    pub fn fit_tagger_with(
        &self,
        examples: &[Example],
        lexicon: Arc<Lexicon>,
        context: &Context,
    ) -> Result<Tagger> {
        Ok(Tagger { chain: self.fit(examples, (TEMPLATES, None), &lexicon, context)?, lexicon })
    }
}

impl Tagger {
    /// Each token of `text` with its tag.
    pub fn tag<'a>(&self, text: &'a str) -> Vec<(Span<'a>, &str)> {
        let mut tagged = Vec::new();
        for_each_sentence(text, |tokens| {
            tagged.extend(tokens.iter().copied().zip(self.tag_words(tokens)));
        });
        tagged
    }

    /// The tags of one sentence that is already split into tokens.
    pub fn tag_words(&self, words: &[impl AsRef<str>]) -> Vec<&str> {
        self.chain.label(words, &self.lexicon).collect()
    }

    /// The tags that it knows, in order.
    pub fn tags(&self) -> &[String] {
        self.chain.labels()
    }

    /// The share of the labelled words of `examples` that get their label.
    pub fn accuracy(&self, examples: &[Example]) -> Result<f64> {
        Example::check(examples)?;
        let pairs = examples.iter().flat_map(|e| e.labels.iter().zip(self.tag_words(&e.words)));
        let (mut n_right, mut n_words) = (0_usize, 0_usize);
        for (label, tag) in pairs.filter(|(label, _)| !label.trim().is_empty()) {
            n_right += usize::from(allows(label, tag));
            n_words += 1;
        }
        ensure!(n_words > 0, Data, "there are no labelled words to score");
        Ok(n_right as f64 / n_words as f64)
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

impl Saved for Tagger {
    const KIND: &'static str = "tagger";

    /// A chain is checked as it is read.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}
