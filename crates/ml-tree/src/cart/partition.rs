//! Applies the chosen split to a node's samples.

use std::hint::select_unpredictable;

use super::Grower;
use super::node::Sample;
use super::ranks::MISSING;
use super::splitter::{Candidate, Rule};
use crate::tree::{Test, threshold_between};

pub(super) struct Parted {
    pub(super) n_left: usize,
    pub(super) test: Test,
    /// No missing value was seen, so their side is still to be chosen.
    pub(super) missing_is_open: bool,
}

impl Grower<'_> {
    /// Moves the samples that go left to the front, in order, given their `codes`.
    pub(super) fn partition(
        &self,
        Candidate { feature, rule, .. }: Candidate,
        samples: &mut [Sample],
        codes: &[u32],
        spare: &mut Vec<Sample>,
    ) -> Parted {
        let numeric = |n_left, threshold, missing_right: Option<bool>| Parted {
            n_left,
            test: Test::AtMost { threshold, missing_right: missing_right == Some(true) },
            missing_is_open: missing_right.is_none(),
        };
        match rule {
            Rule::UpTo { cut, missing_right } => {
                // Subtracting one wraps the missing code round to the highest.
                let shift = u32::from(missing_right == Some(true));
                let last_left = cut.key.wrapping_sub(shift);
                // The nearest code on each side, with its row in the low half.
                let (mut below, mut above) = (0, u64::MAX);
                let n_left = part(samples, codes, spare, |code, row| {
                    let mark = u64::from(code.wrapping_sub(shift)) << 32 | u64::from(row);
                    let is_left = code.wrapping_sub(shift) <= last_left;
                    below = below.max(select_unpredictable(is_left, mark, 0));
                    above = above.min(select_unpredictable(is_left, u64::MAX, mark));
                    is_left
                });
                let [low, high] =
                    [below, above].map(|mark| self.x.get(mark as u32 as usize, feature));
                let threshold = match (low.is_nan(), high.is_nan()) {
                    (true, _) => f64::NEG_INFINITY,
                    (_, true) => f64::INFINITY,
                    _ => threshold_between(low, high),
                };
                numeric(n_left, threshold, missing_right)
            }
            Rule::Drawn { threshold, missing_right } => {
                let values = &self.ranks.columns[feature].values;
                let n_left = part(samples, codes, spare, |code, _| {
                    let is_missing_left = (code == MISSING) & (missing_right == Some(false));
                    (values[code as usize] <= threshold) | is_missing_left
                });
                numeric(n_left, threshold, missing_right)
            }
            Rule::Listed(mut listed) => {
                let n_left =
                    part(samples, codes, spare, |code, _| listed.binary_search(&code).is_ok());
                listed.iter_mut().for_each(|code| *code -= 1);
                Parted { n_left, test: Test::OneOf(listed), missing_is_open: false }
            }
        }
    }
}

/// A stable partition without branches: each sample is written to both sides, and one side advances.
#[inline(always)]
fn part(
    samples: &mut [Sample],
    codes: &[u32],
    spare: &mut Vec<Sample>,
    mut is_left: impl FnMut(u32, u32) -> bool,
) -> usize {
    if spare.len() < samples.len() {
        spare.resize(samples.len(), Sample::default());
    }
    let mut n_left = 0;
    for (place, &code) in codes[..samples.len()].iter().enumerate() {
        let sample = samples[place];
        (samples[n_left], spare[place - n_left]) = (sample, sample);
        n_left += usize::from(is_left(code, sample.row));
    }
    let right = &mut samples[n_left..];
    right.copy_from_slice(&spare[..right.len()]);
    n_left
}
