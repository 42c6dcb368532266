//! `ml text train`: a tagger or an entity recogniser from CoNLL files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use ml_pipeline::ml_core::{error, file};
use ml_pipeline::nlp::conll::{self, Column};
use ml_pipeline::nlp::{Example, Lexicon, Trainer};
use ml_pipeline::{Result, rounded};
use serde_json::{Value, json};

use super::read_text_in;
use crate::args::setting;
use crate::files::{check_inputs, check_outputs, name_of};
use crate::output::text::{count, duration, grid};
use crate::output::{Output, notice, progress};

#[derive(Args)]
#[command(after_help = "Examples:
  ml text train tags train.conllu --test test.conllu --out tagger.json
  ml text train entities train.conll --english --out names.json")]
pub(crate) struct Train {
    /// What to learn
    task: Task,
    /// One token a line with its labels, and an empty line after each sentence
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Score the model on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Save the model, gzipped if the name ends in .gz
    #[arg(long, value_name = "FILE", required_unless_present = "test")]
    out: Option<PathBuf>,
    /// The column of labels, counted from 1 [default: found from the file]
    #[arg(long, value_name = "N")]
    column: Option<usize>,
    /// Draw on the English lexicon, which helps most when sentences are few
    #[arg(long)]
    english: bool,
    /// Change epochs, learning_rate, dropout, lowercase, max_features or eagerness
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The files' encoding, as windows-1250 [default: found from the bytes]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Task {
    /// Parts of speech
    Tags,
    /// Named entities
    Entities,
}

impl Train {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let inputs = self.files.iter().chain(&self.test);
        check_inputs("FILES and --test", inputs.clone())?;
        check_outputs(&[("--out", &self.out)], inputs)?;
        let trainer = self.trainer()?;
        let mut examples = Vec::new();
        for path in &self.files {
            examples.extend(output.time("read", || self.read(path))?);
        }
        let test =
            output.time("read", || self.test.as_deref().map(|path| self.read(path)).transpose())?;
        let metrics = self.fit(&trainer, &examples, test.as_deref(), output)?;
        let labels: BTreeSet<&str> = match self.task {
            Task::Tags => {
                examples.iter().flat_map(|each| &each.labels).map(String::as_str).collect()
            }
            Task::Entities => {
                examples.iter().flat_map(Example::entities).map(|name| name.1).collect()
            }
        };
        let labels: Vec<_> = labels.into_iter().filter(|label| !label.is_empty()).collect();
        let n_words = examples.iter().map(|example| example.words.len()).sum();
        if output.is_json() {
            let size = examples.len();
            let summary = json!({ "sentences": size, "words": n_words, "labels": labels, "metrics": metrics });
            return Ok(output.json(summary)?);
        }
        let (sentences, words) = (count(examples.len(), "sentence"), count(n_words, "word"));
        let title =
            format!("Learned {sentences} of {words} in {}", duration(output.seconds("fit")));
        output.section(title, labels.join(" "))?;
        match (&self.test, metrics.as_object()) {
            (Some(path), Some(metrics)) => {
                let shown =
                    |value: &Value| value.as_f64().map_or("undefined".into(), |v| rounded(v, 4));
                let rows = metrics.iter().map(|(name, value)| [name.clone(), shown(value)]);
                output.section(format_args!("Scores on {}", name_of(path)), grid("lr", rows))?;
            }
            _ => notice("the model was not scored; name a file of other sentences with --test"),
        }
        Ok(())
    }

    /// Fits, saves and scores.
    fn fit(
        &self,
        trainer: &Trainer,
        examples: &[Example],
        test: Option<&[Example]>,
        output: &mut Output,
    ) -> Result<Value> {
        let lexicon = if self.english { Lexicon::english() } else { Arc::default() };
        match self.task {
            Task::Tags => {
                let fit =
                    || progress::show("fitting", |c| trainer.fit_tagger_with(examples, lexicon, c));
                let tagger = output.time("fit", fit)?;
                let accuracy = test.map(|test| tagger.accuracy(test)).transpose()?;
                self.save(&tagger, accuracy.map(|accuracy| json!({ "accuracy": accuracy })).into())
            }
            Task::Entities => {
                let fit = || {
                    progress::show("fitting", |c| trainer.fit_recognizer_with(examples, lexicon, c))
                };
                let recognizer = output.time("fit", fit)?;
                self.save(&recognizer, json!(test.map(|test| recognizer.score(test)).transpose()?))
            }
        }
    }

    fn save(&self, model: &impl file::Saved, metrics: Value) -> Result<Value> {
        self.out.iter().try_for_each(|path| file::save(model, path))?;
        Ok(metrics)
    }

    fn trainer(&self) -> Result<Trainer> {
        let mut settings = json!({ "seed": self.seed });
        for (key, text) in &self.set {
            let number = text
                .parse::<u64>()
                .map(Value::from)
                .or_else(|_| text.parse::<f64>().map(Value::from));
            settings[key.trim().to_lowercase()] = number.unwrap_or_else(|_| json!(text));
        }
        serde_json::from_value(settings).map_err(|cause| error!(Setting, "--set: {cause}"))
    }

    fn read(&self, path: &Path) -> Result<Vec<Example>> {
        let column = match (self.column, self.task) {
            (Some(number), _) => Column::Number(number),
            (None, Task::Tags) => Column::Tags,
            (None, Task::Entities) => Column::Entities,
        };
        let text = read_text_in(path, self.encoding.as_deref())?;
        conll::parse(&text, column).map_err(|error| error.at(name_of(path)))
    }
}
