//! `ml predict`: a saved model on new rows, a batch at a time.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use ml_pipeline::data::Unseen;
use ml_pipeline::ml_core::{ensure, file};
use ml_pipeline::{Error, Reader, Result, TableModel};
use serde_json::Value;

use crate::args::{self, FormatArgs};
use crate::format::pass_on;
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
    /// A table with the model's columns, in any order; - is standard input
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

/// What is left to say after the last row.
#[derive(Default)]
struct Finished {
    notes: Vec<String>,
    unseen: Unseen,
    json: Value,
}

impl Predict {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        args::check_output(self.out.as_deref(), [&*self.model, &*self.data])?;
        let model = output.time("load", || progress::show("loading", |_| self.load()))?;
        let mut stream =
            |file: Option<&mut dyn Write>| match file.is_none() && io::stdout().is_terminal() {
                true => self.stream(&model, output, file),
                false => progress::show("predicting", |_| self.stream(&model, output, file)),
            };
        let mut finished = Finished::default();
        match &self.out {
            Some(path) => file::write(path, |file| stream(Some(file)).map(|done| finished = done))?,
            None => {
                let unwrap = |error: io::Error| {
                    error.downcast::<Error>().map_or_else(anyhow::Error::from, Into::into)
                };
                finished = stream(None).map_err(unwrap)?;
            }
        }
        pass_on(&finished.notes, &self.data);
        finished.unseen.sentences().iter().for_each(notice);
        if output.is_json() {
            output.json(finished.json)?;
        }
        Ok(())
    }

    /// Writes CSV to `file`, or else to standard output unless that is for JSON.
    fn stream(
        &self,
        model: &TableModel,
        output: &mut Output,
        mut file: Option<&mut dyn Write>,
    ) -> io::Result<Finished> {
        let reader = Reader::new().schema(model.schema()).categorical(&self.keep);
        let mut batches = output.time("read", || self.format.batches(&self.data, reader))?;
        let (mut finished, mut continues) = (Finished::default(), false);
        while let Some(table) = output.time("read", || batches.next()).transpose()? {
            let copied =
                self.keep.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
            finished.unseen.add(model.schema(), &table)?;
            let x = output.time("prepare", || model.prepare(&table))?;
            let predicted = output.time("predict", || model.predict_prepared(&x))?;
            let explain = || output.time("explain", || model.contributions(&table));
            let contributions = self.explain.then(explain).transpose()?;
            let (intervals, sets) = (model.intervals(&predicted), model.label_sets(&predicted));
            let extras = Extras {
                intervals: intervals.as_deref(),
                label_sets: sets.as_deref(),
                probabilities: self.proba,
                contributions: contributions.as_ref(),
                continues,
            };

            let write = |out: &mut dyn Write| {
                predictions::write_csv(out, table.n_rows(), &copied, &predicted, extras)
            };
            match &mut file {
                Some(file) => write(file)?,
                None if output.is_json() => {}
                None => write(output.raw())?,
            }
            if output.is_json() {
                predictions::extend_json(
                    &mut finished.json,
                    predictions::to_json(&predicted, extras),
                );
            }
            continues = true;
        }
        Ok(Finished { notes: batches.notes().to_vec(), ..finished })
    }

    fn load(&self) -> Result<TableModel> {
        let model = load(&self.model, &self.data)?;
        let (name, task) = (model.name(), model.task());
        ensure!(
            !self.proba || model.has_probabilities(),
            Unsupported,
            "this {name} model for {task} gives no probabilities; remove --proba"
        );
        Ok(model)
    }
}

/// Loads the model that is to be applied to `data`. Either may be standard input.
pub(super) fn load(model: &Path, data: &Path) -> Result<TableModel> {
    if !args::is_stdin(model) {
        return TableModel::load(model);
    }
    ensure!(!args::is_stdin(data), Setting, "only one of MODEL and DATA can be standard input");
    file::from_bytes(&file::read_all(io::stdin().lock(), "standard input".as_ref())?)
}
