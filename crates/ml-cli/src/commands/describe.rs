//! `ml describe`: a table or a saved model at a glance.

use std::fs::File;
use std::io::{BufRead, Read, stdin};
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::ml_core::{Saved, file};
use ml_pipeline::{Reader, SequenceModel, TableModel, TableSummary};
use serde_json::json;

use crate::args::FormatArgs;
use crate::files;
use crate::output::Output;
use crate::output::text::{count, grid};

const EXAMPLES: &str = "Examples:
  ml describe customers.csv
  ml describe plan.json --json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Describe {
    /// A table, or a model saved by --out; - is standard input
    file: PathBuf,
    #[command(flatten)]
    format: FormatArgs,
}

impl Describe {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let name = files::name_of(&self.file);
        if !self.is_model() {
            let table = output.time("read", || self.format.read(&self.file, Reader::new()))?;
            let summary = output.time("summarise", || TableSummary::of(&table));
            let size = [count(summary.rows, "row"), count(summary.columns.len(), "column")];
            return Ok(match output.is_json() {
                true => output.json(json!(summary)),
                false => output.section(format!("{name}: {}", size.join(", ")), summary),
            }?);
        }
        let blame = |error: ml_pipeline::Error| error.at(&name);
        let bytes = output.time("load", || files::read(&self.file))?;
        let (object, text) = match file::kind(&bytes).map_err(blame)? {
            kind if kind == TableModel::KIND => {
                let model: TableModel =
                    output.time("load", || file::from_bytes(&bytes)).map_err(blame)?;
                let summary = model.summary();
                (json!(summary), summary.to_string())
            }
            kind if kind == SequenceModel::KIND => {
                let model: SequenceModel =
                    output.time("load", || file::from_bytes(&bytes)).map_err(blame)?;
                (super::seq2seq::describe(&model), grid("ll", super::seq2seq::facts(&model)))
            }
            kind => (json!({ "model": kind }), format!("{kind}, which knows no table's columns")),
        };
        Ok(match output.is_json() {
            true => output.json(object),
            false => output.section(format!("{name}: a saved model"), text),
        }?)
    }

    /// Why a file cannot be read is for its reader to say.
    fn is_model(&self) -> bool {
        if files::is_stdin(&self.file) {
            return stdin().lock().fill_buf().is_ok_and(starts_as_model);
        }
        // A named pipe can be read only once.
        self.file.is_file() && File::open(&self.file).is_ok_and(starts_as_model)
    }
}

fn starts_as_model(input: impl Read) -> bool {
    let mut start = Vec::new();
    if let Ok(bytes) = file::unpack(input, false) {
        let _ = bytes.take(64).read_to_end(&mut start);
    }
    start.retain(|byte| !byte.is_ascii_whitespace());
    start.starts_with(br#"{"format":"ml-model""#)
}
