//! Labels are encoded once, at the edge: algorithms see class numbers.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::estimator::check_target_count;
use crate::{Result, Target, bail, check_weights, ensure};

/// Anything that can name a class: a string, an integer, a `bool`, an enum of your own.
pub trait Label: Clone + Ord + Display + Send + Sync {}

impl<L: Clone + Ord + Display + Send + Sync> Label for L {}

/// The class number of each row. A class may have no rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classes {
    codes: Vec<u32>,
    names: Arc<[String]>,
}

impl Classes {
    /// Numbers the distinct labels in sorted order, and returns them too.
    pub fn encode<L: Label>(y: &[L]) -> (Self, Vec<L>) {
        // New labels wait until they outnumber the known ones, so that few rows are ever sorted.
        let (mut distinct, mut n_sorted): (Vec<&L>, _) = (Vec::new(), 0);
        for (row, label) in y.iter().enumerate() {
            if distinct[..n_sorted].binary_search(&label).is_err() {
                distinct.push(label);
            }
            if distinct.len() > 2 * n_sorted || row + 1 == y.len() {
                distinct.sort();
                distinct.dedup();
                n_sorted = distinct.len();
            }
        }
        let labels: Vec<L> = distinct.into_iter().cloned().collect();
        let codes = y.iter().map(|label| labels.partition_point(|l| l < label) as u32).collect();
        (Self { codes, names: labels.iter().map(L::to_string).collect() }, labels)
    }

    /// Classes from numbers that index `names`.
    pub fn new(codes: Vec<u32>, names: impl Into<Arc<[String]>>) -> Result<Self> {
        let names = names.into();
        if let Some(row) = codes.iter().position(|&code| code as usize >= names.len()) {
            bail!(Data, "row {row} has class {}, but there are {}", codes[row], names.len());
        }
        Ok(Self { codes, names })
    }

    /// The class number of each row.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The name of each class.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of classes, those without rows included.
    pub fn n_classes(&self) -> usize {
        self.names.len()
    }

    /// The total weight of each class; without weights, its number of rows.
    pub fn totals(&self, weights: Option<&[f64]>) -> Vec<f64> {
        let mut totals = vec![0.0; self.n_classes()];
        for (row, &code) in self.codes.iter().enumerate() {
            totals[code as usize] += weights.map_or(1.0, |weights| weights[row]);
        }
        totals
    }
}

impl Target for Classes {
    type Owned = Self;

    fn check(&self, n_rows: usize) -> Result<()> {
        check_target_count(self.codes.len(), n_rows)
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self { codes: rows.iter().map(|&row| self.codes[row]).collect(), names: self.names.clone() }
    }
}

/// How much each class counts in a fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[serde(expecting = "\"none\", \"balanced\" or a weight for each label, as {\"yes\": 3}")]
pub enum ClassWeight {
    /// Every row counts by its own weight.
    #[default]
    None,
    /// Every class gets the same total weight.
    Balanced,
    /// A factor for each label named; the others get 1.
    #[serde(untagged)]
    ByLabel(BTreeMap<String, f64>),
}

impl ClassWeight {
    /// A factor for each label named; the others get 1.
    pub fn by_label<L: Label>(factors: impl IntoIterator<Item = (L, f64)>) -> Self {
        Self::ByLabel(factors.into_iter().map(|(label, w)| (label.to_string(), w)).collect())
    }

    /// Each row's weight times its class's factor, or `None` when all rows count once.
    pub fn apply<'a>(
        &self,
        y: &Classes,
        weights: Option<&'a [f64]>,
    ) -> Result<Option<Cow<'a, [f64]>>> {
        let factors = match self {
            Self::None => return Ok(weights.map(Cow::Borrowed)),
            Self::Balanced => balanced(&y.totals(weights)),
            Self::ByLabel(given) => named(given, y.names())?,
        };
        let weight = |(row, &code): (usize, &u32)| {
            factors[code as usize] * weights.map_or(1.0, |weights| weights[row])
        };
        let weights: Vec<f64> = y.codes.iter().enumerate().map(weight).collect();
        check_weights(&weights, y.codes.len()).map_err(|error| error.at("class_weight"))?;
        Ok(Some(Cow::Owned(weights)))
    }
}

fn balanced(totals: &[f64]) -> Vec<f64> {
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let share = totals.iter().sum::<f64>() / present as f64;
    totals.iter().map(|&total| if total > 0.0 { share / total } else { 0.0 }).collect()
}

fn named(given: &BTreeMap<String, f64>, names: &[String]) -> Result<Vec<f64>> {
    for (label, &factor) in given {
        ensure!(
            names.contains(label),
            Setting,
            "class_weight names {label:?}, but the classes are {}",
            names.join(", ")
        );
        crate::settings::not_negative(&format!("class_weight of {label:?}"), factor)?;
    }
    Ok(names.iter().map(|name| given.get(name).copied().unwrap_or(1.0)).collect())
}
