//! A page on what a fit found: the finding in plain words, then pictures and tables.
//!
//! Scores and counts are of all the rows. Pictures that would be slow to make use a sample.

mod about;
mod bandits;
mod clusters;
mod components;
mod map;
mod outliers;
mod rules;
mod sequences;
mod supervised;

use std::fmt::Display;
use std::path::Path;

pub use bandits::Played;
use ml_core::rand::seq::index;
use ml_core::{Result, seed};
use ml_plot::{Page, words};

/// One self-contained HTML page that opens with what was found. The same fit gives the same page.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report(Page);

impl Report {
    /// Names the data, above the headline.
    pub fn source(mut self, name: impl AsRef<str>) -> Self {
        self.0.topic(name);
        self
    }

    /// Adds reasons for doubt under the finding, such as [`Pipeline::leaks`](crate::Pipeline::leaks).
    pub fn warnings(mut self, warnings: impl IntoIterator<Item: Display>) -> Self {
        warnings.into_iter().for_each(|warning| self.0.warn(sentence(warning)));
        self
    }

    /// The page, for its finding as text, its pictures or its HTML.
    pub fn page(&self) -> &Page {
        &self.0
    }

    /// Writes the page to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.0.save(path)
    }
}

/// Up to `most` of the rows, drawn at random but always the same, in their order.
fn sample(n_rows: usize, most: usize) -> Vec<usize> {
    let mut rows = index::sample(&mut seed::stream(0, 0), n_rows, n_rows.min(most)).into_vec();
    rows.sort_unstable();
    rows
}

/// The places of the `most` highest of `values`, highest first. NaN comes last.
fn highest(values: impl IntoIterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut ranked =
        Vec::from_iter(values.into_iter().map(|value| value.max(f64::MIN)).enumerate());
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(most).map(|(at, _)| at).collect()
}

/// The same places, in their own order.
fn highest_in_order(values: impl IntoIterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut places = highest(values, most);
    places.sort_unstable();
    places
}

/// A clause with a capital letter and a full stop.
fn sentence(clause: impl Display) -> String {
    capitalised(&format!("{}.", clause.to_string().trim_end_matches('.')))
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A score with three decimals, or a dash if it is undefined.
fn score(value: impl Into<Option<f64>>) -> String {
    words::fixed(value.into().unwrap_or(f64::NAN), 3)
}

/// A share as a percentage, or a dash if it is undefined.
fn share(value: impl Into<Option<f64>>) -> String {
    words::percent(value.into().unwrap_or(f64::NAN))
}

/// A quantity with three digits or more, or a dash if it is undefined.
fn amount(value: impl Into<Option<f64>>) -> String {
    words::number(value.into().unwrap_or(f64::NAN), 3)
}
