//! The tests of the crate, in one binary.

#[cfg(feature = "audio")]
mod audio;
mod rules;
mod tokens;
mod vectorize;
mod words;
