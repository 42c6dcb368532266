//! The tests of the crate, in one binary.

mod tokens;
mod words;
