//! How near predicted texts are to the true ones.

use std::fmt;

use ml_core::{Result, ensure};
use serde::Serialize;

use super::TextUnits;

/// The scores of a [`SequenceModel`](super::SequenceModel). They print as a short report.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SequenceScores {
    /// The share of the rows that are exactly right, white space apart.
    pub accuracy: f64,
    /// The tokens to insert, delete or replace, as a share of the true ones; it can pass 1.
    pub token_error_rate: Option<f64>,
    /// What the tokens are.
    pub units: TextUnits,
}

impl SequenceScores {
    /// Compares each of `truth` with its prediction.
    pub fn new(truth: &[&str], predicted: &[String], units: TextUnits) -> Result<Self> {
        let (n_rows, n_predicted) = (truth.len(), predicted.len());
        ensure!(n_rows > 0, Shape, "expected at least 1 row to score, got 0");
        ensure!(n_predicted == n_rows, Shape, "expected {n_rows} predictions, got {n_predicted}");
        let (mut n_right, mut n_edits, mut n_tokens) = (0, 0, 0);
        for (truth, predicted) in truth.iter().zip(predicted) {
            let (truth, predicted) = (tokens(truth, units), tokens(predicted, units));
            n_right += usize::from(truth == predicted);
            n_edits += strsim::generic_levenshtein(&truth, &predicted);
            n_tokens += truth.len();
        }
        let token_error_rate = (n_tokens > 0).then(|| n_edits as f64 / n_tokens as f64);
        Ok(Self { accuracy: n_right as f64 / n_rows as f64, token_error_rate, units })
    }
}

/// Texts, not token numbers, are compared: two unknown tokens need not be the same.
fn tokens(text: &str, units: TextUnits) -> Vec<&str> {
    let words = text.split_whitespace();
    match units {
        TextUnits::Words => words.collect(),
        TextUnits::Characters => {
            let spaced = |word| [" "].into_iter().chain(str::split_inclusive(word, |_| true));
            words.flat_map(spaced).skip(1).collect()
        }
    }
}

impl fmt::Display for SequenceScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = self.token_error_rate.map_or("undefined".into(), |rate| format!("{rate:.4}"));
        writeln!(f, "exactly right     {:.4}", self.accuracy)?;
        write!(f, "token error rate  {rate}  (in {})", self.units)
    }
}
