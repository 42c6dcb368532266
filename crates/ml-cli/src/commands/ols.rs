//! `ml ols`: a regression's summary and the tests of its assumptions.

use std::io;
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::linear::{Influence, Interval, OlsRegressor};
use ml_pipeline::ml_core::error;
use ml_pipeline::{CompleteRows, LeftOut, OlsAnalysis, Pipeline, Report, Result, Table, rounded};
use serde_json::{Map, Value, json};

use crate::args::{ColumnArgs, FitArgs};
use crate::files;
use crate::output::text::{count, headed};
use crate::output::{Output, notice, progress};
use crate::report::ReportArgs;

const EXAMPLES: &str = "Examples:
  ml ols startups.csv --target Profit --eliminate 0.05
  ml ols salaries.csv --target Salary --degree 3 --robust --predict new.csv";

const MAX_INFLUENTIAL: usize = 10;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Ols {
    /// A CSV, Excel, Parquet or JSON Lines file; - is standard input
    data: PathBuf,
    /// The column to explain
    #[arg(long, value_name = "COL")]
    target: String,
    /// Add the powers of each numeric column, up to this one
    #[arg(long, value_name = "N", default_value_t = 1)]
    degree: u32,
    /// Fit no constant term
    #[arg(long)]
    no_intercept: bool,
    /// Drop the weakest term while its p-value is above ALPHA
    #[arg(long, value_name = "ALPHA", value_parser = chance)]
    eliminate: Option<f64>,
    /// Use HC3 standard errors, which allow the errors' variance to vary
    #[arg(long)]
    robust: bool,
    /// The level of the intervals; the assumptions are tested at one minus it
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95, value_parser = chance)]
    confidence: f64,
    /// Show the rows of largest Cook's distance; with --json, every row
    #[arg(long)]
    influence: bool,
    /// Predict the rows of this file, with confidence and prediction intervals
    #[arg(long, value_name = "FILE")]
    predict: Option<PathBuf>,
    /// Save the model, for `ml predict`
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    fit: FitArgs,
    #[command(flatten)]
    columns: ColumnArgs,
}

/// Parses a level of significance or confidence.
pub(super) fn chance(text: &str) -> Result<f64, &'static str> {
    let chance = text.parse().ok().filter(|&chance: &f64| chance > 0.0 && chance < 1.0);
    chance.ok_or("expected a number above 0 and below 1, as 0.05 or 0.95")
}

impl Ols {
    fn pipeline(&self) -> Result<Pipeline> {
        let inputs = [&self.data].into_iter().chain(&self.predict);
        files::check_inputs("DATA and --predict", inputs.clone())?;
        self.report.check(&[("--out", &self.out)], inputs)?;
        self.columns.check_target(&self.target)?;
        let ols = OlsRegressor::new().degree(self.degree).fit_intercept(!self.no_intercept);
        let pipeline = Pipeline::regress(&self.target, ols.eliminate(self.eliminate));
        self.fit.configure(pipeline, &self.columns)
    }

    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let pipeline = self.pipeline()?;
        let table = output.time("read", || self.columns.read(&self.data, Some(&self.target)))?;
        let complete = output.time("prepare", || CompleteRows::new(&pipeline, &table))?;
        let design = output.time("prepare", || complete.prepare())?;
        let fit = |context: &_| OlsAnalysis::new(design, context);
        let analysis = output.time("fit", || progress::show("fitting", fit))?;
        complete.left_out().iter().for_each(notice);
        analysis.model().schema().pooled().for_each(notice);
        let omitted = omitted(&complete, &table);
        omitted.iter().for_each(notice);

        // Rows are counted from 1 below the header, whether or not they were fitted.
        let number = |at: usize| complete.rows()[at] + 1;
        let summary = analysis.summary(self.confidence, self.robust).or_else(|error| {
            let alone = analysis.influence()?.iter().position(Influence::decides_itself);
            Err(alone.map_or(error, |at| {
                let cause = "decides its own fitted value, so HC3 errors are undefined";
                error!(
                    Data,
                    "row {} {cause}; remove it or the column that singles it out",
                    number(at)
                )
            }))
        })?;
        let alpha = (1e12 * (1.0 - self.confidence)).round() / 1e12;
        let check = || progress::show("checking", |_| analysis.diagnostics(alpha));
        let diagnostics = output.time("diagnostics", check)?;
        let influence = self.influence.then(|| analysis.influence()).transpose()?;
        let mut intervals = None;
        if let Some(path) = &self.predict {
            let new = output
                .time("read", || self.columns.format.read(path, analysis.model().reader()))?;
            intervals = Some(output.time("predict", || analysis.intervals(&new, self.confidence))?);
        }
        if let Some(path) = &self.out {
            output.save(|| analysis.model().save(path))?;
        }
        self.report.write(output, &self.data, || {
            Report::of_ols(&complete, &analysis, &summary, &diagnostics)
        })?;
        let farthest = diagnostics.most_influential.map(|(at, distance)| (number(at), distance));

        if output.is_json() {
            let mut object = json!(summary);
            object["target"] = json!(analysis.model().target());
            object["eliminated"] =
                summary.eliminated.iter().map(|step| step.name.as_str()).collect();
            object["elimination_steps"] = json!(summary.eliminated);
            object["diagnostics"] = json!(diagnostics);
            object["diagnostics"]["most_influential"] = json!(
                farthest.map(|(row, distance)| json!({ "row": row, "cooks_distance": distance }))
            );
            object["left_out"] = complete.left_out().iter().map(LeftOut::name).collect();
            object["incomplete_rows"] = json!(table.n_rows() - complete.rows().len());
            let gaps =
                complete.incomplete().iter().map(|(name, count)| (name.clone(), json!(count)));
            object["missing"] = gaps.collect::<Map<_, _>>().into();
            if let Some(rows) = influence {
                let numbered = |(at, row): (usize, &Influence)| {
                    let mut row = json!(row);
                    row["row"] = json!(number(at));
                    row
                };
                object["influence"] = rows.iter().enumerate().map(numbered).collect::<Value>();
            }
            if let Some(intervals) = intervals {
                object["predictions"] = json!(intervals);
            }
            return Ok(output.json(object)?);
        }
        let title = format!("Regression of {} in {}", self.target, files::name_of(&self.data));
        let omitted = omitted.map(|note| format!("\nThe fit {note}.")).unwrap_or_default();
        output.section(title, format_args!("{summary}{omitted}"))?;
        let sway = farthest.filter(|&(_, distance)| distance > 1.0).map(|(row, distance)| {
            format!(
                "Row {row} sways the fit (Cook's distance {}); see --influence.",
                rounded(distance, 3)
            )
        });
        output.section("Assumptions", format_args!("{diagnostics}{}", sway.unwrap_or_default()))?;
        influence.iter().try_for_each(|rows| print_influence(output, rows, number))?;
        intervals.iter().try_for_each(|rows| self.print_intervals(output, rows))?;
        Ok(output.saved(self.out.as_deref(), "")?)
    }

    fn print_intervals(&self, output: &mut Output, intervals: &[Interval]) -> io::Result<()> {
        let header = ["row", "prediction", "mean from", "to", "one row from", "to"];
        let rows = intervals.iter().zip(1_usize..).map(|(interval, row)| {
            let ends = interval.confidence.into_iter().chain(interval.new_row);
            let values = [interval.prediction].into_iter().chain(ends);
            [row.to_string()].into_iter().chain(values.map(|value| rounded(value, 6)))
        });
        let kind = if self.robust { " classical" } else { "" };
        let title =
            format!("Predictions, with{kind} {}% intervals", (1e8 * self.confidence).round() / 1e6);
        output.section(title, headed("rrrrrr", header, rows))
    }
}

/// Which rows were left out, and why.
fn omitted(complete: &CompleteRows<'_>, table: &Table) -> Option<String> {
    let gaps = complete.incomplete().iter().map(|(name, count)| format!("{count} in {name}"));
    let (gaps, n_rows) = (gaps.collect::<Vec<_>>().join(", "), table.n_rows());
    let n_omitted = n_rows - complete.rows().len();
    (n_omitted > 0).then(|| {
        format!("left out {n_omitted} of {} for missing values ({gaps})", count(n_rows, "row"))
    })
}

fn print_influence(
    output: &mut Output,
    rows: &[Influence],
    number: impl Fn(usize) -> usize,
) -> io::Result<()> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    // A row without a distance decides its own fitted value, and so comes first.
    let distance = |&at: &usize| rows[at].cooks_distance.unwrap_or(f64::INFINITY);
    order.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
    let header = ["row", "residual", "standardised", "leverage", "Cook's distance"];
    let row = |&at: &usize| {
        let Influence { residual, leverage, standardised, cooks_distance, .. } = rows[at];
        let [a, b, c, d] = [Some(residual), standardised, Some(leverage), cooks_distance]
            .map(|value| value.map_or("-".into(), |value| rounded(value, 4)));
        [number(at).to_string(), a, b, c, d]
    };
    let rows = order.iter().take(MAX_INFLUENTIAL).map(row);
    output.section("The most influential rows", headed("rrrrr", header, rows))
}
