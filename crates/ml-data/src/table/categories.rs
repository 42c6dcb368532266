//! The values of a column of categories.

use std::sync::Arc;

use crate::spelling::{self, DecimalMark};

/// Text stored as each row's place in a sorted list of the distinct values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Categories {
    pub(super) codes: Vec<u32>,
    pub(super) levels: Arc<[String]>,
}

impl Categories {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// `codes` index `levels`, which may repeat and come in any order. `None` is missing.
    pub(crate) fn new(codes: Vec<u32>, levels: Vec<Option<String>>) -> Self {
        let n_codes = levels.len();
        let mut named: Vec<(f64, String, usize)> = (levels.into_iter().enumerate())
            .filter_map(|(code, level)| Some((0.0, level?, code)))
            .collect();
        let numbers = named.iter().map(|(_, level, _)| spelling::number(level, DecimalMark::Point));
        if let Some(numbers) = numbers.collect::<Option<Vec<f64>>>() {
            named.iter_mut().zip(numbers).for_each(|(level, number)| level.0 = number);
        }
        Self::sorted(codes, named, n_codes).0
    }

    /// `codes` index `levels`, which are distinct and keep their order.
    pub(crate) fn in_order(codes: Vec<u32>, levels: Vec<String>) -> Self {
        Self { codes, levels: levels.into() }
    }

    /// From the key, the text and the code of each level; other codes are missing. Also gives the keys.
    pub(super) fn sorted(
        mut codes: Vec<u32>,
        mut named: Vec<(f64, String, usize)>,
        n_codes: usize,
    ) -> (Self, Vec<f64>) {
        named.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let (mut places, mut levels, mut keys) =
            (vec![Self::MISSING; n_codes], Vec::new(), Vec::new());
        for (key, level, code) in named {
            if levels.last() != Some(&level) {
                levels.push(level);
                keys.push(key);
            }
            places[code] = levels.len() as u32 - 1;
        }
        let place = |code: u32| places.get(code as usize).copied().unwrap_or(Self::MISSING);
        codes.iter_mut().for_each(|code| *code = place(*code));
        (Self { codes, levels: levels.into() }, keys)
    }

    /// Each row's place in [`levels`](Self::levels), or [`MISSING`](Self::MISSING).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The distinct values, in order of number or of time, and otherwise sorted as text.
    /// After rows are selected, some may have none.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// The number of rows at each level.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        let present = self.codes.iter().filter(|&&code| code != Self::MISSING);
        present.for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// The value of each row.
    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        self.codes.iter().map(|&code| self.levels.get(code as usize).map(String::as_str))
    }
}
