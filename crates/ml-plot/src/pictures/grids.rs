//! Tables of numbers, coloured by their size.

use ml_core::Result;

use super::check_len;
use crate::draw::axis::extent;
use crate::draw::canvas::{Canvas, Text};
use crate::draw::palette::{self, INK, WHITE};
use crate::draw::{WIDTH, legend};
use crate::{Picture, words};

/// The most rows and columns whose labels can still be read.
const MAX_SIDE: usize = 28;
/// Of more classes than that, these many are kept apart.
const MOST_CONFUSED: usize = 14;
const MAX_LABEL: f64 = 140.0;

struct Cell {
    colour: String,
    is_dark: bool,
    text: String,
}

/// Draws the cells with their labels and the titles of both sides, and returns the bottom.
fn draw(
    canvas: &mut Canvas,
    [rows, columns]: [&[String]; 2],
    [down, across]: [&str; 2],
    cell: &dyn Fn(usize, usize) -> Cell,
) -> f64 {
    let size = if rows.len().max(columns.len()) > 18 { 10.5 } else { 12.0 };
    let label = |text| Text::new(text).size(size).fit(MAX_LABEL);
    let widest = |all: &[String]| {
        all.iter().map(|text| Text::new(text).size(size).fit(MAX_LABEL).width()).fold(0.0, f64::max)
    };
    let left = widest(rows) + if down.is_empty() { 10.0 } else { 32.0 };
    let width = ((WIDTH - left) / columns.len() as f64).min(190.0);
    let height =
        (270.0 / rows.len() as f64).clamp(size + 2.0, if down.is_empty() { 54.0 } else { 110.0 });
    let (right, bottom) = (left + width * columns.len() as f64, 2.0 + height * rows.len() as f64);

    let cells = Vec::from_iter(
        (0..rows.len() * columns.len()).map(|at| cell(at / columns.len(), at % columns.len())),
    );
    // In a matrix of counts, those that are too long must not cost the mistakes their figures.
    let fits = |size: &f64| {
        cells.iter().all(|cell| Text::new(&cell.text).size(*size).width() + 2.0 <= width)
    };
    let figure_size = [15.0, 12.0, 10.0]
        .into_iter()
        .filter(|&size| 2.6 * size < height || size <= 12.0)
        .find(fits)
        .or((width >= 18.0 && !down.is_empty()).then_some(10.0));
    for (at, Cell { colour, is_dark, text }) in cells.iter().enumerate() {
        let (x, y) = (
            left + width * (at % columns.len()) as f64,
            2.0 + height * (at / columns.len()) as f64,
        );
        canvas.boxes(&[[[x, y], [x + width - 1.0, y + height - 1.0]]], colour, 1.0);
        if let Some(size) = figure_size
            .filter(|&size| !text.is_empty() && Text::new(text).size(size).width() + 2.0 <= width)
        {
            let text =
                Text::new(text).size(size).centred().colour(if *is_dark { WHITE } else { INK });
            canvas.text([x + width / 2.0 - 0.5, y + height / 2.0], text);
        }
    }
    for (at, name) in rows.iter().enumerate() {
        canvas.text([left - 7.0, 2.0 + height * (at as f64 + 0.5)], label(name).ending());
    }
    let (longest, is_level) = (widest(columns), widest(columns) + 3.0 <= width);
    for (at, name) in columns.iter().enumerate() {
        let x = left + width * (at as f64 + 0.5);
        match is_level {
            true => canvas.text([x, bottom + 11.0], label(name).centred()),
            false => canvas.text([x, bottom + 7.0], label(name).ending().turned(-55.0)),
        }
    }
    let foot = bottom + if is_level { 22.0 } else { 16.0 + 0.82 * longest };

    canvas.text([8.0, bottom / 2.0], Text::new(down).centred().turned(-90.0));
    canvas.text([(left + right) / 2.0, foot + 9.0], Text::new(across).centred());
    foot + 20.0
}

fn check_shape(values: &[Vec<f64>], n_rows: usize, n_columns: usize) -> Result<()> {
    check_len("rows, one for each label", values.len(), n_rows)?;
    values.iter().try_for_each(|row| check_len("values in each row", row.len(), n_columns))
}

/// The `counts` of each true class (a row) and predicted class (a column), shaded by their share of
/// the row. Of over 28 classes, the 14 with the most mistakes stay apart and the rest are pooled.
pub fn confusion_matrix(labels: &[String], counts: &[Vec<f64>]) -> Result<Picture> {
    check_shape(counts, labels.len(), labels.len())?;
    if labels.len() > MAX_SIDE {
        let (names, pooled) = most_confused(labels, counts);
        let omitted = format!(
            "The {MOST_CONFUSED} classes with the most mistakes are drawn; the last cell holds mistakes too."
        );
        return Ok(confusion_matrix(&names, &pooled)?.omitting(Some(omitted)));
    }
    let totals: Vec<f64> = counts.iter().map(|row| row.iter().sum()).collect();
    // The root makes a few mistakes visible beside many right answers.
    let colour = |share: f64| palette::sequential(share.sqrt());
    let cell = |row: usize, column: usize| {
        let count = counts[row][column];
        let share = if count > 0.0 { count / totals[row] } else { 0.0 };
        let is_blank = count == 0.0 && labels.len() > 6;
        let text = if is_blank { String::new() } else { words::number(count, 2) };
        Cell { colour: colour(share), is_dark: share > 0.45, text }
    };
    let mut canvas = Canvas::default();
    let bottom = draw(&mut canvas, [labels; 2], ["Actual", "Predicted"], &cell);
    let bottom =
        legend::ramp(&mut canvas, "Share of the actual class", ["0%", "100%"], colour, bottom);
    Ok(Picture::new("Confusion matrix", [WIDTH, bottom], canvas))
}

fn most_confused(labels: &[String], counts: &[Vec<f64>]) -> (Vec<String>, Vec<Vec<f64>>) {
    let mut mistakes = vec![0.0; labels.len()];
    let cells = || {
        let rows = counts.iter().enumerate();
        rows.flat_map(|(row, counts)| {
            counts.iter().enumerate().map(move |(col, &count)| (row, col, count))
        })
    };
    for (row, column, count) in cells().filter(|(row, column, _)| row != column) {
        mistakes[row] += count;
        mistakes[column] += count;
    }
    let mut kept: Vec<usize> = (0..labels.len()).collect();
    kept.sort_by(|&a, &b| f64::total_cmp(&mistakes[b], &mistakes[a]));
    kept.truncate(MOST_CONFUSED);
    kept.sort_unstable();
    let places = Vec::from_iter(
        (0..labels.len()).map(|class| kept.binary_search(&class).unwrap_or(MOST_CONFUSED)),
    );
    let mut pooled = vec![vec![0.0; MOST_CONFUSED + 1]; MOST_CONFUSED + 1];
    cells().for_each(|(row, column, count)| pooled[places[row]][places[column]] += count);
    let others = format!("({})", words::count(labels.len() - MOST_CONFUSED, "other"));
    (kept.iter().map(|&class| labels[class].clone()).chain([others]).collect(), pooled)
}

/// Values on both sides of zero, such as loadings: a list for each of `rows`, with a value for each
/// of `columns`. `measure` says what they are, and `across` what the columns are. The first 28 of
/// each are drawn.
pub fn heat_map(
    title: &str,
    [measure, across]: [&str; 2],
    rows: &[String],
    columns: &[String],
    values: &[Vec<f64>],
) -> Result<Picture> {
    check_shape(values, rows.len(), columns.len())?;
    let shown = [rows, columns].map(|all| &all[..all.len().min(MAX_SIDE)]);
    let sizes = values.iter().take(MAX_SIDE).flat_map(|row| row.iter().take(MAX_SIDE));
    let largest = extent(sizes.map(|value| value.abs())).map_or(0.0, |ends| ends[1]);
    let decimals = if largest > 1.0 { 1 } else { 2 };
    let cell = |row: usize, column: usize| {
        let value = values[row][column];
        let share = value / largest.max(f64::MIN_POSITIVE);
        let colour = palette::diverging(0.5 + share / 2.0);
        Cell { colour, is_dark: share.abs() > 0.7, text: words::fixed(value, decimals) }
    };
    let mut canvas = Canvas::default();
    let bottom = draw(&mut canvas, shown, ["", across], &cell);
    let [low, high] = [-largest, largest].map(|end| words::fixed(end, decimals));
    let bottom = legend::ramp(&mut canvas, measure, [&low, &high], palette::diverging, bottom);
    let omitted = (rows.len().max(columns.len()) > MAX_SIDE)
        .then(|| format!("The first {MAX_SIDE} rows and columns are drawn."));
    Ok(Picture::new(title, [WIDTH, bottom], canvas).omitting(omitted))
}
