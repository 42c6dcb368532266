//! The page on a table's strangest rows.

use ml_core::{Moments, Result, bail, ensure};
use ml_data::{Column, Table};
use ml_plot::words::{count, fixed, number, percent, shortened};
use ml_plot::{self as plot, Page, Points};

use super::map::Map;
use super::{Report, about, amount, highest, sample};
use crate::{Predictions, Scale, TableModel};

const MAX_ROWS: usize = 15;
const MAX_COLUMNS: usize = 7;
/// The distance from its column's mean, in standard deviations, at which a value is pointed out.
const FAR: f64 = 2.0;

impl Report {
    /// The outliers of `table`, as a detector has `scored` its rows.
    pub fn of_outliers(
        model: &TableModel,
        table: &Table,
        scored: &Predictions<'_>,
    ) -> Result<Self> {
        let Predictions::Outliers { scores, threshold } = scored else {
            bail!(Unsupported, "{} gives no outlier scores", model.name());
        };
        let (n_rows, n_scores) = (table.n_rows(), scores.len());
        ensure!(
            n_rows == n_scores && n_rows > 0,
            Shape,
            "expected scores for {n_rows} rows, got {n_scores}"
        );
        let n_outliers = scores.iter().filter(|&score| score > threshold).count();
        let ranked = highest(scores.iter().copied(), n_rows);
        let [top, usual, limit] =
            [scores[ranked[0]], scores[ranked[n_rows / 2]], *threshold].map(amount);

        let rows = count(n_rows, "row");
        let mut page = Page::new(match n_outliers {
            0 => format!("No outliers were found among {rows}"),
            1 => format!("1 of {rows} is marked as an outlier"),
            _ => format!("{} of {rows} are marked as outliers", amount(n_outliers as f64)),
        });
        page.topic("Outliers");
        page.topic(model.name());
        let strangest = amount(ranked[0] as f64 + 1.0);
        page.say(format!(
            "Each row has a score for how strange it is, and those above {limit} are marked. The \
             strangest, row {strangest}, scores {top}, against {usual} for the typical row."
        ));
        if let Some(key) =
            ["contamination", "nu"].into_iter().find(|&key| model.settings()[key].is_number())
        {
            page.warn(format!("The share of outliers follows from the setting {key}; it was not found in the data."));
        }
        about::warn_unless_converged(&mut page, model);
        page.tile(
            "Outliers",
            amount(n_outliers as f64),
            format!("{} of the rows", percent(n_outliers as f64 / n_rows as f64)),
        );
        page.tile("Highest score", top, format!("row {strangest}"));
        page.tile("Threshold", &limit, "");
        page.tile("Median score", usual, "");

        page.section("The strangest rows");
        let line = format!("threshold: {limit}");
        let histogram = plot::histogram(
            "Scores",
            "Score; higher is stranger",
            scores,
            Some((&line, *threshold)),
        );
        page.picture(histogram, "True outliers lie beyond a gap, and not just in the tail.");
        let wanted = Vec::from_iter(sample(n_outliers, 500).into_iter().map(|rank| ranked[rank]));
        if let Some(map) = Map::new(model, table, Scale::Standard, &wanted)? {
            let [usual, marked] =
                [false, true].map(|is_out| map.of_rows(|row| (scores[row] > *threshold) == is_out));
            let [usual, marked] = [("usual", &usual), ("outlier", &marked)]
                .map(|(name, [x, y])| Points { name, x, y });
            page.picture(
                plot::scatter("Where they lie", map.axes(), usual, Some(marked))?,
                &map.caption,
            );
        }
        about::losses(&mut page, &model.insights())?;
        add_rows(&mut page, model, table, scores, &ranked[..n_rows.min(MAX_ROWS)])?;
        about::add(&mut page, model, table, &amount(n_rows as f64))?;
        Ok(Self(page))
    }
}

fn add_rows(
    page: &mut Page,
    model: &TableModel,
    table: &Table,
    scores: &[f64],
    rows: &[usize],
) -> Result<()> {
    let used = about::used_columns(model, table)?;
    let numeric = used.iter().filter_map(|column| Some((column.name(), column.as_numbers()?)));
    let numeric =
        Vec::from_iter(numeric.map(|(name, values)| (name, values, Moments::of(values, None))));
    let farthest = |row: usize| {
        let distances = numeric
            .iter()
            .map(|(name, values, all)| (name, (values[row] - all.mean) / all.variance().sqrt()));
        let (name, distance) = distances
            .filter(|(_, far)| far.abs() >= FAR)
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let side = if distance > 0.0 { "above" } else { "below" };
        Some(format!("{}: {} SD {side}", shortened(name, 32), fixed(distance.abs(), 1)))
    };
    let picked = table.select_rows(rows)?;
    let shown = &picked.columns()[..picked.columns().len().min(MAX_COLUMNS)];
    let header = Vec::from_iter(
        ["Row", "Score", "Most unusual number"].into_iter().chain(shown.iter().map(Column::name)),
    );
    let mut listing = plot::Table::new("The rows of highest score", &header);
    for (at, &row) in rows.iter().enumerate() {
        let first =
            [amount(row as f64 + 1.0), amount(scores[row]), farthest(row).unwrap_or("–".into())];
        listing.row(first.into_iter().chain(shown.iter().map(|column| cell(column, at))));
    }
    let first =
        if shown.len() < table.columns().len() { " These are the first columns." } else { "" };
    page.table(
        listing,
        format!(
            "Rows are counted from 1. SD is standard deviations from the column’s mean.{first}"
        ),
    );
    Ok(())
}

/// A value as it was written, unless that is long.
fn cell(column: &Column, row: usize) -> String {
    let categories = column.to_categories();
    match (categories.iter().nth(row).flatten(), column.as_numbers()) {
        (None, _) => "–".into(),
        (Some(text), Some(values)) if text.len() > 12 => number(values[row], 6),
        (Some(text), _) => shortened(text, 60),
    }
}
