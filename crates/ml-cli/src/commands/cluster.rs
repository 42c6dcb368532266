//! `ml cluster`: groups of similar rows, with their sizes and profiles.

use std::path::{Path, PathBuf};

use clap::Args;
use ml_pipeline::ml_core::Model;
use ml_pipeline::{Clustering, LeftOut, Pipeline, Predictions, Report, Result, Table, Task};
use serde_json::json;

use crate::args::{ColumnArgs, FitArgs};
use crate::files;
use crate::output::text::{count, duration, grid};
use crate::output::{Output, clusters, notice, predictions, progress, words};
use crate::report::ReportArgs;

const EXAMPLES: &str = "Examples:
  ml cluster customers.csv --labels segments.csv
  ml cluster penguins.csv --truth species --set n_clusters=3 --out groups.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Cluster {
    /// A CSV, Excel, Parquet or JSON Lines file; - is standard input
    data: PathBuf,
    /// The method; without n_clusters or eps it chooses, and says how
    #[arg(long, value_name = "NAME", default_value = "kmeans")]
    #[arg(value_parser = Vec::from_iter(Task::Clustering.models().iter().map(|model| model.name)))]
    model: String,
    /// A column of known labels, to leave out and to score the clusters against
    #[arg(long, value_name = "COL")]
    truth: Option<String>,
    /// Write the rows, each with its cluster, to this CSV file
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Save a k-means model, for `ml predict`
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    fit: FitArgs,
    #[command(flatten)]
    columns: ColumnArgs,
}

impl Cluster {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let pipeline = self.pipeline()?;
        let table = output.time("read", || self.read())?;
        let design = output.prepare(&pipeline, &table)?;
        let fit = || progress::show("clustering", |context| design.clusters(context));
        let found = output.time("fit", fit)?;
        if !found.model().converged() {
            notice("the fit stopped at its iteration limit; raise it with --set max_iter=N");
        }
        let (profiles, scores, agreement) = output.time("describe", || {
            let agreement = self.truth.as_ref().map(|truth| found.agreement(&table, truth));
            Result::<_>::Ok((
                found.profiles(&table)?,
                found.scores(&design)?,
                agreement.transpose()?,
            ))
        })?;
        if let Some(path) = &self.labels {
            output.save(|| write_labels(path, &table, &found))?;
        }
        if let Some(path) = &self.out {
            output.save(|| found.table_model()?.save(path))?;
        }
        self.report.write(output, &self.data, || {
            let known = self.truth.iter().zip(&agreement);
            let report = Report::of_clusters(&found, &design, &table)?;
            Ok(known.fold(report, |report, (truth, agreement)| report.agreement(truth, agreement)))
        })?;

        let columns: Vec<&str> = found.columns().collect();
        if output.is_json() {
            let mut object = json!({
                "model": self.model,
                "settings": found.settings(),
                "rows": table.n_rows(),
                "features": columns,
                "left_out": design.left_out().iter().map(LeftOut::name).collect::<Vec<_>>(),
                "scaled": design.steps().scales(),
                "converged": found.model().converged(),
                "n_clusters": found.n_clusters(),
                "choice": found.choice(),
                "labels": found.labels(),
                "profiles": profiles,
                "scores": scores,
                "agreement": agreement,
            });
            clusters::add_details(&mut object, found.model());
            return Ok(output.json(object)?);
        }
        let facts = [
            ["rows".into(), files::rows_of(table.n_rows(), &self.data)],
            ["features".into(), count(columns.len(), "column")],
            ["prepared".into(), design.steps().to_string()],
        ];
        let facts = facts.into_iter().chain(words::fact(design.text()));
        let (n_found, took) =
            (count(found.n_clusters(), "cluster"), duration(output.seconds("fit")));
        output
            .section(format!("Found {n_found} by {} in {took}", self.model), grid("ll", facts))?;
        if let Some(choice) = found.choice() {
            output.section("How it was chosen", clusters::sentences(&choice))?;
        }
        clusters::print_details(output, found.model())?;
        let n_tabular = design.schema().matrix_fields().len();
        clusters::print_profiles(output, &columns[..n_tabular], &profiles)?;
        words::print_typical(output, &profiles)?;
        clusters::print_scores(output, &scores, table.n_rows())?;
        if let Some((truth, agreement)) = self.truth.as_ref().zip(agreement) {
            clusters::print_agreement(output, truth, &agreement)?;
        }
        Ok(output.saved(self.out.as_deref(), "")?)
    }

    /// Refuses what the flags alone show to be wrong.
    fn pipeline(&self) -> Result<Pipeline> {
        self.report.check(&[("--out", &self.out), ("--labels", &self.labels)], [&self.data])?;
        let pipeline = Pipeline::named(&self.model, Task::Clustering, "")?;
        let pipeline = self.fit.configure(pipeline, &self.columns)?.drop(self.carried());
        if self.out.is_some() {
            pipeline.check_predicts()?;
        }
        Ok(pipeline)
    }

    /// The columns that are read as text, only to be scored against or written out again.
    fn carried(&self) -> impl Iterator<Item = &String> {
        self.columns.drop.iter().filter(|_| self.labels.is_some()).chain(&self.truth)
    }

    fn read(&self) -> Result<Table> {
        let reader = self.columns.reader(None, |name| self.carried().any(|kept| kept == name));
        self.columns.format.read(&self.data, reader.categorical(self.carried()))
    }
}

fn write_labels(path: &Path, table: &Table, found: &Clustering) -> Result<()> {
    let mut name = String::from("cluster");
    while table.column(&name).is_ok() {
        name.insert_str(0, "new_");
    }
    let values = found.labels().iter().map(|&label| label.into()).collect();
    let labels = Predictions::Features { names: vec![name], values };
    predictions::save(path, table.n_rows(), table.columns(), &labels)
}
