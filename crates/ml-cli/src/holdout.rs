//! The flags that say which rows a model is scored on.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use crate::output::text::count;

const USUAL_SHARE: f64 = 0.2;

#[derive(Args)]
pub(crate) struct HoldoutArgs {
    /// Score on this file, and train on all of DATA
    #[arg(long, value_name = "FILE", conflicts_with = "test_size")]
    pub(crate) test: Option<PathBuf>,
    /// The share of rows to score on; 0 trains and scores on all
    #[arg(long, value_name = "SHARE", default_value_t = USUAL_SHARE, value_parser = share)]
    test_size: f64,
}

impl Default for HoldoutArgs {
    fn default() -> Self {
        Self { test: None, test_size: USUAL_SHARE }
    }
}

impl HoldoutArgs {
    /// The share of DATA to set aside, if any is.
    pub(crate) fn share(&self) -> Option<f64> {
        Some(self.test_size).filter(|&share| share > 0.0 && self.test.is_none())
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or("expected a share of at least 0 and below 1, as 0.2")
}

/// The title of the scores. Without test rows, they are of the training rows.
pub(crate) fn title(n_test: Option<usize>) -> String {
    match n_test {
        Some(n_test) => format!("Scores on {} that it has not seen", count(n_test, "test row")),
        None => "Scores on the training rows, which flatter it".into(),
    }
}

pub(crate) fn rows_json(n_train: usize, n_test: Option<usize>) -> Value {
    json!({ "train": n_train, "test": n_test.unwrap_or(0), "scored": n_test.unwrap_or(n_train) })
}
