//! `ml predict`: a saved model on new rows, a batch at a time.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::data::Unseen;
use ml_pipeline::ml_core::{Saved, ensure, file};
use ml_pipeline::{Error, Predictions, Reader, Result, SequenceModel, TableModel};
use serde_json::Value;

use crate::args::FormatArgs;
use crate::files;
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
        files::check_outputs(&[("--out", &self.out)], [&self.model, &self.data])?;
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
        model: &Loaded,
        output: &mut Output,
        mut file: Option<&mut dyn Write>,
    ) -> io::Result<Finished> {
        let reader = match model {
            Loaded::Table(model) => Reader::new().schema(model.schema()),
            Loaded::Sequences(model) => model.reader(),
        };
        let reader = reader.categorical(&self.keep);
        let mut batches = output.time("read", || self.format.batches(&self.data, reader))?;
        let (mut finished, mut continues) = (Finished::default(), false);
        while let Some(table) = output.time("read", || batches.next()).transpose()? {
            let copied =
                self.keep.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
            let (mut intervals, mut sets, mut contributions) = (None, None, None);
            let predicted = match model {
                Loaded::Table(model) => {
                    finished.unseen.add(model.schema(), &table)?;
                    let x = output.time("prepare", || model.prepare(&table))?;
                    let predicted = output.time("predict", || model.predict_prepared(&x))?;
                    let explain = || output.time("explain", || model.contributions(&table));
                    contributions = self.explain.then(explain).transpose()?;
                    (intervals, sets) = (model.intervals(&predicted), model.label_sets(&predicted));
                    predicted
                }
                Loaded::Sequences(model) => {
                    Predictions::Texts(output.time("predict", || model.predict(&table))?)
                }
            };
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

    fn load(&self) -> Result<Loaded> {
        let loaded = load(&self.model, &self.data)?;
        let Loaded::Table(model) = &loaded else {
            let is_plain = !self.proba && !self.explain;
            ensure!(is_plain, Unsupported, "a seq2seq model takes neither --proba nor --explain");
            return Ok(loaded);
        };
        let (name, task) = (model.name(), model.task());
        ensure!(
            !self.proba || model.has_probabilities(),
            Unsupported,
            "this {name} model for {task} gives no probabilities; remove --proba"
        );
        Ok(loaded)
    }
}

/// What `--out` saves.
pub(super) enum Loaded {
    Table(Box<TableModel>),
    Sequences(Box<SequenceModel>),
}

/// Loads the model that is to be applied to `data`. Either may be standard input.
pub(super) fn load(model: &PathBuf, data: &PathBuf) -> Result<Loaded> {
    files::check_inputs("MODEL and DATA", [model, data])?;
    let json = files::read(model)?;
    let loaded = match file::from_bytes(&json) {
        Err(_) if file::kind(&json).is_ok_and(|kind| kind == SequenceModel::KIND) => {
            file::from_bytes(&json).map(Box::new).map(Loaded::Sequences)
        }
        table_model => table_model.map(Box::new).map(Loaded::Table),
    };
    loaded.map_err(|error| error.at(files::name_of(model)))
}
