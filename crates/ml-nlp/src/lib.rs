#![doc = include_str!("../README.md")]

mod ngrams;
mod normalize;
mod stem;
mod stop_words;
mod tokens;

pub use ngrams::{char_ngrams, ngrams};
pub use normalize::Normalizer;
pub use stem::Stemmer;
pub use stop_words::StopWords;
pub use tokens::{Span, sentences, tokens};
