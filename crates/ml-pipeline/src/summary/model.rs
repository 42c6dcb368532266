//! The kind, settings and columns of a fitted model.

use std::fmt::{self, Display, Formatter};

use ml_core::math::rounded;
use ml_data::Field;
use ml_eval::Conformal;
use serde::Serialize;
use serde_json::Value;

use super::{ColumnType, short, write_columns};
use crate::{Cutoff, TableModel, Task};

const MAX_LISTED: usize = 6;

/// What a model is, and what it needs. It prints as a short report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelSummary {
    /// Its name, as `forest`.
    pub model: &'static str,
    /// What it is for.
    pub task: Task,
    /// The column that it predicts, if there is one.
    pub target: Option<String>,
    /// A classifier's labels.
    pub classes: Option<Vec<String>>,
    /// The column of weights that it was fitted with.
    pub weight: Option<String>,
    /// Its settings, as a JSON object.
    pub settings: Value,
    /// False if the fit stopped at its iteration limit.
    pub converged: bool,
    /// The cutoff that it decides by.
    pub cutoff: Option<Cutoff>,
    /// The calibration of its intervals or label sets.
    pub conformal: Option<Conformal>,
    /// The columns that it reads.
    pub columns: Vec<InputSummary>,
}

/// One column that a model reads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputSummary {
    /// The column's name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// The categories that the model knows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
}

impl TableModel {
    /// What the model is, and what it needs.
    pub fn summary(&self) -> ModelSummary {
        let input = |field: &Field| InputSummary {
            name: field.column().into(),
            kind: match field.levels {
                _ if field.is_date() => ColumnType::Date,
                _ if field.text => ColumnType::Text,
                Some(_) => ColumnType::Category,
                None => ColumnType::Number,
            },
            categories: field.levels.iter().flat_map(|levels| levels.names()).cloned().collect(),
        };
        // A date's first field is its trend, which has no categories.
        let mut columns: Vec<InputSummary> = self.schema().fields().iter().map(input).collect();
        columns.dedup_by(|a, b| a.name == b.name);
        ModelSummary {
            model: self.name(),
            task: self.task(),
            target: self.target().map(String::from),
            classes: Some(self.labels().to_vec()).filter(|labels| !labels.is_empty()),
            weight: self.weight.clone(),
            settings: self.settings().clone(),
            converged: self.converged(),
            cutoff: self.cutoff().cloned(),
            conformal: self.conformal().copied(),
            columns,
        }
    }
}

/// A setting as [`Pipeline::set`](crate::Pipeline::set) takes it; an ensemble's members by name alone.
pub fn as_typed(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(as_typed).collect::<Vec<_>>().join(","))
        }
        Value::Object(tagged) if tagged.len() == 1 && tagged.values().all(Value::is_object) => {
            tagged.keys().cloned().collect()
        }
        _ => value.to_string(),
    }
}

fn listed(names: &[String]) -> String {
    let shown = names.iter().take(MAX_LISTED).map(|name| short(name, 20));
    let more = (names.len() > MAX_LISTED).then(|| format!("and {} more", names.len() - MAX_LISTED));
    shown.chain(more).collect::<Vec<_>>().join(", ")
}

impl Display for ModelSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let coverage = |conformal: &Conformal| {
            let kind = match self.classes {
                Some(_) => "label sets".into(),
                None => format!("intervals of ± {}", rounded(conformal.bound, 5)),
            };
            format!("{}, by {kind}, calibrated on {} rows", conformal.coverage, conformal.n_rows)
        };
        let facts = [
            ("model", Some(self.model.to_owned())),
            ("task", Some(self.task.to_string())),
            ("target", self.target.as_deref().map(|name| short(name, 80))),
            ("classes", self.classes.as_deref().map(listed)),
            ("weight", self.weight.as_deref().map(|name| short(name, 80))),
            ("converged", (!self.converged).then(|| "no".into())),
            ("cutoff", self.cutoff.as_ref().map(Cutoff::to_string)),
            ("coverage", self.conformal.as_ref().map(coverage)),
        ];
        let facts = facts.into_iter().filter_map(|(name, fact)| Some(vec![name.into(), fact?]));
        write_columns(f, "ll", &Vec::from_iter(facts))?;

        let mut settings = vec![vec!["setting".to_owned(), "value".into()]];
        for (key, value) in self.settings.as_object().into_iter().flatten() {
            settings.push(vec![key.clone(), short(&as_typed(value), 80)]);
        }
        f.write_str("\n\n")?;
        write_columns(f, "ll", &settings)?;

        let mut columns = vec![["column", "type", "categories"].map(String::from).to_vec()];
        for InputSummary { name, kind, categories } in &self.columns {
            columns.push(vec![short(name, 40), kind.to_string(), listed(categories)]);
        }
        f.write_str("\n\n")?;
        write_columns(f, "lll", &columns)
    }
}
