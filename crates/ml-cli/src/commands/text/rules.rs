//! `ml text rules`: a label or a reply for each document, from handwritten rules.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::ml_core::{ensure, file};
use ml_pipeline::nlp::{self, Fired};
use rayon::prelude::*;
use serde_json::json;

use super::{column_reader, read_text};
use crate::args::{self, FormatArgs};
use crate::output::predictions::inert;
use crate::output::text::count;
use crate::output::{Output, notice};

const EXAMPLES: &str = r"A file of rules has one a line, and the first that fits decides:
  refund*, money back  => billing
  password & !reset    => account
  /order #?(\d+)/      => Order {1} is on its way.
  *                    => other

Examples:
  ml text rules desk.rules questions.txt
  ml text rules desk.rules messages.csv --text text --out answers.csv";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Rules {
    /// The file of rules
    rules: PathBuf,
    /// One document a line or, with --text, a table; - is standard input
    file: PathBuf,
    /// Read FILE as a table, with the documents in this column
    #[arg(long, value_name = "COL")]
    text: Option<String>,
    /// Write the CSV to this file in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Rules {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let rules = self.rules()?;
        let Some(name) = &self.text else {
            let text = output.time("read", || read_text(&self.file))?;
            return self.answer(&rules, text.lines().collect(), output);
        };
        let reader = column_reader(name);
        let table = output.time("read", || self.format.read(&self.file, reader))?;
        let column = table.column(name)?.to_categories();
        self.answer(&rules, column.iter().map(Option::unwrap_or_default).collect(), output)
    }

    /// Checks the flags, and reads the rules.
    fn rules(&self) -> ml_pipeline::Result<nlp::Rules> {
        let inputs = [&*self.rules, &*self.file];
        let is_twice = inputs.into_iter().all(args::is_stdin);
        ensure!(!is_twice, Setting, "only one of RULES and FILE can be standard input");
        args::check_output(self.out.as_deref(), inputs)?;
        let rules = read_text(&self.rules)?.parse::<nlp::Rules>();
        rules.map_err(|error| error.at(args::name_of(&self.rules)))
    }

    fn answer(
        &self,
        rules: &nlp::Rules,
        documents: Vec<&str>,
        output: &mut Output,
    ) -> anyhow::Result<()> {
        let apply = || documents.par_iter().map(|document| rules.apply(document)).collect();
        let answers: Vec<Option<Fired<'_>>> = output.time("predict", apply);
        let n_unmatched = answers.iter().filter(|answer| answer.is_none()).count();
        match &self.out {
            Some(path) => file::write(path, |out| write_csv(out, &answers))?,
            None if output.is_json() => {}
            None => write_csv(output.raw(), &answers)?,
        }
        if output.is_json() {
            let entry = |Fired { rule, outcome, .. }: &Fired<'_>| json!({ "prediction": outcome, "line": rule.line(), "rule": rule.condition() });
            let entries = answers.iter().map(|answer| answer.as_ref().map(entry));
            output.json_with_list(json!({ "n_unmatched": n_unmatched }), "documents", entries)?;
        } else if n_unmatched > 0 {
            let all = count(answers.len(), "document");
            notice(format_args!(
                "no rule fits {n_unmatched} of {all}; a last rule `* => LABEL` fits any"
            ));
        }
        Ok(())
    }
}

fn write_csv(out: &mut dyn Write, answers: &[Option<Fired<'_>>]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(["prediction", "line", "rule"])?;
    for answer in answers {
        match answer {
            Some(Fired { rule, outcome, .. }) => writer.write_record([
                &*inert(outcome),
                &rule.line().to_string(),
                &inert(rule.condition()),
            ])?,
            None => writer.write_record([""; 3])?,
        }
    }
    writer.flush()
}
