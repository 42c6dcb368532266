//! From the text in one column to the text in another, by a sequence-to-sequence network.

mod model;
mod scores;
mod units;

use ml_core::{Context, Result, bail, ensure};
use ml_data::spelling::{listed, quoted};
use ml_data::{Column, Table};
use ml_nlp::VocabularyModel;
use ml_nn::{MAX_SEQUENCE, Seq2Seq};
pub use model::SequenceModel;
pub use scores::SequenceScores;
pub use units::TextUnits;

use crate::design::targets;
use crate::text::texts;

/// Learns to write one column's text from another's. Fitting a table gives a [`SequenceModel`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct SequencePipeline {
    source: Option<String>,
    target: String,
    units: [Option<TextUnits>; 2],
    network: Seq2Seq,
}

impl SequencePipeline {
    /// Predicts the text in the column `target`.
    pub fn new(target: impl Into<String>, network: Seq2Seq) -> Self {
        Self { source: None, target: target.into(), units: [None; 2], network }
    }

    /// Names the column to read, which a table of two columns leaves no doubt about.
    pub fn source(self, column: impl Into<String>) -> Self {
        Self { source: Some(column.into()), ..self }
    }

    /// Sets the units of the source and of the target. `None` chooses them from the training rows.
    pub fn units(self, source: Option<TextUnits>, target: Option<TextUnits>) -> Self {
        Self { units: [source, target], ..self }
    }

    /// Learns the tokens of both columns and the network, all from `table` alone.
    pub fn fit(&self, table: &Table) -> Result<SequenceModel> {
        self.fit_with(table, &Context::new())
    }

    /// As [`fit`](Self::fit), with progress and cancelling.
    pub fn fit_with(&self, table: &Table, context: &Context) -> Result<SequenceModel> {
        self.network.check_settings()?;
        let target = targets::complete(table, &self.target)?;
        let source = self.source_in(table, target)?;
        let side = |column: &Column, units: Option<TextUnits>, is_source: bool| {
            let values = column.to_categories();
            let learnt = units::vocabulary(&texts(&values), units, is_source).fit(&texts(&values));
            let place = format!("column {}", quoted(column.name()));
            let tokens = learnt.map_err(|error| table.blame(error.at(place)))?;
            let side = Side { column: column.name().into(), tokens };
            side.encode(table).map(|sequences| (side, sequences))
        };
        let (source, sources) = side(source, self.units[0], true)?;
        let (target, targets) = side(target, self.units[1], false)?;
        let network = self.network.fit_with(&sources, &targets, context)?;
        let settings = serde_json::to_value(&self.network).unwrap_or_default();
        Ok(SequenceModel { source, target, settings, network })
    }

    /// Refuses a table that could not be scored, before the long work of a fit.
    pub fn check(&self, table: &Table) -> Result<()> {
        self.source_in(table, targets::complete(table, &self.target)?).map(drop)
    }

    fn source_in<'a>(&self, table: &'a Table, target: &Column) -> Result<&'a Column> {
        let Some(name) = &self.source else {
            let others = table.columns().iter().filter(|column| column.name() != target.name());
            let [only] = Vec::from_iter(others)[..] else {
                let names = listed(table.columns().iter().map(Column::name));
                bail!(Setting, "name the column to read (--source); the columns are {names}");
            };
            return Ok(only);
        };
        let source = table.column(name)?;
        ensure!(source.name() != target.name(), Setting, "the source is also the target");
        Ok(source)
    }
}

/// The column on one side of the network, and its tokens.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Side {
    column: String,
    tokens: VocabularyModel,
}

impl Side {
    fn encode(&self, table: &Table) -> Result<Vec<Vec<u32>>> {
        let sequences =
            self.tokens.encode_all(&texts(&table.column(&self.column)?.to_categories()));
        if let Some(row) = sequences.iter().position(|tokens| tokens.len() > MAX_SEQUENCE) {
            let (place, len) = (table.place(row, &self.column), sequences[row].len());
            let units = TextUnits::of(&self.tokens);
            bail!(
                Limit,
                "{place}: {len} {units} are past the limit of {MAX_SEQUENCE}; split the row"
            );
        }
        Ok(sequences)
    }
}
