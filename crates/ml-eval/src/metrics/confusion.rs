//! The confusion matrix, and the metrics of predicted labels that follow from it.

use std::collections::BTreeSet;
use std::fmt;

use ml_core::scores::check_pairs;
use ml_core::{Label, Result, ensure};
use serde::Serialize;

use super::{Average, ClassLine, ClassReport, mean_of_classes};

/// A matrix for more would take gigabytes, and so many labels are measurements, not classes.
const MAX_LABELS: usize = 10_000;

/// The weight of the rows with each true label (a row of the matrix) and predicted label (a column).
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ConfusionMatrix<L = String> {
    labels: Vec<L>,
    counts: Vec<Vec<f64>>,
}

/// The weight of one class's rows.
#[derive(Clone, Copy, Default)]
struct Tally {
    right: f64,
    actual: f64,
    predicted: f64,
}

impl Tally {
    fn both(self) -> f64 {
        self.actual / 2.0 + self.predicted / 2.0
    }

    fn right_among(self, whole: f64) -> Option<f64> {
        (whole > 0.0).then(|| self.right / whole)
    }
}

impl<L: Label> ConfusionMatrix<L> {
    /// Counts the rows. The labels are all that occur on either side, in sorted order.
    pub fn new(truth: &[L], predicted: &[L], weights: Option<&[f64]>) -> Result<Self> {
        Self::with_labels(truth, predicted, &[], weights)
    }

    /// As [`new`](Self::new), with a row and column for each of `labels` even if it never occurs.
    pub fn with_labels(
        truth: &[L],
        predicted: &[L],
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        check_pairs(truth.len(), predicted.len(), weights)?;
        let mut distinct = BTreeSet::new();
        distinct.extend(truth.iter().chain(predicted).chain(labels));
        let n_labels = distinct.len();
        ensure!(
            n_labels <= MAX_LABELS,
            Limit,
            "{n_labels} distinct labels are past a confusion matrix's limit of {MAX_LABELS}"
        );
        let labels: Vec<L> = distinct.into_iter().cloned().collect();
        let place = |label: &L| labels.partition_point(|other| other < label);
        let mut counts = vec![vec![0.0; n_labels]; n_labels];
        for (row, (truth, predicted)) in truth.iter().zip(predicted).enumerate() {
            counts[place(truth)][place(predicted)] += weights.map_or(1.0, |weights| weights[row]);
        }
        Ok(Self { labels, counts })
    }

    /// The labels of the rows, and of the columns.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The counts, by true and then by predicted label.
    pub fn counts(&self) -> &[Vec<f64>] {
        &self.counts
    }

    /// The share of predictions that are right.
    pub fn accuracy(&self) -> f64 {
        let all = pooled(&self.tallies());
        all.right / all.actual
    }

    /// The mean recall of the classes that have rows.
    pub fn balanced_accuracy(&self) -> f64 {
        self.recall(Average::Macro).expect("some class has rows")
    }

    /// The precision, recall and F1 of each class.
    pub fn report(&self) -> ClassReport<L> {
        let line = |(label, class): (&L, Tally)| ClassLine {
            label: label.clone(),
            precision: class.right_among(class.predicted),
            recall: class.right_among(class.actual),
            f1: class.right_among(class.both()),
            support: class.actual,
        };
        ClassReport { classes: self.labels.iter().zip(self.tallies()).map(line).collect() }
    }

    /// The share of a class's predictions that are right; `None` if it is never predicted.
    pub fn precision(&self, average: Average<L>) -> Option<f64> {
        self.averaged(average, |class| class.predicted, |class| class.actual + class.predicted)
    }

    /// The share of a class's rows that are found; `None` if it has none.
    /// Averages leave such classes out, so the macro average is the balanced accuracy.
    pub fn recall(&self, average: Average<L>) -> Option<f64> {
        self.averaged(average, |class| class.actual, |class| class.actual)
    }

    /// The harmonic mean of precision and recall; `None` for a class that occurs on neither side.
    pub fn f1(&self, average: Average<L>) -> Option<f64> {
        self.averaged(average, Tally::both, Tally::both)
    }

    /// Matthews' correlation coefficient; `None` if either side holds a single class.
    pub fn mcc(&self) -> Option<f64> {
        let classes = self.tallies();
        let total = pooled(&classes).actual;
        let sum = |term: fn(Tally) -> f64| -> f64 {
            let share = |c: &Tally| Tally {
                right: c.right / total,
                actual: c.actual / total,
                predicted: c.predicted / total,
            };
            classes.iter().map(share).map(term).sum()
        };
        let varies = |side: fn(&Tally) -> f64| classes.iter().filter(|c| side(c) > 0.0).count() > 1;
        let covariance = sum(|c| c.right - c.actual * c.predicted);
        let variances =
            sum(|c| c.actual * (1.0 - c.actual)) * sum(|c| c.predicted * (1.0 - c.predicted));
        (varies(|c| c.actual) && varies(|c| c.predicted))
            .then(|| (covariance / variances.sqrt()).clamp(-1.0, 1.0))
    }

    /// Averages `right / whole`. The macro average is over the classes with some `presence`.
    fn averaged(
        &self,
        average: Average<L>,
        whole: fn(Tally) -> f64,
        presence: fn(Tally) -> f64,
    ) -> Option<f64> {
        let ratio = |class: Tally| class.right_among(whole(class));
        let classes = self.tallies();
        match average {
            Average::Binary(label) => ratio(classes[self.labels.binary_search(&label).ok()?]),
            Average::Micro => ratio(pooled(&classes)),
            Average::Weighted => mean_of_classes(classes.iter().map(|&c| (ratio(c), c.actual))),
            Average::Macro => {
                mean_of_classes(classes.iter().map(|&c| (ratio(c), f64::from(presence(c) > 0.0))))
            }
        }
    }

    fn tallies(&self) -> Vec<Tally> {
        let mut classes = vec![Tally::default(); self.labels.len()];
        for (class, row) in self.counts.iter().enumerate() {
            (classes[class].right, classes[class].actual) = (row[class], row.iter().sum());
            classes.iter_mut().zip(row).for_each(|(column, count)| column.predicted += count);
        }
        classes
    }
}

fn pooled(classes: &[Tally]) -> Tally {
    let total = classes.iter().map(|class| class.actual).sum();
    Tally { right: classes.iter().map(|class| class.right).sum(), actual: total, predicted: total }
}

impl<L: Label> fmt::Display for ConfusionMatrix<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.counts.iter().flatten().all(|count| count.fract() == 0.0);
        let largest = self.counts.iter().flatten().fold(0.0, |top: f64, &count| top.max(count));
        let decimals = if whole { 0 } else { (3.0 - largest.log10().floor()) as usize };
        // A line break in a label would break the table.
        let names =
            self.labels.iter().map(|label| label.to_string().replace(char::is_control, " "));
        let corner = std::iter::once("true \\ predicted".to_string());
        let mut lines = vec![Vec::from_iter(corner.chain(names.clone()))];
        for (name, row) in names.zip(&self.counts) {
            let counts = row.iter().map(|count| format!("{count:.decimals$}"));
            lines.push(std::iter::once(name).chain(counts).collect());
        }
        let width = |col: usize| lines.iter().map(|line| line[col].chars().count()).max();
        let widths: Vec<usize> = (0..lines.len()).filter_map(width).collect();
        for (row, line) in lines.iter().enumerate() {
            write!(f, "{}{:<2$}", if row == 0 { "" } else { "\n" }, line[0], widths[0])?;
            for (cell, width) in line.iter().zip(&widths).skip(1) {
                write!(f, "  {cell:>width$}")?;
            }
        }
        Ok(())
    }
}
