//! Text columns. With any, the model's input is one sparse matrix: first the other columns, already
//! prepared, and then the terms of each text column.

pub(crate) mod settings;
pub(crate) mod words;

use std::ops::Range;

use ml_core::{
    Context, FeatureMatrix, Features, Model, Precision, Predictor, Real, Result, Saved, ensure,
    file,
};
use ml_data::spelling::quoted;
use ml_data::{Categories, Feature, NamesOutputs, Schema, Table, Value};
use ml_nlp::{VectorizerModel, VocabularyModel};
use ml_nn::{MAX_TOKENS, token_rows};
use serde::{Deserialize, Serialize};

use self::settings::TextSettings;
use crate::{Steps, TextInput};

/// What a pipeline learnt of its text columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextFeatures {
    /// The preprocessing of the other columns, if there are any.
    steps: Option<Steps>,
    encoder: TextEncoder,
}

/// How text becomes numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextEncoder {
    /// The weights of terms, with a vectoriser for each text column.
    Terms(Vec<VectorizerModel>),
    /// The numbers of the first 10,000 tokens of all the text columns, in their order.
    Tokens(VocabularyModel),
}

impl TextEncoder {
    fn n_outputs(&self) -> usize {
        match self {
            Self::Terms(models) => models.iter().map(VectorizerModel::n_outputs).sum(),
            Self::Tokens(_) => MAX_TOKENS,
        }
    }
}

/// Each row's tokens, column after column.
fn token_matrix(vocabulary: &VocabularyModel, texts: &[Vec<&str>]) -> Result<FeatureMatrix> {
    let append = |mut rows: Vec<Vec<u32>>, more: Vec<Vec<u32>>| {
        rows.iter_mut().zip(more).for_each(|(row, more)| row.extend(more));
        rows
    };
    let columns = texts.iter().map(|documents| vocabulary.encode_all(documents));
    let mut rows = columns.reduce(append).unwrap_or_default();
    rows.iter_mut().for_each(|row| row.truncate(MAX_TOKENS));
    token_rows(&rows)
}

/// The text of each row. What is missing is empty.
pub(crate) fn texts(column: &Categories) -> Vec<&str> {
    column.iter().map(Option::unwrap_or_default).collect()
}

fn documents(columns: &[impl AsRef<Categories>]) -> Vec<Vec<&str>> {
    columns.iter().map(|column| texts(column.as_ref())).collect()
}

impl TextFeatures {
    /// Learns the terms of `table`, and gives its matrix. `others` are its prepared other columns.
    pub(crate) fn learn(
        settings: &TextSettings,
        (schema, table): (&Schema, &Table),
        others: Option<(Steps, FeatureMatrix)>,
        precision: Precision,
    ) -> Result<(Self, FeatureMatrix)> {
        let (steps, others) = others.unzip();
        let (mut models, mut parts) = (Vec::new(), Vec::from_iter(others));
        let columns = schema.texts(table)?;
        let texts = documents(&columns);
        if settings.input == TextInput::Tokens {
            let vocabulary =
                settings.vocabulary.fit(&texts.concat()).map_err(|e| table.blame(e))?;
            let x = token_matrix(&vocabulary, &texts)?;
            return Ok((Self { steps, encoder: TextEncoder::Tokens(vocabulary) }, x));
        }
        for (field, documents) in schema.text_fields().iter().zip(texts) {
            let (model, x) = settings
                .vectorizer
                .fit_transform_with(&documents, precision, &Context::new())
                .map_err(|error| {
                    table.blame(error.at(format!("column {}", quoted(&field.name))))
                })?;
            models.push(model);
            parts.push(x);
        }
        Ok((Self { steps, encoder: TextEncoder::Terms(models) }, side_by_side(parts)?))
    }

    /// How the text becomes numbers.
    pub fn encoder(&self) -> &TextEncoder {
        &self.encoder
    }

    /// The preprocessing of the columns that are not text, if there are any.
    pub fn steps(&self) -> Option<&Steps> {
        self.steps.as_ref()
    }

    /// The columns of the matrix that come from text.
    pub fn columns(&self) -> Range<usize> {
        let first = self.steps.as_ref().map_or(0, Steps::n_outputs);
        first..first + self.encoder.n_outputs()
    }

    /// The matrix of `table`, whose other columns are encoded as `others`.
    pub(crate) fn encode(
        &self,
        (schema, table): (&Schema, &Table),
        others: FeatureMatrix,
    ) -> Result<FeatureMatrix> {
        self.matrix(&documents(&schema.texts(table)?), others)
    }

    /// The same for one record.
    pub(crate) fn encode_record(
        &self,
        (schema, record): (&Schema, &[(&str, Value<'_>)]),
        others: Features<'_>,
    ) -> Result<FeatureMatrix> {
        let texts = schema.record_texts(record)?;
        let texts: Vec<Vec<&str>> = texts.iter().map(|text| vec![&**text]).collect();
        self.matrix(&texts, others.select_rows(&[0]).with_categorical(schema.categorical()))
    }

    fn matrix(&self, texts: &[Vec<&str>], others: FeatureMatrix) -> Result<FeatureMatrix> {
        let (precision, mut parts) = (others.view().precision(), Vec::new());
        if let Some(steps) = &self.steps {
            parts.push(steps.apply(others.view())?.unwrap_or(others));
        }
        match &self.encoder {
            TextEncoder::Tokens(vocabulary) => parts.push(token_matrix(vocabulary, texts)?),
            TextEncoder::Terms(models) => {
                for (model, documents) in models.iter().zip(texts) {
                    parts.push(model.transform_with(documents, precision)?);
                }
            }
        }
        side_by_side(parts)
    }

    /// What each column of the matrix stands for. A term is named as `review:tasty`.
    pub(crate) fn features(&self, schema: &Schema) -> Vec<Feature> {
        let others = self.steps.as_ref().map(|steps| steps.output_features(&schema.features()));
        let mut features = others.unwrap_or_default();
        let TextEncoder::Terms(models) = &self.encoder else {
            return (1..=MAX_TOKENS).map(|at| Feature::new(format!("token {at}"), 0)).collect();
        };
        for ((field, model), column) in
            schema.text_fields().iter().zip(models).zip(schema.matrix_fields().len()..)
        {
            let name = |col: usize| match model.term(col) {
                Some(term) => [&field.name, ":", term].concat(),
                None => format!("{}#{col}", field.name),
            };
            features.extend((0..model.n_outputs()).map(|col| Feature::new(name(col), column)));
        }
        features
    }

    /// Refuses parts that do not fit each other, the columns or a model of `n_features`.
    pub(crate) fn validate(&self, schema: &Schema, n_features: usize) -> Result<()> {
        self.steps.iter().try_for_each(Steps::validate_alone)?;
        let n_others = self.steps.as_ref().map_or(0, Steps::n_features);
        file::check_len("columns", schema.matrix_fields().len(), n_others)?;
        ensure!(!schema.text_fields().is_empty(), ModelFile, "no column is text");
        match &self.encoder {
            TextEncoder::Terms(models) => {
                models.iter().try_for_each(Saved::validate)?;
                file::check_len("vectorisers", models.len(), schema.text_fields().len())?;
            }
            TextEncoder::Tokens(vocabulary) => {
                vocabulary.validate()?;
                ensure!(self.steps.is_none(), ModelFile, "token numbers have other columns");
            }
        }
        file::check_len("the model's input", n_features, self.columns().end)
    }
}

/// The columns of all `parts` as one sparse matrix, with the categorical marks of the first.
fn side_by_side(mut parts: Vec<FeatureMatrix>) -> Result<FeatureMatrix> {
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    let parts: Vec<Features<'_>> = parts.iter().map(FeatureMatrix::view).collect();
    let joined = match parts[0].precision() {
        Precision::F32 => join::<f32>(&parts),
        Precision::F64 => join::<f64>(&parts),
    };
    Ok(joined?.with_categorical(parts[0].categorical().to_vec()))
}

fn join<T: Real>(parts: &[Features<'_>]) -> Result<FeatureMatrix> {
    let n_sparse = parts.iter().filter(|part| part.is_sparse()).map(Features::n_stored).sum();
    let (mut columns, mut values) = (Vec::with_capacity(n_sparse), Vec::with_capacity(n_sparse));
    let mut offsets = vec![0];
    for row in 0..parts[0].n_rows() {
        let mut first = 0;
        for part in parts {
            part.for_each_in_row(row, |col, value| {
                if value != 0.0 {
                    columns.push(first + col);
                    values.push(T::from_f64(value));
                }
            });
            first += part.n_cols();
        }
        offsets.push(values.len());
    }
    FeatureMatrix::sparse(parts.iter().map(Features::n_cols).sum(), offsets, columns, values)
}
