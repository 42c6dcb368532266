//! A model's answers over one or two columns, with the rows on top.

use ml_core::{Moments, Result, math};
use ml_data::{Column, Table};
use ml_plot::words::percent;
use ml_plot::{self as plot, Labelled, Line, Page, Points, Regions};

use crate::report::{about, sample};
use crate::{AnyClassifierModel, Learned, OlsAnalysis, Predictions, TableModel};

const N_POINTS: usize = 400;
const MAX_COLUMNS: usize = 30;
const MAX_CLASSES: usize = 8;
/// The columns that are tried as axes, and the values that one needs to be more than a few stripes.
const MAX_CANDIDATES: usize = 4;
const FEWEST_VALUES: usize = 8;
/// A slice is drawn only if it gives the model's real answer for this share of each class.
const FAITHFUL: f64 = 0.75;

/// The curve of a regressor that has one numeric column, with the band of an OLS fit's `level`.
pub(super) fn add_curve(
    page: &mut Page,
    model: &TableModel,
    train: &Table,
    test: Option<&Table>,
    band: Option<(&OlsAnalysis, f64)>,
) -> Result<()> {
    let [column] = about::used_columns(model, train)?[..] else { return Ok(()) };
    let Some(x) = column.as_numbers() else { return Ok(()) };
    let (name, target) = (column.name(), model.target().unwrap_or_default());
    let tested = test
        .map(|test| Result::<_>::Ok((test.numbers(name)?, test.numbers(target)?)))
        .transpose()?;
    let all = || x.iter().chain(tested.iter().flat_map(|(x, _)| x.iter())).copied();
    let (low, high) = (all().fold(f64::MAX, f64::min), all().fold(f64::MIN, f64::max));
    let shares = (0..=N_POINTS).map(|at| at as f64 / N_POINTS as f64);
    let grid = Vec::from_iter(shares.map(|share| low * (1.0 - share) + high * share));
    let table = Table::new([Column::numbers(name, &grid[..])])?;
    let mut curve =
        Line::new("the model", grid, model.predict(&table)?.numbers().unwrap_or_default());
    // A fit with no rows to spare has no intervals.
    if let Some((Ok(intervals), level)) =
        band.map(|(ols, level)| (ols.intervals(&table, level), level))
    {
        let (low, high) =
            intervals.iter().map(|interval| interval.confidence.into()).unzip::<f64, f64, _, _>();
        curve = curve.band(
            &format!("{} interval of the mean", percent(level).replace(".0%", "%")),
            low,
            high,
        );
    }
    let y = train.numbers(target)?;
    let training = Points { name: if test.is_some() { "training rows" } else { "rows" }, x, y: &y };
    let tested = tested.as_ref().map(|(x, y)| Points { name: "test rows", x, y });
    page.picture(plot::fitted_curve([name, target], &curve, training, tested)?, "");
    Ok(())
}

/// A classifier over two columns, with any others held at their typical values.
struct Slice<'a> {
    model: &'a TableModel,
    axes: [&'a str; 2],
    /// A table of one cell for each other column.
    held: Vec<Table>,
}

impl<'a> Slice<'a> {
    fn new(model: &'a TableModel, columns: &[&Column], axes: [&'a str; 2]) -> Result<Self> {
        let others = columns.iter().filter(|column| !axes.contains(&column.name()));
        Ok(Self { model, axes, held: others.map(|column| typical(column)).collect::<Result<_>>()? })
    }

    fn classify(&self, x: &[f64], y: &[f64]) -> Result<Vec<u32>> {
        let mut grid = vec![Column::numbers(self.axes[0], x), Column::numbers(self.axes[1], y)];
        for value in &self.held {
            grid.extend_from_slice(value.select_rows(&vec![0; x.len()])?.columns());
        }
        classes(self.model, &Table::new(grid)?)
    }

    /// For which share of `rows` it gives the model's `real` answer, in the class where that is lowest.
    fn faithfulness(&self, rows: &Table, real: &[u32]) -> Result<f64> {
        let sliced = self.classify(&rows.numbers(self.axes[0])?, &rows.numbers(self.axes[1])?)?;
        let mut agreed = vec![Moments::default(); self.model.labels().len()];
        real.iter()
            .zip(sliced)
            .for_each(|(&real, own)| agreed[real as usize].push(f64::from(real == own), 1.0));
        Ok(agreed
            .iter()
            .filter(|class| class.weight > 0.0)
            .map(|class| class.mean)
            .fold(1.0, f64::min))
    }

    /// The most faithful over two of the most important numeric columns, if any is faithful enough.
    fn best(
        model: &'a TableModel,
        ranked: &[&Column],
        rows: &'a Table,
    ) -> Result<Option<(Self, f64)>> {
        let (columns, real) = (about::used_columns(model, rows)?, classes(model, rows)?);
        let is_whole = columns.len() == 2;
        if !is_whole && real.iter().all(|&class| class == real[0]) {
            return Ok(None);
        }
        let fewest = if is_whole { 0 } else { FEWEST_VALUES.min(rows.n_rows() / 2) };
        let mut axes = columns.clone();
        axes.retain(|column| column.as_numbers().is_some() && n_values(column) >= fewest);
        axes.sort_by_key(|column| {
            ranked.iter().take_while(|other| other.name() != column.name()).count()
        });
        let mut best: Option<(Self, f64)> = None;
        for (at, up) in axes.iter().enumerate().take(MAX_CANDIDATES) {
            for across in &axes[..at] {
                let slice = Self::new(model, &columns, [across.name(), up.name()])?;
                let share = slice.faithfulness(rows, &real)?;
                if share >= FAITHFUL && best.as_ref().is_none_or(|best| share > best.1) {
                    best = Some((slice, share));
                }
            }
        }
        Ok(best)
    }
}

/// The decision regions over two of the columns, which are `ranked` by importance.
pub(super) fn add_regions(
    page: &mut Page,
    model: &TableModel,
    ranked: &[&Column],
    train: &Table,
    test: Option<&Table>,
) -> Result<()> {
    let (schema, labels) = (model.schema(), model.labels());
    if schema.fields().len() > MAX_COLUMNS
        || labels.len() > MAX_CLASSES
        || !schema.text_fields().is_empty()
    {
        return Ok(());
    }
    let rows = train.select_rows(&sample(train.n_rows(), 1_000))?;
    let Some((slice, share)) = Slice::best(model, ranked, &rows)? else { return Ok(()) };
    let [across, up] = slice.axes;
    let lists = |table: &Table| {
        let (truth, x, y) = (model.truth(table)?, table.numbers(across)?, table.numbers(up)?);
        let codes = truth.classes().map(|classes| classes.codes()).unwrap_or_default();
        // A label that the model never saw has no colour.
        let known = (0..codes.len()).filter(|&row| (codes[row] as usize) < labels.len());
        Result::<(Vec<f64>, Vec<f64>, Vec<u32>)>::Ok(
            known.map(|row| (x[row], y[row], codes[row])).collect(),
        )
    };
    let (training, tested) = (lists(train)?, test.map(lists).transpose()?.unwrap_or_default());
    let [training, test] = [&training, &tested].map(|(x, y, classes)| Labelled { x, y, classes });
    let support = match model.learned() {
        Learned::Classifier { model, .. } if let AnyClassifierModel::Svm(svm) = model.inner() => {
            svm.support_rows()
        }
        _ => &[],
    };
    let mut caption = String::from("The background is the model’s answer at each place.");
    if share < 1.0 && !slice.held.is_empty() {
        caption += &format!(
            " The other columns are held at their typical values, which gives the model’s real answer for at least {} of the rows with each answer.",
            percent(share)
        );
    } else if !slice.held.is_empty() {
        caption += " The other columns are held at their typical values.";
    }
    page.picture(
        Regions { axes: [across, up], labels, training, test, support }
            .draw(|x, y| slice.classify(x, y))?,
        caption,
    );
    Ok(())
}

fn n_values(column: &Column) -> usize {
    column.to_categories().counts().into_iter().filter(|&count| count > 0).count()
}

/// A table of one cell: the column's median or its commonest category.
fn typical(column: &Column) -> Result<Table> {
    let mut rows = Vec::from_iter((0..column.n_rows()).filter(|&row| !column.is_missing(row)));
    let row = if let Some(values) = column.as_numbers() {
        rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        rows.get(rows.len() / 2).copied()
    } else {
        let categories = column.to_categories();
        let commonest = math::argmax(&Vec::from_iter(
            categories.counts().into_iter().map(|count| count as f64),
        ));
        categories.codes().iter().position(|&code| code as usize == commonest)
    };
    Table::new([column.clone()])?.select_rows(&[row.unwrap_or(0)])
}

fn classes(model: &TableModel, table: &Table) -> Result<Vec<u32>> {
    model.predict(table).and_then(Predictions::into_predicted).map(|predicted| predicted.classes)
}
