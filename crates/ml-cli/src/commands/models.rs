//! `ml models`: the models, and their settings with defaults.

use clap::Args;
use ml_pipeline::ml_core::{Settings, error};
use ml_pipeline::nlp::audio::AudioAnalyzer;
use ml_pipeline::nlp::{Vectorizer, Vocabulary};
use ml_pipeline::nn::Seq2Seq;
use ml_pipeline::{ModelInfo, Task, as_typed};
use serde_json::{Value, json};

use crate::output::Output;
use crate::output::text::grid;

const EXAMPLES: &str = "Examples:
  ml models
  ml models forest";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Models {
    /// Show this model's settings
    name: Option<String>,
}

/// A model for one task, or something else that `--set` changes.
struct Entry {
    name: &'static str,
    task: String,
    about: &'static str,
    fields: &'static [(&'static str, &'static str)],
    defaults: Value,
}

impl Entry {
    fn all() -> Vec<Self> {
        let listed = |&ModelInfo { name, task, about, fields, defaults, .. }: &ModelInfo| Self {
            name,
            task: task.to_string(),
            about,
            fields,
            defaults: defaults(),
        };
        let others = [
            Self::of::<Seq2Seq>(
                "seq2seq",
                "sequences",
                "An encoder and a decoder with attention, for `ml seq2seq`",
            ),
            Self::of::<Vocabulary>(
                "vocabulary",
                "text",
                "How text-cnn numbers its tokens; set as text.KEY",
            ),
            Self::of::<Vectorizer>(
                "tfidf",
                "text",
                "How --text columns become terms; set as text.KEY",
            ),
            Self::of::<AudioAnalyzer>("audio", "sound", "How `ml text audio` analyses a file"),
        ];
        Task::ALL.into_iter().flat_map(Task::models).map(listed).chain(others).collect()
    }

    fn of<S: Settings>(name: &'static str, task: &str, about: &'static str) -> Self {
        Self { name, task: task.into(), about, fields: S::FIELDS, defaults: json!(S::default()) }
    }
}

impl Models {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let entries = Entry::all();
        let all = || entries.iter();
        let mut names: Vec<&str> = Vec::new();
        all().for_each(|model| names.extend((!names.contains(&model.name)).then_some(model.name)));
        let chosen: Vec<&Entry> = all()
            .filter(|model| self.name.as_ref().is_none_or(|name| name == model.name))
            .collect();
        if let (Some(name), []) = (&self.name, chosen.as_slice()) {
            return Err(error!(
                Setting,
                "there is no model {name:?}; the models are {}",
                names.join(", ")
            )
            .into());
        }
        if output.is_json() {
            return Ok(output
                .json(json!({ "models": chosen.into_iter().map(to_json).collect::<Value>() }))?);
        }
        if self.name.is_some() {
            for model in chosen {
                let row = |(name, default, doc): (&str, Value, String)| {
                    [name.to_owned(), as_typed(&default), doc.replace('`', "")]
                };
                output.section(
                    format!("{} for {}", model.name, model.task),
                    grid("lll", settings(model).map(row)),
                )?;
            }
            return Ok(());
        }
        let row = |name: &&str| {
            let entries: Vec<&Entry> = all().filter(|model| model.name == *name).collect();
            let tasks: Vec<String> = entries.iter().map(|model| model.task.to_string()).collect();
            [name.to_string(), tasks.join(", "), entries[0].about.to_owned()]
        };
        output.section("Models", grid("lll", names.iter().map(row)))?;
        Ok(output.section(
            "Settings",
            "`ml models NAME` lists a model's, and `--set KEY=VALUE` changes one.",
        )?)
    }
}

/// The name, the default and the documentation of each setting.
fn settings(model: &Entry) -> impl Iterator<Item = (&'static str, Value, String)> {
    let defaults = &model.defaults;
    let one_line = |doc: &str| doc.split_whitespace().collect::<Vec<_>>().join(" ");
    model.fields.iter().map(move |&(name, doc)| (name, defaults[name].clone(), one_line(doc)))
}

fn to_json(model: &Entry) -> Value {
    let setting = |(name, default, doc)| json!({ "name": name, "as_typed": as_typed(&default), "default": default, "doc": doc });
    let settings: Value = settings(model).map(setting).collect();
    json!({ "name": model.name, "task": model.task, "about": model.about, "settings": settings })
}
