//! `ml reduce`: a table's principal components, singular vectors or autoencoder codes.

use std::io;
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::{Components, Pipeline, Report, Task, rounded};
use serde_json::json;

use crate::args::{ColumnArgs, FitArgs};
use crate::files;
use crate::output::text::{bar, count, duration, grid};
use crate::output::{Output, fitted, notice, notice_unconverged, predictions, progress, words};
use crate::report::ReportArgs;

const EXAMPLES: &str = "Examples:
  ml reduce penguins.csv --drop species --set n_components=2 --scores scores.csv
  ml reduce spam.csv --set variance=0.95 --out pca.json
  ml reduce spam.csv --model autoencoder --set n_components=8 --scores codes.csv";

const MAX_COMPONENTS: usize = 20;
/// The components and the features in the table of loadings.
const MAX_LOADINGS: [usize; 2] = [6, 25];

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Reduce {
    /// A CSV, Excel, Parquet or JSON Lines file; - is standard input
    data: PathBuf,
    /// The method
    #[arg(long, value_name = "NAME", default_value = "pca", value_parser = ["pca", "svd", "autoencoder"])]
    model: String,
    /// Write each row's scores to this CSV file
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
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

impl Reduce {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.report.check(&[("--out", &self.out), ("--scores", &self.scores)], [&self.data])?;
        let pipeline = Pipeline::named(&self.model, Task::Transformation, "")?;
        let pipeline = self.fit.configure(pipeline, &self.columns)?;
        let table = output.time("read", || self.columns.read(&self.data, None))?;
        let design = output.prepare(&pipeline, &table)?;
        let model =
            output.time("fit", || progress::show("fitting", |context| design.fit(context)))?;
        let insights = model.insights();
        let components = insights.components.as_ref();
        match components {
            _ if model.converged() => {}
            Some(_) => notice(
                "the solver stopped at its iteration limit, so the last components are rough",
            ),
            None => notice_unconverged(model.settings()),
        }
        if let Some(path) = &self.scores {
            let scores = output.time("predict", || model.predict_prepared(design.x()))?;
            output.save(|| predictions::save(path, table.n_rows(), &[], &scores))?;
        }
        if let Some(path) = &self.out {
            output.save(|| model.save(path))?;
        }
        self.report.write(output, &self.data, || Report::of_components(&model, &table))?;
        let features: Vec<String> =
            model.features().into_iter().map(|feature| feature.name).collect();
        if output.is_json() {
            let mut object = json!({
                "rows": table.n_rows(),
                "explained_variance": components.map(|found| &found.explained_variance),
                "explained_variance_ratio": components.map(|found| &found.explained_variance_ratio),
                "singular_values": components.map(|found| &found.singular_values),
                "components": components.map(|found| &found.loadings),
            });
            fitted::add_model(&mut object, &model, design.left_out(), &insights);
            // The loadings are of the prepared features, not of the columns.
            object["features"] = json!(features);
            return Ok(output.json(object)?);
        }
        let facts = [
            ["rows".into(), files::rows_of(table.n_rows(), &self.data)],
            ["features".into(), fitted::columns(&model)],
            ["prepared".into(), model.steps().to_string()],
        ];
        let facts =
            facts.into_iter().chain(words::fact(model.text())).chain(fitted::figures(&insights));
        let asked = model.settings()["n_components"].as_u64().unwrap_or_default() as usize;
        let n_components = components.map_or(asked, |found| found.loadings.len());
        let (found, took) = (count(n_components, "component"), duration(output.seconds("fit")));
        output
            .section(format!("Found {found} by {} in {took}", model.name()), grid("ll", facts))?;
        if let Some(components) = components {
            print_variances(output, components)?;
            print_loadings(output, components, &features)?;
        }
        Ok(output.saved(self.out.as_deref(), "")?)
    }
}

fn print_variances(output: &mut Output, components: &Components) -> io::Result<()> {
    let variances = &components.explained_variance;
    let shares = components.explained_variance_ratio.clone().unwrap_or_default();
    let percent =
        |share: f64| if shares.is_empty() { "-".into() } else { format!("{:.1}%", 100.0 * share) };
    let mut rows = vec![["component", "variance", "share", "so far", ""].map(String::from)];
    let shown = (0..variances.len()).filter(|&at| at < MAX_COMPONENTS || at + 1 == variances.len());
    for at in shown {
        let (share, total) =
            (shares.get(at).copied().unwrap_or(0.0), shares.iter().take(at + 1).sum());
        rows.push([
            (at + 1).to_string(),
            rounded(variances[at], 5),
            percent(share),
            percent(total),
            bar(share),
        ]);
    }
    output.section("Variance explained", grid("rrrrl", rows))
}

fn print_loadings(
    output: &mut Output,
    components: &Components,
    features: &[String],
) -> io::Result<()> {
    let shown = &components.loadings[..components.loadings.len().min(MAX_LOADINGS[0])];
    let weight =
        |&col: &usize| shown.iter().fold(0.0, |top, loadings| loadings[col].abs().max(top));
    let mut cols: Vec<usize> = (0..features.len()).collect();
    cols.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    cols.truncate(MAX_LOADINGS[1]);
    cols.sort_unstable();
    let mut rows =
        vec![[vec![String::new()], (1..=shown.len()).map(|at| at.to_string()).collect()].concat()];
    for &col in &cols {
        let cells = shown
            .iter()
            .map(|loadings| format!("{:.3}", (loadings[col] * 1e3).round() / 1e3 + 0.0));
        rows.push([features[col].clone()].into_iter().chain(cells).collect());
    }
    let is_whole = shown.len() == components.loadings.len() && cols.len() == features.len();
    let title = if is_whole {
        "Loadings"
    } else {
        "The largest loadings of the first components (--json lists all)"
    };
    output.section(title, grid(&format!("l{}", "r".repeat(shown.len())), rows))
}
