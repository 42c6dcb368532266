//! What the rows of each cluster are like, and what sets them apart.

use std::borrow::Cow;

use ml_core::{Moments, Result};
use ml_data::{Column, Table};
use ml_plot::words::{listed, percent, quoted, shortened};
use ml_plot::{self as plot, Page};

use crate::report::{amount, highest, highest_in_order};
use crate::{Clustering, Profile, Typical};

const MAX_CLUSTERS: usize = 16;
const MAX_COLUMNS: usize = 6;
/// The distance from the mean, in standard deviations, at which a cluster is called high or low.
const APART: f64 = 0.5;

/// The clusters that are shown, with each column's distance from the mean of all rows.
pub(super) struct Profiles<'a> {
    pub(super) all: Vec<Profile>,
    pub(super) columns: Vec<Cow<'a, Column>>,
    /// The places of the largest clusters, in the order of their labels.
    shown: Vec<usize>,
    /// By cluster and column, in standard deviations; NaN for what is not a number.
    distances: Vec<Vec<f64>>,
}

impl<'a> Profiles<'a> {
    pub(super) fn new(found: &Clustering, table: &'a Table) -> Result<Self> {
        let (all, weights) = (found.profiles(table)?, found.0.weights(table)?);
        let mut columns = found.0.schema().columns(table)?;
        for field in found.0.schema().text_fields() {
            columns.push(Cow::Borrowed(table.column(&field.name)?));
        }
        let overall = |column: &Cow<'_, Column>| {
            Moments::of(
                column.as_numbers().unwrap_or_default(),
                column.as_numbers().and(weights.as_deref()),
            )
        };
        let overall: Vec<Moments> = columns.iter().map(overall).collect();
        let distance = |(value, all): (&Option<Typical>, &Moments)| match value {
            Some(Typical::Number { mean, .. }) => (mean - all.mean) / all.variance().sqrt(),
            _ => f64::NAN,
        };
        let distances =
            all.iter().map(|one| one.values.iter().zip(&overall).map(distance).collect()).collect();
        let shown = highest_in_order(all.iter().map(|profile| profile.size as f64), MAX_CLUSTERS);
        Ok(Self { all, columns, shown, distances })
    }

    /// The columns in which the clusters differ most, in the table's order.
    pub(super) fn telling(&self, most: usize) -> Vec<usize> {
        let between = |col: usize| {
            let clusters = self.all.iter().zip(&self.distances);
            clusters.map(|(profile, row)| profile.size as f64 * row[col].powi(2).max(0.0)).sum()
        };
        highest_in_order((0..self.columns.len()).map(between), most)
    }

    /// What sets a cluster apart, as `high income and low age`.
    pub(super) fn traits(&self, at: usize) -> String {
        let (distances, values) = (&self.distances[at], &self.all[at].values);
        let name = |col: usize| shortened(self.columns[col].name(), 32);
        let far = highest(distances.iter().map(|distance| distance.abs()), 3).into_iter();
        let numbers = far.filter(|&col| distances[col].abs() >= APART).map(|col| {
            format!("{} {}", if distances[col] > 0.0 { "high" } else { "low" }, name(col))
        });
        let others = values.iter().enumerate().filter_map(|(col, value)| match value.as_ref()? {
            Typical::Category { level, share } if *share >= 0.9 => {
                let differs = |other: &Profile| !matches!(&other.values[col], Some(Typical::Category { level: own, .. }) if own == level);
                self.all.iter().any(differs).then(|| format!("{} {}", name(col), quoted(level)))
            }
            words @ Typical::Text { .. } => Some(format!("words such as {words}")),
            _ => None,
        });
        listed(numbers.chain(others).take(3), 3)
    }

    fn name(&self, at: usize) -> String {
        if self.all[at].cluster < 0 { "noise".into() } else { at.to_string() }
    }

    pub(super) fn add_heat_map(&self, page: &mut Page) -> Result<()> {
        let mut cols = self.telling(14);
        cols.retain(|&col| self.distances.iter().any(|row| row[col].is_finite()));
        if cols.is_empty() || self.all.len() < 2 {
            return Ok(());
        }
        let columns = Vec::from_iter(cols.iter().map(|&col| self.columns[col].name().to_owned()));
        let clusters = Vec::from_iter(self.shown.iter().map(|&at| self.name(at)));
        let of_column =
            |&col: &usize| self.shown.iter().map(|&at| self.distances[at][col]).collect();
        let values = Vec::from_iter(cols.iter().map(of_column));
        let picture = plot::heat_map(
            "How each cluster differs",
            ["Standard deviations", "Cluster"],
            &columns,
            &clusters,
            &values,
        )?;
        page.picture(picture, "How far the mean of each cluster lies from the mean of all rows.");
        Ok(())
    }

    pub(super) fn add_table(&self, page: &mut Page, n_rows: usize) {
        let cols = self.telling(MAX_COLUMNS);
        let names = cols.iter().map(|&col| self.columns[col].name());
        let header =
            Vec::from_iter(["Cluster", "Rows", "Share", "Stands out by"].into_iter().chain(names));
        let mut table = plot::Table::new("The typical row of each cluster", &header);
        for &at in &self.shown {
            let Profile { size, values, .. } = &self.all[at];
            let typical =
                |&col: &usize| values[col].as_ref().map_or("–".into(), ToString::to_string);
            let traits = Some(self.traits(at)).filter(|traits| !traits.is_empty());
            let first = [
                self.name(at),
                amount(*size as f64),
                percent(*size as f64 / n_rows as f64),
                traits.unwrap_or("nothing much".into()),
            ];
            table.row(first.into_iter().chain(cols.iter().map(typical)));
        }
        let mut caption =
            String::from("Numbers are means, and a category is the commonest, with its share.");
        if self.shown.len() < self.all.len() {
            caption += &format!(" These are the {MAX_CLUSTERS} largest clusters.");
        }
        if cols.len() < self.columns.len() {
            caption += &format!(" The columns are the {MAX_COLUMNS} whose means differ most.");
        }
        page.table(table, caption);
    }
}
