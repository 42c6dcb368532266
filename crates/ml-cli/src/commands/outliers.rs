//! `ml outliers`: score how strange each row of a table is.

use std::io;
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::{Pipeline, Predictions, Report, Table, TableModel, Task, rounded};

use crate::args::{ColumnArgs, FitArgs};
use crate::files;
use crate::output::text::{count, duration, grid};
use crate::output::{Output, fitted, predictions, progress};
use crate::report::ReportArgs;

const EXAMPLES: &str = "Examples:
  ml outliers payments.csv
  ml outliers payments.csv --model lof --set contamination=0.01 --scores scored.csv
  ml outliers usual.csv --model one-class-svm --set nu=0.02 --out usual.json";

/// The width, in characters, within which the strangest rows are shown.
const MAX_WIDTH: usize = 110;
const MAX_CELL: usize = 24;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Outliers {
    /// A CSV, Excel, Parquet or JSON Lines file; - is standard input
    data: PathBuf,
    /// isolation-forest, lof, one-class-svm or autoencoder
    #[arg(long, value_name = "NAME", default_value = "isolation-forest")]
    model: String,
    /// How many of the strangest rows to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Write the rows as CSV, each with its score and whether it is an outlier
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
    /// Save the model, for `ml predict` to score new rows
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    fit: FitArgs,
    #[command(flatten)]
    columns: ColumnArgs,
}

impl Outliers {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.report.check(&[("--out", &self.out), ("--scores", &self.scores)], [&self.data])?;
        let pipeline = Pipeline::named(&self.model, Task::Outliers, "")?;
        let pipeline = self.fit.configure(pipeline, &self.columns)?;
        let table = output.time("read", || self.columns.read(&self.data, None))?;
        let design = output.prepare(&pipeline, &table)?;
        let model = output.fit(&design)?;
        let scored =
            output.time("predict", || progress::show("scoring", |_| design.predict(&model)))?;
        if let Some(path) = &self.scores {
            output.save(|| predictions::save(path, table.n_rows(), table.columns(), &scored))?;
        }
        if let Some(path) = &self.out {
            output.save(|| model.save(path))?;
        }
        self.report.write(output, &self.data, || Report::of_outliers(&model, &table, &scored))?;
        if !output.is_json() {
            return Ok(self.print(&table, &model, &scored, output)?);
        }
        let mut object = predictions::to_json(&scored, Default::default());
        fitted::add_model(&mut object, &model, design.left_out(), &model.insights());
        Ok(output.json(object)?)
    }

    fn print(
        &self,
        table: &Table,
        model: &TableModel,
        scored: &Predictions<'_>,
        output: &mut Output,
    ) -> io::Result<()> {
        let Predictions::Outliers { scores, threshold } = scored else { return Ok(()) };
        let n_outliers = scores.iter().filter(|&score| score > threshold).count();
        let share = 100.0 * n_outliers as f64 / scores.len() as f64;
        let rows = files::rows_of(scores.len(), &self.data);
        let mut facts = fitted::facts(rows, model, &model.insights());
        let (found, threshold_text) = (count(n_outliers, "row"), rounded(*threshold, 4));
        facts.push([
            "outliers".into(),
            format!("{found} ({share:.1}%) with a score above {threshold_text}"),
        ]);
        if self.fit.set.is_empty() {
            let hint = match model.settings().get("nu") {
                Some(_) => "--set nu=0.05 leaves at most 5% of the rows outside",
                None => "--set contamination=0.05 marks the strangest 5% instead",
            };
            facts.push([String::new(), hint.into()]);
        }
        let title = format!("Fitted {} in {}", model.name(), duration(output.seconds("fit")));
        output.section(title, grid("ll", facts))?;
        if self.top > 0 {
            output.section(
                "The strangest rows, counted from 1",
                strangest(table, scores, *threshold, self.top),
            )?;
        }
        if let Some(path) = &self.scores {
            output
                .section(format!("Wrote {}", path.display()), "the rows, with score and outlier")?;
        }
        output.saved(self.out.as_deref(), "")
    }
}

/// The `top` rows of highest score, with as many of their columns as fit.
fn strangest(table: &Table, scores: &[f64], threshold: f64, top: usize) -> String {
    let mut rows: Vec<usize> = (0..scores.len()).collect();
    rows.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    rows.truncate(top);
    let cells = |name: &str, cell: &dyn Fn(usize) -> String| -> Vec<String> {
        let shorten = |text: String| match text.char_indices().nth(MAX_CELL) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        };
        std::iter::once(name.to_owned())
            .chain(rows.iter().map(|&row| cell(row)))
            .map(shorten)
            .collect()
    };
    let mut shown = vec![
        cells("row", &|row| (row + 1).to_string()),
        cells("score", &|row| format!("{:.3}", scores[row])),
        cells("outlier", &|row| if scores[row] > threshold { "yes" } else { "no" }.into()),
    ];
    let width =
        |cells: &Vec<String>| 2 + cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
    let mut align = String::from("rrl");
    for column in table.columns() {
        let (side, cells) = match column.as_numbers() {
            Some(values) => ('r', cells(column.name(), &|row| number(values[row]))),
            None => {
                let texts = column.to_categories();
                let text = |row: usize| texts.levels().get(texts.codes()[row] as usize).cloned();
                ('l', cells(column.name(), &|row| text(row).unwrap_or_default()))
            }
        };
        if shown.iter().map(width).sum::<usize>() + width(&cells) > MAX_WIDTH {
            break;
        }
        align.push(side);
        shown.push(cells);
    }
    let lines = (0..=rows.len()).map(|line| shown.iter().map(move |cells| &cells[line]));
    let hidden = match table.columns().len() + 3 - shown.len() {
        0 => String::new(),
        hidden => format!("\nand {} (--scores FILE writes all)", count(hidden, "more column")),
    };
    grid(&align, lines) + &hidden
}

fn number(value: f64) -> String {
    match value.to_string() {
        _ if value.is_nan() => String::new(),
        exact if exact.len() <= 10 => exact,
        _ => rounded(value, 6),
    }
}
