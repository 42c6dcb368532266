//! What a chain learns from, and is scored on.

use ml_core::{Result, ensure};

/// A sentence with the right label of each word.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    /// The tokens.
    pub words: Vec<String>,
    /// One for each token. An empty label is unknown, and `ADP SCONJ` means either of the two.
    pub labels: Vec<String>,
}

impl Example {
    /// Refuses examples whose words and labels differ in number.
    pub(crate) fn check(examples: &[Self]) -> Result<()> {
        for (at, example) in examples.iter().enumerate() {
            let (words, labels) = (example.words.len(), example.labels.len());
            ensure!(words == labels, Shape, "example {at} has {words} words but {labels} labels");
        }
        Ok(())
    }
}

/// Whether `label` is among those that an example's label stands for.
pub(crate) fn allows(target: &str, label: &str) -> bool {
    target.trim().is_empty() || target.split_whitespace().any(|choice| choice == label)
}

impl<W: Into<String>, L: Into<String>> FromIterator<(W, L)> for Example {
    fn from_iter<I: IntoIterator<Item = (W, L)>>(pairs: I) -> Self {
        let (words, labels) = pairs.into_iter().map(|(w, l)| (w.into(), l.into())).unzip();
        Self { words, labels }
    }
}
