//! Sequences of token numbers.

use std::collections::HashSet;
use std::ops::Range;

use ml_core::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The number for a token that is not in your vocabulary. Any number that a model did not meet in
/// training has the same effect.
pub const UNKNOWN: u32 = u32::MAX;

/// The tokens of the training data, in rising order. Each has a code, from 1; any other has code 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Alphabet(Vec<u32>);

impl Alphabet {
    pub(crate) fn new(tokens: HashSet<u32>) -> Self {
        let mut tokens = Vec::from_iter(tokens);
        tokens.sort_unstable();
        Self(tokens)
    }

    pub(crate) fn n_codes(&self) -> usize {
        self.0.len() + 1
    }

    pub(crate) fn code(&self, token: u32) -> u32 {
        self.0.binary_search(&token).map_or(0, |place| place as u32 + 1)
    }

    pub(crate) fn token(&self, code: u32) -> u32 {
        self.0[code as usize - 1]
    }

    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(self.0.is_sorted_by(|a, b| a < b), ModelFile, "its tokens are out of order");
        Ok(())
    }
}

/// Sequences of codes laid end to end, without padding. A position is a place in `codes`.
#[derive(Default)]
pub(crate) struct Sequences {
    pub(crate) codes: Vec<u32>,
    ends: Vec<usize>,
}

impl Sequences {
    pub(crate) fn clear(&mut self) {
        self.codes.clear();
        self.ends.clear();
    }

    /// Ends the sequence, which holds the codes added since the last.
    pub(crate) fn push(&mut self, codes: impl IntoIterator<Item = u32>) {
        self.codes.extend(codes);
        self.ends.push(self.codes.len());
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The positions of one sequence.
    #[inline(always)]
    pub(crate) fn span(&self, sequence: usize) -> Range<usize> {
        (if sequence == 0 { 0 } else { self.ends[sequence - 1] })..self.ends[sequence]
    }

    pub(crate) fn get(&self, sequence: usize) -> impl Iterator<Item = u32> {
        self.codes[self.span(sequence)].iter().copied()
    }
}
