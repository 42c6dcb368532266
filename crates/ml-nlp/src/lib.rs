#![doc = include_str!("../README.md")]

#[cfg(feature = "audio")]
pub mod audio;
mod ngrams;
mod normalize;
mod rules;
mod stem;
mod stop_words;
mod terms;
mod tokens;
mod vectorize;
mod vocabulary;

pub use ngrams::{char_ngrams, ngrams};
pub use normalize::Normalizer;
pub use rules::{Fired, Rule, Rules};
pub use stem::Stemmer;
pub use stop_words::StopWords;
pub use terms::Analyzer;
pub use tokens::{Span, sentences, tokens};
pub use vectorize::{DocumentLimit, Norm, Vectorizer, VectorizerModel};
pub use vocabulary::{Vocabulary, VocabularyModel};
