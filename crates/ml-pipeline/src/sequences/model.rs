//! A fitted sequence pipeline.

use std::path::Path;

use ml_core::{Context, Result, Saved, file};
use ml_data::{Reader, Schema, Table};
use ml_nlp::VocabularyModel;
use ml_nn::Seq2SeqModel;
use serde::{Deserialize, Serialize};

use super::{SequenceScores, Side, TextUnits};
use crate::design::targets;
use crate::text::texts;

/// Writes text for the text in one column, which it finds again by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SequenceModel {
    pub(super) source: Side,
    pub(super) target: Side,
    /// For people to read; predictions do not depend on it.
    pub(super) settings: serde_json::Value,
    pub(super) network: Seq2SeqModel,
}

impl SequenceModel {
    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }

    /// A reader that takes the source column from a file, as it is written.
    pub fn reader(&self) -> Reader {
        Reader::new().schema(&Schema::learn([]).with_text([&self.source.column]))
    }

    /// The names of the source and the target.
    pub fn columns(&self) -> [&str; 2] {
        [&self.source.column, &self.target.column]
    }

    /// The tokens of the source and of the target.
    pub fn vocabularies(&self) -> [&VocabularyModel; 2] {
        [&self.source.tokens, &self.target.tokens]
    }

    /// The units of the source and of the target.
    pub fn units(&self) -> [TextUnits; 2] {
        self.vocabularies().map(TextUnits::of)
    }

    /// The settings of the network, as a JSON object.
    pub fn settings(&self) -> &serde_json::Value {
        &self.settings
    }

    /// The network itself, over token numbers.
    pub fn network(&self) -> &Seq2SeqModel {
        &self.network
    }

    /// The likeliest text for each row. A missing source counts as empty.
    pub fn predict(&self, table: &Table) -> Result<Vec<String>> {
        self.predict_with(table, &Context::new())
    }

    /// As [`predict`](Self::predict), with progress and cancelling.
    pub fn predict_with(&self, table: &Table, context: &Context) -> Result<Vec<String>> {
        let sources = self.source.encode(table)?;
        let found = self.network.decode(&sources, self.network.beam_width(), context)?;
        Ok(found.iter().map(|outputs| self.target.tokens.decode(&outputs[0].tokens)).collect())
    }

    /// The likeliest text for one source.
    pub fn predict_text(&self, source: &str) -> Result<String> {
        let outputs = self.network.predict(&[self.source.tokens.encode(source)])?;
        Ok(self.target.tokens.decode(&outputs[0]))
    }

    /// The source, the truth and the prediction of up to `most` evenly spaced rows of `table`.
    pub fn examples(
        &self,
        table: &Table,
        predicted: &[String],
        most: usize,
    ) -> Result<Vec<[String; 3]>> {
        let [source, target] = self.columns().map(|name| table.column(name));
        let (sources, targets) = (source?.to_categories(), target?.to_categories());
        let rows = texts(&sources).into_iter().zip(texts(&targets)).zip(predicted);
        let spaced = rows.step_by(table.n_rows().div_ceil(most.max(1)).max(1)).take(most);
        Ok(spaced.map(|((source, truth), text)| [source, truth, text].map(String::from)).collect())
    }

    /// Scores the model on a table that has its target.
    pub fn evaluate(&self, table: &Table) -> Result<SequenceScores> {
        self.evaluate_predictions(table, &self.predict(table)?)
    }

    /// As [`evaluate`](Self::evaluate), with the table's predictions already made.
    pub fn evaluate_predictions(
        &self,
        table: &Table,
        predicted: &[String],
    ) -> Result<SequenceScores> {
        let truth = targets::complete(table, &self.target.column)?.to_categories();
        SequenceScores::new(&texts(&truth), predicted, self.units()[1])
    }
}

impl Saved for SequenceModel {
    const KIND: &'static str = "sequence-pipeline";

    fn validate(&self) -> Result<()> {
        self.vocabularies().into_iter().try_for_each(Saved::validate)?;
        self.network.validate()
    }
}
