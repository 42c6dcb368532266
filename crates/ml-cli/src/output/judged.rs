//! What is known of a model beyond its scores: leaks, importances, dependence, costs and coverage.

use std::io;

use ml_pipeline::eval::{Conformal, Coverage, Importance, Importances};
use ml_pipeline::{
    ColumnDependence, Cutoff, Leak, MeanCosts, Pipeline, Result, Table, TableModel, rounded,
};
use serde_json::{Value, json};

use super::text::{bar, count, grid, hidden};
use super::{Output, notice};

const MAX_LEAKS: usize = 5;
const MAX_IMPORTANCES: usize = 20;
const MAX_OUTPUTS: usize = 8;

/// What was measured on the scored rows, beside the scores.
pub(crate) struct Judged {
    pub(crate) importances: Option<Importances>,
    pub(crate) dependences: Vec<ColumnDependence>,
    pub(crate) costs: Option<(Cutoff, MeanCosts)>,
    pub(crate) coverage: Option<(Conformal, Coverage)>,
}

/// Finds the columns that give the target away, and says so.
pub(crate) fn leaks(pipeline: &Pipeline, table: &Table) -> Result<Vec<Leak>> {
    let leaks = pipeline.leaks(table)?;
    leaks.iter().take(MAX_LEAKS).for_each(notice);
    if leaks.len() > MAX_LEAKS {
        notice(format_args!(
            "so it is with {} (--json lists all)",
            count(leaks.len() - MAX_LEAKS, "more column")
        ));
    }
    Ok(leaks)
}

pub(crate) fn leaks_json(leaks: &[Leak]) -> Value {
    leaks.iter().map(|leak| json!({ "name": leak.column, "score": leak.score })).collect()
}

impl Judged {
    /// Adds a key to `object` for each thing that was measured.
    pub(crate) fn add_to(&self, object: &mut Value) {
        if let Some(Importances { metric, score, columns, .. }) = &self.importances {
            let entry = |Importance { name, mean, std, .. }: &Importance| json!({ "name": name, "mean": mean, "std": std });
            let columns: Value = columns.iter().map(entry).collect();
            object["permutation_importance"] =
                json!({ "metric": metric.name(), "score": score, "columns": columns });
        }
        if !self.dependences.is_empty() {
            object["partial_dependence"] = json!(self.dependences);
        }
        if let Some((cutoff, costs)) = &self.costs {
            object["cutoff"] = json!(cutoff);
            object["cutoff"]["mean_cost"] = json!(costs);
        }
        if let Some((conformal, coverage)) = &self.coverage {
            object["conformal"] = json!(conformal);
            object["conformal"]["observed"] = json!(coverage);
        }
    }

    pub(crate) fn print(&self, model: &TableModel, output: &mut Output) -> io::Result<()> {
        if let Some((cutoff, costs)) = &self.costs {
            let [with, without] = [costs.with_cutoff, costs.without].map(|cost| rounded(cost, 4));
            let cost = format!(
                "A row costs {with} on average here, against {without} for taking the likelier class."
            );
            output.section(
                "Threshold, chosen by cross-validation of the training rows",
                format!("{cutoff}\n{cost}"),
            )?;
        }
        if let Some((conformal, Coverage { share, size, .. })) = &self.coverage {
            let (kind, size) = match model.labels() {
                [] => {
                    ("Intervals", format!("Each is the prediction ± {}.", rounded(size / 2.0, 5)))
                }
                _ => ("Label sets", format!("A set has {size:.2} labels on average.")),
            };
            let (asked, rows) = (conformal.coverage, count(conformal.n_rows, "row"));
            let title =
                format!("{kind} for a coverage of {asked}, calibrated on {rows} kept from the fit");
            output.section(
                title,
                format!("{size}\nThey hold the truth in {:.1}% of the scored rows.", 100.0 * share),
            )?;
        }
        self.importances.iter().try_for_each(|found| print_importances(found, output))?;
        self.dependences.iter().try_for_each(|found| print_dependence(found, output))
    }
}

fn print_importances(found: &Importances, output: &mut Output) -> io::Result<()> {
    let Importances { metric, score, columns, .. } = found;
    let top = columns[0].mean.max(f64::MIN_POSITIVE);
    let row = |Importance { name, mean, std, .. }: &Importance| {
        [
            name.clone(),
            metric.show(Some(*mean)),
            format!("± {}", metric.show(Some(*std))),
            bar(mean / top),
        ]
    };
    let body = grid("lrll", columns.iter().take(MAX_IMPORTANCES).map(row))
        + &hidden(columns.len(), MAX_IMPORTANCES, "more column");
    let score = metric.show(Some(*score));
    output.section(
        format!("How much worse the {metric} of {score} gets when a column is shuffled"),
        body,
    )
}

fn print_dependence(found: &ColumnDependence, output: &mut Output) -> io::Result<()> {
    let ColumnDependence { column, labels, outputs, means, .. } = found;
    // Of two classes, one says it all.
    let shown = if outputs.len() == 2 { 1..2 } else { 0..outputs.len().min(MAX_OUTPUTS) };
    let first = &means[shown.start];
    let (low, high) =
        first.iter().fold((0.0_f64, f64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
    let mut rows = vec![[std::slice::from_ref(column), &outputs[shown.clone()]].concat()];
    for (point, label) in labels.iter().enumerate() {
        let number = |means: &Vec<f64>| match outputs.len() {
            1 => rounded(means[point], 5),
            _ => format!("{:.3}", means[point]),
        };
        let line =
            (shown.len() == 1 && low < high).then(|| bar((first[point] - low) / (high - low)));
        rows.push(
            [label.clone()]
                .into_iter()
                .chain(means[shown.clone()].iter().map(number))
                .chain(line)
                .collect(),
        );
    }
    let body = grid(&format!("l{}l", "r".repeat(shown.len())), rows)
        + &hidden(outputs.len(), MAX_OUTPUTS, "more class");
    output.section(format!("The mean prediction if every row had one value of {column}"), body)
}
