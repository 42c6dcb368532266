#![doc = include_str!("../README.md")]

#[cfg(feature = "audio")]
pub mod audio;
pub mod conll;
#[cfg(feature = "english")]
mod english;
mod entities;
mod lemmas;
mod ngrams;
mod normalize;
mod rules;
mod sequence;
mod stem;
mod stop_words;
mod tagger;
mod terms;
mod tokens;
mod vectorize;
mod vocabulary;

#[cfg(feature = "english")]
pub use english::ENGLISH_CREDITS;
pub use entities::{Entity, EntityScores, Recognizer, dates};
pub use lemmas::Lemmatizer;
pub use ml_core::{self, Error, Result};
pub use ngrams::{char_ngrams, ngrams};
pub use normalize::Normalizer;
pub use rules::{Fired, Rule, Rules};
pub use sequence::{Example, Facts, Lexicon, Trainer};
pub use stem::Stemmer;
pub use stop_words::StopWords;
pub use tagger::Tagger;
pub use terms::Analyzer;
pub use tokens::{Span, sentences, tokens};
pub use vectorize::{DocumentLimit, Norm, Vectorizer, VectorizerModel};
pub use vocabulary::{Vocabulary, VocabularyModel};

#[cfg(all(doctest, feature = "english"))]
#[doc = include_str!("../../../docs/words.md")]
struct WordsManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/text-rules.md")]
struct RulesManual;

#[cfg(all(doctest, feature = "audio"))]
#[doc = include_str!("../../../docs/audio.md")]
struct AudioManual;
