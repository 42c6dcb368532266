//! `ml text rules`: a label or a reply for each document, from handwritten rules.

use std::path::PathBuf;

use clap::Args;
use ml_pipeline::nlp::{self, Fired};
use rayon::prelude::*;
use serde_json::json;

use super::{column_reader, read_text, read_text_in};
use crate::args::FormatArgs;
use crate::files;
use crate::output::records::{self, inert};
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
            let encoding = self.format.container.encoding.as_deref();
            let text = output.time("read", || read_text_in(&self.file, encoding))?;
            return self.answer(&rules, text.lines().collect(), output);
        };
        let reader = column_reader(name);
        let table = output.time("read", || self.format.read(&self.file, reader))?;
        let column = table.column(name)?.to_categories();
        self.answer(&rules, column.iter().map(Option::unwrap_or_default).collect(), output)
    }

    /// Checks the flags, and reads the rules.
    fn rules(&self) -> ml_pipeline::Result<nlp::Rules> {
        let inputs = [&self.rules, &self.file];
        files::check_inputs("RULES and FILE", inputs)?;
        files::check_outputs(&[("--out", &self.out)], inputs)?;
        let rules = read_text(&self.rules)?.parse::<nlp::Rules>();
        rules.map_err(|error| error.at(files::name_of(&self.rules)))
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
        let rows = answers.iter().map(|answer| match answer {
            Some(Fired { rule, outcome, .. }) => {
                (inert(outcome), Some(rule.line()), inert(rule.condition()))
            }
            None => Default::default(),
        });
        let header = ["prediction", "line", "rule"];
        output.csv(self.out.as_deref(), |out| records::write(out, &header, rows))?;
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
