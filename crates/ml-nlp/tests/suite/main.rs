//! The tests of the crate, in one binary.

#[cfg(feature = "audio")]
mod audio;
mod conll;
mod dates;
#[cfg(feature = "english")]
mod english;
mod rules;
mod tokens;
mod training;
mod vectorize;
mod words;
