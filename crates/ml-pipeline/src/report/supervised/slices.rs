//! A model's answers over one or two columns, with the rows on top.

use ml_core::{Result, math};
use ml_data::{Column, Table};
use ml_plot::words::percent;
use ml_plot::{self as plot, Labelled, Line, Page, Points, Regions};

use crate::report::{about, sample};
use crate::{AnyClassifierModel, Learned, OlsAnalysis, Predictions, TableModel};

const N_POINTS: usize = 400;
const MAX_COLUMNS: usize = 30;
const MAX_CLASSES: usize = 8;
/// A slice is drawn only if it gives the model's real answer for this share of the rows.
const FAITHFUL: f64 = 0.85;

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

/// The regions over the two most important numeric columns, with any others at their typical values.
pub(super) fn add_regions(
    page: &mut Page,
    model: &TableModel,
    ranked: &[&Column],
    train: &Table,
    test: Option<&Table>,
) -> Result<()> {
    let rows = train.select_rows(&sample(train.n_rows(), 1_000))?;
    let (columns, labels) = (about::used_columns(model, &rows)?, model.labels());
    if columns.len() > MAX_COLUMNS
        || labels.len() > MAX_CLASSES
        || !model.schema().text_fields().is_empty()
    {
        return Ok(());
    }
    let varies = |name: &&str| {
        let is_numeric =
            |column: &&&Column| column.name() == *name && column.as_numbers().is_some();
        columns
            .iter()
            .find(is_numeric)
            .is_some_and(|column| columns.len() == 2 || n_values(column) > 2)
    };
    let mut names = ranked.iter().chain(&columns).map(|column| column.name()).filter(varies);
    let Some(across) = names.next() else { return Ok(()) };
    let Some(up) = names.find(|&name| name != across) else { return Ok(()) };

    let others = columns.iter().filter(|column| ![across, up].contains(&column.name()));
    let typical = others.map(|&column| typical(column)).collect::<Result<Vec<_>>>()?;
    let classify = |x: &[f64], y: &[f64]| {
        let mut grid = vec![Column::numbers(across, x), Column::numbers(up, y)];
        for value in &typical {
            grid.extend_from_slice(value.select_rows(&vec![0; x.len()])?.columns());
        }
        classes(model, &Table::new(grid)?)
    };
    let (sliced, real) =
        (classify(&rows.numbers(across)?, &rows.numbers(up)?)?, classes(model, &rows)?);
    let agreement =
        sliced.iter().zip(&real).filter(|(a, b)| a == b).count() as f64 / real.len() as f64;
    if agreement < FAITHFUL
        || (!typical.is_empty() && sliced.iter().all(|&class| class == sliced[0]))
    {
        return Ok(());
    }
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
    if !typical.is_empty() {
        caption += &format!(
            " The other columns are held at their typical values, which gives the model’s real answer for {} of the rows.",
            percent(agreement)
        );
    }
    page.picture(
        Regions { axes: [across, up], labels, training, test, support }.draw(classify)?,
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
