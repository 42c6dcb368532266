//! Scaling, one-hot encoding and imputing: each learnt from the raw rows, and all applied in one pass.

use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Model, Moments, Precision, Predictor,
    Result, Saved, Transformer, blocks, ensure, file, scratch,
};
use ml_data::{
    Feature, Imputer, ImputerModel, NamesOutputs, OneHotEncoder, OneHotEncoderModel, ScalerModel,
    StandardScaler, Strategy,
};
use serde::{Deserialize, Serialize};

use super::{Needs, Scaling};

/// The fitted preprocessing of one model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steps {
    n_features: usize,
    scaler: Option<ScalerModel>,
    one_hot: Option<OneHotEncoderModel>,
    imputer: Option<ImputerModel>,
    /// The columns that are still categorical afterwards.
    categorical: Vec<usize>,
}

impl Steps {
    /// No steps at all.
    pub(crate) fn none(x: Features<'_>) -> Self {
        let (n_features, categorical) = (x.n_cols(), x.categorical().to_vec());
        Self { n_features, scaler: None, one_hot: None, imputer: None, categorical }
    }

    /// Learns from checked rows what a model that takes `accepts` needs.
    pub(super) fn learn(
        x: Features<'_>,
        accepts: Accepts,
        needs: Needs,
        context: &Context,
    ) -> Result<Self> {
        let mut steps = Self::none(x);
        if needs.scaling == Scaling::Always || (needs.scaling == Scaling::IfUneven && is_uneven(x))
        {
            steps.scaler = Some(StandardScaler::new().learn(x, &(), context)?);
        }
        if !accepts.categorical && !x.categorical().is_empty() {
            let encoder =
                OneHotEncoder::new().drop_first(needs.drop_first).learn(x, &(), context)?;
            ensure!(
                encoder.n_outputs() > 0,
                Data,
                "no column varies, so there is nothing to learn from"
            );
            steps.one_hot = Some(encoder);
            steps.categorical.clear();
        }
        if !accepts.missing {
            // The mean of a scaled column is 0.
            let strategy = if steps.scaler.is_some() { Strategy::Constant } else { Strategy::Mean };
            let imputer = Imputer::new().strategy(strategy).learn(x, &(), context)?;
            steps.imputer = Some(match &steps.one_hot {
                Some(encoder) => {
                    ImputerModel::new(encoder.outputs(Features::one_row(imputer.fills()))?)?
                }
                None => imputer,
            });
        }
        Ok(steps)
    }

    /// Whether numeric columns are standardised.
    pub fn scales(&self) -> bool {
        self.scaler.is_some()
    }

    /// Whether categorical columns are one-hot encoded.
    pub fn encodes(&self) -> bool {
        self.one_hot.is_some()
    }

    /// Whether missing numbers are filled with their column's mean.
    pub fn imputes(&self) -> bool {
        self.imputer.is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        !(self.scales() || self.encodes() || self.imputes())
    }

    /// The prepared rows, or `None` if they would be the same as `x`.
    pub fn apply(&self, x: Features<'_>) -> Result<Option<FeatureMatrix>> {
        let is_complete =
            || x.check_for_training(Accepts { missing: false, ..Accepts::ALL }).is_ok();
        if !self.scales() && !self.encodes() && (!self.imputes() || is_complete()) {
            return Ok(None);
        }
        self.transformed(x).map(Some)
    }

    /// As [`apply`](Self::apply), to checked rows that are not needed again, in place if it can.
    pub(crate) fn applied(&self, mut x: FeatureMatrix) -> Result<FeatureMatrix> {
        let block_len = self.block_rows(x.view()) * self.n_features;
        match x.as_rows_mut() {
            _ if self.is_empty() => {}
            Some(rows) if !self.encodes() => blocks::share(rows, block_len, &|_, rows| {
                self.scale(rows, Precision::F64);
                self.imputer.iter().for_each(|imputer| imputer.fill(rows));
            }),
            _ => return Ok(self.apply(x.view())?.unwrap_or(x)),
        }
        Ok(x)
    }

    fn scale(&self, rows: &mut [f64], precision: Precision) {
        let Some(scaler) = &self.scaler else { return };
        scaler.scale(rows);
        // The model does not check its input again, and a far outlier can overflow.
        let most = if precision == Precision::F32 { f32::MAX.into() } else { f64::MAX };
        rows.iter_mut().for_each(|value| *value = value.clamp(-most, most));
    }

    /// Calls `read` on a checked block once it is prepared, in its own precision.
    pub(super) fn with_prepared(&self, x: Features<'_>, read: impl FnOnce(Features<'_>)) {
        if self.is_empty() {
            return read(x.with_categorical(&self.categorical));
        }
        let (n_rows, width) = (x.n_rows(), self.n_outputs());
        let mut wide = scratch::zeros(n_rows * width);
        self.write_outputs(x, &mut wide);
        let mut narrow;
        let prepared: Features<'_> = if x.precision() == Precision::F32 {
            narrow = scratch::zeros(wide.len());
            Features::one_row::<f64>(&wide).copy_to::<f32>(&mut narrow);
            ml_core::Dense::from_rows(&narrow, n_rows, width).into()
        } else {
            ml_core::Dense::from_rows(&wide, n_rows, width).into()
        };
        read(prepared.with_categorical(&self.categorical));
    }

    /// Refuses steps that do not fit each other.
    pub(crate) fn validate_alone(&self) -> Result<()> {
        fn check_step(step: &Option<impl Saved + Model>, width: usize) -> Result<()> {
            let Some(step) = step else { return Ok(()) };
            step.validate()?;
            file::check_len("a preprocessing step", step.n_features(), width)
        }
        check_step(&self.scaler, self.n_features)?;
        check_step(&self.one_hot, self.n_features)?;
        check_step(&self.imputer, self.n_outputs())
    }

    /// Refuses steps that do not fit each other or `model`.
    pub(super) fn validate(&self, model: &impl Model) -> Result<()> {
        self.validate_alone()?;
        let (width, accepts) = (self.n_outputs(), model.accepts());
        file::check_len("the model's input", model.n_features(), width)?;
        let fits = width > 0
            && self.categorical.iter().all(|&col| accepts.categorical && col < width)
            && (accepts.missing || self.imputes() || self.is_empty());
        ensure!(fits, ModelFile, "the preprocessing does not fit the model");
        Ok(())
    }
}

/// Whether one numeric column's spread is over ten times another's.
fn is_uneven(x: Features<'_>) -> bool {
    let mut variances: Vec<f64> = Moments::of_columns(x).iter().map(Moments::variance).collect();
    x.categorical().iter().for_each(|&col| variances[col] = 0.0);
    let varying = || variances.iter().copied().filter(|&variance| variance > 0.0);
    varying().fold(0.0, f64::max) > 100.0 * varying().fold(f64::INFINITY, f64::min)
}

/// What is done to the columns, in words.
impl std::fmt::Display for Steps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let done = [
            (true, if self.scales() { "numbers standardised" } else { "not scaled" }),
            (self.encodes(), "categories one-hot encoded"),
            (self.imputes(), "any missing number filled with the mean"),
        ];
        f.pad(&done.iter().filter(|step| step.0).map(|step| step.1).collect::<Vec<_>>().join(", "))
    }
}

impl Model for Steps {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn accepts(&self) -> Accepts {
        Accepts { sparse: false, ..Accepts::ALL }
    }
}

impl Predictor for Steps {
    fn n_outputs(&self) -> usize {
        self.one_hot.as_ref().map_or(self.n_features, Predictor::n_outputs)
    }

    fn block_rows(&self, _: Features<'_>) -> usize {
        ((1 << 15) / self.n_outputs().max(1)).max(16)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let scale = |out: &mut [f64]| {
            x.copy_to(out);
            self.scale(out, x.precision());
        };
        match &self.one_hot {
            None => scale(out),
            Some(encoder) => {
                let mut scaled = scratch::zeros(x.n_rows() * self.n_features);
                scale(&mut scaled);
                encoder.write_outputs(
                    ml_core::Dense::from_rows(&scaled, x.n_rows(), self.n_features).into(),
                    out,
                );
            }
        }
        self.imputer.iter().for_each(|imputer| imputer.fill(out));
    }
}

impl Transformer for Steps {
    fn categorical_outputs(&self, _: &[usize]) -> Vec<usize> {
        self.categorical.clone()
    }
}

impl NamesOutputs for Steps {
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature> {
        let scaled = self
            .scaler
            .as_ref()
            .map_or_else(|| inputs.to_vec(), |scaler| scaler.output_features(inputs));
        match &self.one_hot {
            Some(encoder) => encoder.output_features(&scaled),
            None => scaled,
        }
    }
}
