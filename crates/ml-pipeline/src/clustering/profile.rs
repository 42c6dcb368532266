//! What the rows of each cluster are like.

use std::collections::HashMap;
use std::fmt;

use ml_core::{Moments, Result};
use ml_data::{Column, Table};
use serde::Serialize;

use super::{Clustering, words};
use crate::design::targets;
use crate::rounded;

/// The size of one cluster, and its typical row.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The cluster's label; -1 is the noise.
    pub cluster: i32,
    /// Its number of rows.
    pub size: usize,
    /// One for each of the [`columns`](Clustering::columns), under the rows' weights; `None` if the
    /// cluster has no value there.
    pub values: Vec<Option<Typical>>,
}

/// The typical value of one column in one cluster.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Typical {
    /// Of numbers.
    Number {
        /// The mean.
        mean: f64,
        /// The standard deviation, divided by the count.
        std: f64,
    },
    /// Of categories.
    Category {
        /// The commonest.
        level: String,
        /// Its share of the values.
        share: f64,
    },
    /// Of free text.
    Text {
        /// The terms whose mean weight is furthest above their mean in all the rows.
        words: Vec<String>,
    },
}

impl fmt::Display for Typical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Enough digits to tell apart values, such as years, that vary little for their size.
            Self::Number { mean, std } => {
                let digits = if *std > 0.0 { 2.0 + (mean.abs() / std).log10().ceil() } else { 6.0 };
                f.pad(&rounded(*mean, digits.clamp(3.0, 12.0) as _))
            }
            Self::Category { level, share } => f.pad(&format!("{level} {:.0}%", 100.0 * share)),
            Self::Text { words } => f.pad(&words[..words.len().min(3)].join(", ")),
        }
    }
}

impl Clustering {
    /// The names of the columns that were clustered.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.0.schema().fields().iter().map(|field| field.name.as_str())
    }

    /// The profile of each cluster, in the units of the clustered `table`; that of any noise is last.
    pub fn profiles(&self, table: &Table) -> Result<Vec<Profile>> {
        self.check_rows(table.n_rows())?;
        let weights =
            self.0.weight.as_ref().map(|name| targets::weights(table, name)).transpose()?;
        let k = self.n_clusters();
        let rows = self.labels().iter().enumerate().map(|(row, &label)| {
            (usize::try_from(label).unwrap_or(k), weights.as_ref().map_or(1.0, |all| all[row]))
        });
        let empty = |cluster| Profile { cluster, size: 0, values: Vec::new() };
        let mut profiles: Vec<Profile> = (0..k as i32).chain([-1]).map(empty).collect();
        rows.clone().for_each(|(place, _)| profiles[place].size += 1);
        let columns = self.0.schema().columns(table)?;
        let mut columns =
            Vec::from_iter(columns.iter().map(|column| typicals(column, rows.clone(), k + 1)));
        columns.extend(words::typical(&self.0, table, &Vec::from_iter(rows), k + 1)?);
        for typicals in columns {
            profiles
                .iter_mut()
                .zip(typicals)
                .for_each(|(profile, value)| profile.values.push(value));
        }
        profiles.pop_if(|noise| noise.size == 0);
        Ok(profiles)
    }
}

/// `rows` gives each row's group and weight.
fn typicals(
    column: &Column,
    rows: impl Iterator<Item = (usize, f64)>,
    n_groups: usize,
) -> Vec<Option<Typical>> {
    if let Some(values) = column.as_numbers() {
        let mut moments = vec![Moments::default(); n_groups];
        rows.zip(values).for_each(|((group, weight), &value)| moments[group].push(value, weight));
        let typical = |moments: Moments| {
            let (mean, std) = (moments.mean, moments.variance().sqrt());
            (moments.weight > 0.0).then_some(Typical::Number { mean, std })
        };
        return moments.into_iter().map(typical).collect();
    }
    let categories = column.to_categories();
    let (mut counts, mut totals) = (vec![HashMap::new(); n_groups], vec![0.0; n_groups]);
    for ((group, weight), &code) in rows.zip(categories.codes()) {
        if weight > 0.0 && code != ml_data::Categories::MISSING {
            *counts[group].entry(code).or_insert(0.0) += weight;
            totals[group] += weight;
        }
    }
    let typical = |(counts, total): (HashMap<u32, f64>, f64)| {
        let (code, count) =
            counts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)))?;
        let level = categories.levels()[code as usize].clone();
        Some(Typical::Category { level, share: count / total })
    };
    counts.into_iter().zip(totals).map(typical).collect()
}
