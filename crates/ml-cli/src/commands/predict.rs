//! `ml predict`: a saved model on new rows.

use std::path::PathBuf;

use clap::Args;
use ml_pipeline::ml_core::{ensure, file};
use ml_pipeline::{Reader, Result, TableModel};

use crate::args::{self, FormatArgs};
use crate::output::predictions::Extras;
use crate::output::{Output, notice, predictions, progress};

const EXAMPLES: &str = "Examples:
  ml predict plan.json new.csv > plans.csv
  ml predict plan.json new.csv --proba --keep customer_id
  ml predict plan.json new.csv --explain";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Predict {
    /// A file saved by --out
    model: PathBuf,
    /// A CSV or TSV file with the model's columns, in any order; - is standard input
    data: PathBuf,
    /// Add a proba_CLASS column for each class
    #[arg(long)]
    proba: bool,
    /// Add what each column contributes to the prediction (trees, forests and boosting)
    #[arg(long)]
    explain: bool,
    /// Copy these columns of DATA ahead of the predictions
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    /// Write the CSV to this file in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Predict {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        args::check_output(self.out.as_deref(), [&*self.model, &*self.data])?;
        let model = output.time("load", || progress::show("loading", |_| self.load()))?;
        let reader = Reader::new().schema(model.schema()).categorical(&self.keep);
        let table = output.time("read", || self.format.read(&self.data, reader))?;
        let copied = self.keep.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
        model.schema().unseen(&table)?.iter().for_each(notice);
        let x = output.time("prepare", || model.prepare(&table))?;
        let predicted = output
            .time("predict", || progress::show("predicting", |_| model.predict_prepared(&x)))?;

        let explain = || progress::show("explaining", |_| model.contributions(&table));
        let contributions = self.explain.then(|| output.time("explain", explain)).transpose()?;
        let extras = Extras { probabilities: self.proba, contributions: contributions.as_ref() };

        let write = |out: &mut dyn std::io::Write| {
            predictions::write_csv(out, table.n_rows(), &copied, &predicted, extras)
        };
        match &self.out {
            Some(path) => file::write(path, write)?,
            None if output.is_json() => {}
            None => write(output.raw())?,
        }
        if output.is_json() {
            output.json(predictions::to_json(&predicted, extras))?;
        }
        Ok(())
    }

    fn load(&self) -> Result<TableModel> {
        let model: TableModel = if args::is_stdin(&self.model) {
            ensure!(
                !args::is_stdin(&self.data),
                Setting,
                "only one of MODEL and DATA can be standard input"
            );
            file::from_bytes(&file::read_all(std::io::stdin().lock(), "standard input".as_ref())?)?
        } else {
            TableModel::load(&self.model)?
        };
        let (name, task) = (model.name(), model.task());
        ensure!(
            !self.proba || model.has_probabilities(),
            Unsupported,
            "this {name} model for {task} gives no probabilities; remove --proba"
        );
        Ok(model)
    }
}
