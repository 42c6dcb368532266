//! `ml validate`: one model, cross-validated.

use std::io;

use clap::Args;
use ml_pipeline::Report;
use ml_pipeline::eval::{LearningPoint, Metric, Validated};
use serde_json::{Value, json};

use crate::output::text::{duration, grid, headed};
use crate::output::{Output, notice_unconverged, selection};
use crate::study::StudyArgs;

const EXAMPLES: &str = "Examples:
  ml validate customers.csv --target plan --model boosting --learning-curve
  ml validate sales.csv --target units --time date --metric mae";

const SHARES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 1.0];
/// A point of the learning curve with fewer rows would only show noise, or fail.
const FEWEST_ROWS: f64 = 20.0;
const MAX_FOLDS_SHOWN: usize = 20;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Validate {
    /// The model; `ml models` lists them
    #[arg(long, value_name = "NAME", default_value = "forest")]
    model: String,
    /// Also train on parts of the rows, to see whether more would help
    #[arg(long)]
    learning_curve: bool,
    #[command(flatten)]
    study: StudyArgs,
}

impl Validate {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.study.check_output(&None)?;
        let (study, pipeline) = self.study.of_model(&self.model, output)?;
        let phase = ("validate", "validating");
        let validated =
            study.run(phase, output, |table, how| pipeline.cross_validate(table, how))?;
        let Validated { scores, predicted, .. } = &validated;
        selection::note_undefined(scores);
        if !predicted.converged {
            notice_unconverged(&pipeline.settings());
        }
        let pooled = validated.metrics()?;
        let mut curve = Vec::new();
        if self.learning_curve {
            curve = study.run(("curve", "learning"), output, |table, how| {
                let enough =
                    |share: &f64| *share == 1.0 || share * table.n_rows() as f64 >= FEWEST_ROWS;
                pipeline.learning_curve(
                    table,
                    &Vec::from_iter(SHARES.into_iter().filter(enough)),
                    how,
                )
            })?;
        }
        self.study.report(&study, output, || {
            Report::of_validation(&pipeline, &validated)?.learning_curve(&curve)
        })?;
        if !output.is_json() {
            let (time, method) =
                (duration(output.seconds("validate")), study.method(scores.metric));
            let title = format!("Validated {} in {time}, {method}", self.model);
            return Ok(print(&title, &validated, &pooled, &curve, output)?);
        }
        let point = |LearningPoint { n_rows, train, test, .. }: &LearningPoint| json!({ "rows": n_rows, "train": selection::scores_json(train), "test": selection::scores_json(test) });
        let mut object = study.json(scores.metric);
        (object["model"], object["settings"]) = (json!(self.model), pipeline.settings());
        (object["mean"], object["std"]) = (json!(scores.mean()), json!(scores.std()));
        (object["scores"], object["converged"]) = (json!(scores.folds), json!(predicted.converged));
        object["metrics"] = pooled.iter().map(|&(metric, score)| (metric.name(), score)).collect();
        object["learning_curve"] = curve.iter().map(point).collect::<Value>();
        Ok(output.json(object)?)
    }
}

fn print(
    title: &str,
    validated: &Validated,
    pooled: &[(Metric, Option<f64>)],
    curve: &[LearningPoint],
    output: &mut Output,
) -> io::Result<()> {
    let (scores, metric) = (&validated.scores, validated.scores.metric);
    let mut rows = vec![[metric.to_string(), scores.to_string()]];
    if scores.folds.len() <= MAX_FOLDS_SHOWN {
        let folds: Vec<String> = scores.folds.iter().map(|&score| metric.show(score)).collect();
        rows.push(["folds".into(), folds.join("  ")]);
    }
    output.section(title, grid("ll", rows))?;
    let class = validated.truth.positive().zip(validated.truth.classes());
    let line = |&(metric, score): &(Metric, Option<f64>)| {
        let about = match class {
            _ if !metric.is_of_one_class() => String::new(),
            Some((class, classes)) => format!("of {:?}", classes.names()[class as usize]),
            None => "the mean over the classes".into(),
        };
        [metric.to_string(), metric.show(score), about]
    };
    output.section("All the folds' test rows together", grid("lrl", pooled.iter().map(line)))?;
    if !curve.is_empty() {
        let row = |point: &LearningPoint| {
            [point.n_rows.to_string(), point.train.to_string(), point.test.to_string()]
        };
        let header = ["training rows", "on those rows", "on new rows"];
        output.section(
            format!("Learning curve of the {metric}"),
            headed("rrr", header, curve.iter().map(row)),
        )?;
    }
    Ok(())
}
