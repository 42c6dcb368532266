//! `ml evaluate`: a saved model, scored on rows whose target is known.

use std::path::PathBuf;

use clap::Args;
use ml_pipeline::ml_core::error;
use ml_pipeline::{Reader, Result, SequenceModel, Table};
use serde_json::json;

use super::predict::{Loaded, load};
use crate::args::FormatArgs;
use crate::files;
use crate::judging::InspectArgs;
use crate::output::{Output, fitted, notice, progress};
use crate::target;

const EXAMPLES: &str = "Examples:
  ml evaluate plan.json last_month.csv
  ml evaluate price.json test.csv --importance --dependence age,rooms";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Evaluate {
    /// A file saved by --out
    model: PathBuf,
    /// A table with the model's columns and its target, best of rows that it has not seen
    data: PathBuf,
    /// Leave out rows whose target is missing
    #[arg(long)]
    skip_missing_target: bool,
    /// The seed of the shuffles and samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    inspect: InspectArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Evaluate {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let model = match output.time("load", || load(&self.model, &self.data))? {
            Loaded::Table(model) => model,
            Loaded::Sequences(model) => return self.score_sequences(&model, output),
        };
        let (name, task) = (model.name(), model.task());
        let none =
            || error!(Unsupported, "this {name} model for {task} has no target to be scored on");
        let target = model.target().ok_or_else(none)?;
        let table = self.read(model.reader(), target, output)?;
        let predictions =
            output.time("predict", || progress::show("scoring", |_| model.predict(&table)))?;
        let evaluation = model.evaluate_predictions(&table, &predictions)?;
        model.schema().unseen(&table)?.iter().for_each(notice);
        let judged = self.inspect.judge(&model, (&table, &predictions), self.seed, output)?;
        if output.is_json() {
            let metrics = fitted::metrics_json(&evaluation);
            let mut object = json!({ "task": task, "model": name, "target": target, "rows": table.n_rows(), "metrics": metrics });
            judged.add_to(&mut object);
            return Ok(output.json(object)?);
        }
        output.section(self.title(name, target, &table), evaluation)?;
        Ok(judged.print(&model, output)?)
    }

    fn score_sequences(&self, model: &SequenceModel, output: &mut Output) -> anyhow::Result<()> {
        if self.inspect != InspectArgs::default() {
            return Err(
                error!(Unsupported, "a seq2seq model can be scored, but not inspected").into()
            );
        }
        let [_, target] = model.columns();
        let table = self.read(model.reader().categorical([target]), target, output)?;
        let scores =
            output.time("predict", || progress::show("scoring", |_| model.evaluate(&table)))?;
        if output.is_json() {
            let object = json!({ "model": "seq2seq", "target": target, "rows": table.n_rows(), "metrics": scores });
            return Ok(output.json(object)?);
        }
        Ok(output.section(self.title("seq2seq", target, &table), scores)?)
    }

    fn read(&self, reader: Reader, target: &str, output: &mut Output) -> Result<Table> {
        let table = output.time("read", || self.format.read(&self.data, reader))?;
        if self.skip_missing_target { target::with_target(&table, target) } else { Ok(table) }
    }

    fn title(&self, model: &str, target: &str, table: &Table) -> String {
        format!("Scores of {model} for {target}, on {}", files::rows_of(table.n_rows(), &self.data))
    }
}
