//! A table's rows on a plane: in their own units if they have just two, or else by their two
//! principal components.

use ml_core::Result;
use ml_data::Table;
use ml_linear::Pca;
use ml_plot::words::{count, percent};

use super::about::used_columns;
use super::sample;
use crate::{Pipeline, Scale, TableModel};

/// The most rows, and the most cells, that are projected.
const MAX_ROWS: usize = 20_000;
const MAX_CELLS: usize = 1_000_000;

pub(super) struct Map {
    pub(super) axes: [String; 2],
    /// The table's row of each point.
    pub(super) rows: Vec<usize>,
    pub(super) places: [Vec<f64>; 2],
    /// What the axes are, if they are not columns.
    pub(super) caption: String,
}

impl Map {
    /// The rows by the columns that `model` reads. A sample always holds the rows that are `wanted`.
    /// There is no map of free text, or of rows that do not vary.
    pub(super) fn new(
        model: &TableModel,
        table: &Table,
        scale: Scale,
        wanted: &[usize],
    ) -> Result<Option<Self>> {
        let (columns, n_rows) = (used_columns(model, table)?, table.n_rows());
        let numbers: Option<Vec<&[f64]>> =
            columns.iter().map(|column| column.as_numbers()).collect();
        let name = |at: usize| columns[at].name().to_owned();
        let own = |axes, places| Self {
            axes,
            rows: (0..n_rows).collect(),
            places,
            caption: String::new(),
        };
        match numbers.as_deref() {
            Some([x, y]) => return Ok(Some(own([name(0), name(1)], [x.to_vec(), y.to_vec()]))),
            Some([y]) => {
                let numbered = (1..=n_rows).map(|row| row as f64).collect();
                return Ok(Some(own(["Row".into(), name(0)], [numbered, y.to_vec()])));
            }
            _ if !model.schema().text_fields().is_empty() => return Ok(None),
            _ => {}
        }
        let mut rows = sample(n_rows, (MAX_CELLS / model.features().len()).clamp(200, MAX_ROWS));
        rows.extend(wanted);
        rows.sort_unstable();
        rows.dedup();
        let names: Vec<&str> = columns.iter().map(|column| column.name()).collect();
        let others =
            table.columns().iter().map(|column| column.name()).filter(|name| !names.contains(name));
        let pipeline = Pipeline::transform(Pca::new().n_components(2))
            .scale(scale)
            .drop(others)
            .keep(names.clone());
        let drawn = table.select_rows(&rows)?;
        let Ok(pca) = pipeline.fit(&drawn) else { return Ok(None) };
        let shares = pca.insights().components.and_then(|found| found.explained_variance_ratio);
        let (Some(&[first, second]), scores) = (shares.as_deref(), pca.predict(&drawn)?) else {
            return Ok(None);
        };
        let scores = scores.numbers().unwrap_or_default();
        let sampled = match rows.len() < n_rows {
            true => format!(" They are of a sample of {}.", count(rows.len(), "row")),
            false => String::new(),
        };
        Ok(Some(Self {
            axes: [(1, first), (2, second)].map(|(at, share)| component(at, Some(share))),
            rows,
            places: [0, 1].map(|axis| scores.iter().skip(axis).step_by(2).copied().collect()),
            caption: format!(
                "The axes are the two principal components of the {}, which hold {} of the variance, so \
                 rows that look close may be apart.{sampled}",
                count(columns.len(), "column"),
                percent(first + second),
            ),
        }))
    }

    pub(super) fn axes(&self) -> [&str; 2] {
        self.axes.each_ref().map(String::as_str)
    }

    /// The places of the rows that pass a test.
    pub(super) fn of_rows(&self, passes: impl Fn(usize) -> bool) -> [Vec<f64>; 2] {
        self.places.each_ref().map(|places| {
            self.rows
                .iter()
                .zip(places)
                .filter(|(row, _)| passes(**row))
                .map(|(_, &place)| place)
                .collect()
        })
    }
}

/// The title of a component's axis.
pub(super) fn component(number: usize, share: Option<f64>) -> String {
    let share = share.map(|share| format!(" ({})", percent(share))).unwrap_or_default();
    format!("Component {number}{share}")
}
