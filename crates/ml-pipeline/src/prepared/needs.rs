//! What a model asks of preprocessing, and what the user may say about it.

use ml_core::{Classes, Context, Estimator, Features, Predictor, Result, Target};
use ml_data::StandardScaler;
use serde::{Deserialize, Serialize};

use crate::TextInput;

/// When a model's numeric columns are standardised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// Never: units make no difference to it.
    Never,
    /// Always.
    Always,
    /// Only if one column's spread is over ten times another's.
    IfUneven,
}

/// The user's choice of scaling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// What each model needs.
    #[default]
    Auto,
    /// Standardise the numeric columns, whatever the model.
    Standard,
    /// Keep the units of the columns and of the target.
    None,
}

/// The preprocessing that a model needs. Imputing and one-hot encoding follow from its `Accepts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Needs {
    /// When to standardise numeric columns.
    pub scaling: Scaling,
    /// Whether one-hot encoding leaves out a reference level.
    pub drop_first: bool,
    /// Whether to standardise a numeric target. Predictions come back in its own units.
    pub scaled_target: bool,
    /// Whether to impute and one-hot encode even if the model would take the columns as they are.
    pub plain: bool,
    /// The form in which it gets text columns.
    pub text: TextInput,
}

impl Needs {
    /// No scaling.
    pub const NOTHING: Self = Self {
        scaling: Scaling::Never,
        drop_first: false,
        scaled_target: false,
        plain: false,
        text: TextInput::Weights,
    };
    /// Standardised columns, as for distances and penalties.
    pub const SCALED: Self = Self { scaling: Scaling::Always, ..Self::NOTHING };
    /// The file's own units unless they differ widely, as for PCA and clustering.
    pub const COMPARABLE: Self = Self { scaling: Scaling::IfUneven, ..Self::NOTHING };

    /// Also sets [`drop_first`](field@Self::drop_first).
    pub const fn drop_first(self) -> Self {
        Self { drop_first: true, ..self }
    }

    /// Also sets [`scaled_target`](field@Self::scaled_target).
    pub const fn scaled_target(self) -> Self {
        Self { scaled_target: true, ..self }
    }

    /// Also sets [`plain`](field@Self::plain).
    pub const fn plain(self) -> Self {
        Self { plain: true, ..self }
    }

    /// Also sets [`text`](field@Self::text).
    pub const fn text(self, text: TextInput) -> Self {
        Self { text, ..self }
    }

    pub(super) fn under(self, scale: Scale) -> Self {
        match scale {
            Scale::Auto => self,
            Scale::Standard => Self { scaling: Scaling::Always, ..self },
            Scale::None => Self { scaling: Scaling::Never, scaled_target: false, ..self },
        }
    }
}

/// The way back from a standardised value: `centre + scale * value`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Units {
    /// The mean.
    pub centre: f64,
    /// The standard deviation.
    pub scale: f64,
}

/// A target that can be standardised, if it is numeric.
pub trait Scalable: Target {
    /// The standardised target and its units.
    fn standardized(&self, _weights: Option<&[f64]>) -> Result<Option<(Self::Owned, Units)>> {
        Ok(None)
    }
}

impl Scalable for Classes {}

impl Scalable for () {}

impl Scalable for [f64] {
    fn standardized(&self, weights: Option<&[f64]>) -> Result<Option<(Vec<f64>, Units)>> {
        let column = Features::row_major(self, self.len(), 1)?.with_optional_weights(weights);
        let scaler = StandardScaler::new().train(column, &(), &Context::new())?;
        let units = Units { centre: scaler.centres()[0], scale: scaler.scales()[0] };
        Ok(Some((scaler.outputs(column)?, units)))
    }
}
