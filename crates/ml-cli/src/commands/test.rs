//! `ml test`: a hypothesis test on columns of a table.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ml_pipeline::eval::hypothesis::{self, Alternative, Outcome};
use ml_pipeline::ml_core::{Moments, bail, ensure};
use ml_pipeline::{CrossTable, Reader, Result, Sample, Table, rounded};
use serde_json::{Value, json};

use super::ols::chance;
use crate::args::FormatArgs;
use crate::output::text::{count, grid};
use crate::output::{Output, notice};

const EXAMPLES: &str = "Examples:
  ml test t penguins.csv --columns body_mass_g --mean 4200
  ml test welch penguins.csv --columns body_mass_g --by sex
  ml test paired trial.csv --columns after,before --alternative less
  ml test chi-squared penguins.csv --columns species,island";

/// Larger tables of counts are not printed.
const MAX_SHOWN: usize = 20;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Test {
    /// The test
    test: Kind,
    /// A CSV, Excel, Parquet or JSON Lines file; - is standard input
    data: PathBuf,
    /// The columns to test or compare
    #[arg(long, alias = "column", value_name = "A,B", value_delimiter = ',', required = true)]
    columns: Vec<String>,
    /// Compare the groups that this column makes of one other
    #[arg(long, value_name = "COL")]
    by: Option<String>,
    /// Compare only these groups, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "by")]
    groups: Vec<String>,
    /// The mean that the t test tests [default: 0]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    mean: Option<f64>,
    /// The significance level
    #[arg(long, value_name = "LEVEL", default_value_t = 0.05, value_parser = chance)]
    alpha: f64,
    /// What counts as evidence: a first sample that is different, less or greater
    #[arg(long, value_name = "SIDE", default_value = "two-sided")]
    alternative: Side,
    /// Leave Yates's correction out of chi-squared on a 2 by 2 table
    #[arg(long)]
    no_correction: bool,
    /// The shuffles of a permutation test
    #[arg(long, value_name = "N", default_value_t = 9999)]
    resamples: usize,
    /// The seed of the shuffles
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Is the mean of one column --mean?
    T,
    /// Do two columns differ on average within rows?
    Paired,
    /// Do two samples have equal means?
    Welch,
    /// Do several samples have equal means?
    Anova,
    /// Does one of two samples tend to be higher?
    MannWhitney,
    /// Do two samples differ in mean more than shuffles of them do?
    Permutation,
    /// Are two categorical columns independent, or one's categories equally common?
    ChiSquared,
    /// Do two paired yes-or-no columns have equal rates?
    Mcnemar,
}

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    TwoSided,
    Less,
    Greater,
}

/// What was tested, for the report.
enum Data {
    Samples(Vec<Sample>),
    Counts(CrossTable),
}

impl Test {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.check_usage()?;
        let reader = match self.test {
            Kind::ChiSquared | Kind::Mcnemar => Reader::new().categorical(self.names()),
            _ => Reader::new().numeric(&self.columns).categorical(&self.by),
        };
        let all = output.time("read", || self.format.read(&self.data, reader))?;
        let (outcome, data, n_missing) = output.time("test", || self.test(&all))?;
        if n_missing > 0 {
            notice(format_args!("left out {} with a missing value", count(n_missing, "row")));
        }
        let describe = |sample: &Sample| {
            let moments = Moments::of(&sample.values, None);
            let sd = (moments.squares / (moments.weight - 1.0)).sqrt();
            (sample.name.clone(), sample.values.len(), moments.mean, sd)
        };
        if output.is_json() {
            let mut object = json!(outcome);
            object["incomplete_rows"] = json!(n_missing);
            match &data {
                Data::Samples(samples) => {
                    let entry = |(name, n, mean, sd)| json!({ "name": name, "n": n, "mean": mean, "sd": sd });
                    object["samples"] = samples.iter().map(describe).map(entry).collect::<Value>();
                }
                Data::Counts(table) => object["table"] = json!(table),
            }
            return Ok(output.json(object)?);
        }
        let mut rows: Vec<Vec<String>> = Vec::new();
        match &data {
            Data::Samples(samples) => {
                rows.push(["", "n", "mean", "sd"].map(String::from).into());
                rows.extend(samples.iter().map(describe).map(|(name, n, mean, sd)| {
                    vec![
                        name,
                        n.to_string(),
                        rounded(mean, 5),
                        if n > 1 { rounded(sd, 4) } else { "-".into() },
                    ]
                }));
            }
            Data::Counts(table) => {
                rows.push([vec![String::new()], table.columns.clone()].concat());
                for (name, counts) in table.rows.iter().zip(&table.counts) {
                    rows.push(
                        [vec![name.clone()], counts.iter().map(f64::to_string).collect()].concat(),
                    );
                }
            }
        }
        if rows.len().max(rows[0].len()) <= MAX_SHOWN + 1 {
            let by =
                if self.by.is_some() || matches!(data, Data::Counts(_)) { " by " } else { " and " };
            output.section(
                self.names().join(by),
                grid(&format!("l{}", "r".repeat(MAX_SHOWN)), rows),
            )?;
        }
        Ok(output.section(outcome.test[..1].to_uppercase() + &outcome.test[1..], &outcome)?)
    }

    fn names(&self) -> Vec<&str> {
        self.columns.iter().chain(&self.by).map(String::as_str).collect()
    }

    fn check_usage(&self) -> Result<()> {
        let (n_columns, is_grouped) = (self.columns.len(), self.by.is_some());
        let (fits, expected) = match self.test {
            Kind::T => {
                (n_columns == 1 && !is_grouped, "one column and no --by; welch compares groups")
            }
            Kind::Paired | Kind::Mcnemar => {
                (n_columns == 2 && !is_grouped, "two columns and no --by")
            }
            Kind::ChiSquared => {
                (self.names().len() <= 2 && self.groups.is_empty(), "one or two columns")
            }
            Kind::Anova => ((n_columns == 1) == is_grouped, "several columns, or one and --by"),
            _ => (self.names().len() == 2, "two columns, or one and --by"),
        };
        ensure!(fits, Setting, "this test takes {expected}");
        ensure!(
            self.mean.is_none() || self.test == Kind::T,
            Setting,
            "--mean is for the test t alone"
        );
        Ok(())
    }

    /// The outcome, its data, and the number of rows that had a missing value.
    fn test(&self, all: &Table) -> Result<(Outcome, Data, usize)> {
        let alternative = match self.alternative {
            Side::TwoSided => Alternative::TwoSided,
            Side::Less => Alternative::Less,
            Side::Greater => Alternative::Greater,
        };
        let test = hypothesis::Test::new().alpha(self.alpha).alternative(alternative);
        let test = test.correction(!self.no_correction).n_resamples(self.resamples).seed(self.seed);
        let names = self.names();
        let columns = names.iter().map(|name| all.column(name)).collect::<Result<Vec<_>>>()?;
        let n_missing =
            (0..all.n_rows()).filter(|&row| columns.iter().any(|c| c.is_missing(row))).count();
        if self.test == Kind::ChiSquared || self.test == Kind::Mcnemar {
            let table = CrossTable::new(all, names[0], names.get(1).copied())?;
            let outcome = match (self.test, names.len()) {
                (Kind::Mcnemar, _) => table.pairs().and_then(|(a, b)| test.mcnemar(&a, &b)),
                (_, 1) => {
                    test.chi_squared_fit(&table.counts.concat(), &vec![1.0; table.rows.len()])
                }
                _ => test.chi_squared(&table.counts),
            };
            return Ok((
                outcome.map_err(|error| all.blame(error))?,
                Data::Counts(table),
                n_missing,
            ));
        }
        let samples = match &self.by {
            Some(by) => Sample::groups(all, names[0], by, &self.groups)?,
            None => Sample::columns(all, &names, self.test == Kind::Paired)?,
        };
        let outcome = match (self.test, &samples[..]) {
            (Kind::Anova, _) => test.anova(&samples),
            (Kind::T, [only]) => test.one_sample_t(&only.values, self.mean.unwrap_or(0.0)),
            (Kind::Paired, [a, b]) => test.paired_t(&a.values, &b.values),
            (Kind::Welch, [a, b]) => test.welch_t(&a.values, &b.values),
            (Kind::MannWhitney, [a, b]) => test.mann_whitney(&a.values, &b.values),
            (Kind::Permutation, [a, b]) => test.permutation(&a.values, &b.values),
            _ => bail!(
                Data,
                "this test compares 2 groups, but column {:?} makes {}; choose two with --groups, or use anova",
                names[1],
                samples.len()
            ),
        };
        Ok((outcome.map_err(|error| all.blame(error))?, Data::Samples(samples), n_missing))
    }
}
