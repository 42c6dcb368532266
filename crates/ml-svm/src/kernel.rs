//! The kernels, as settings and as functions.

use std::fmt;
use std::sync::Arc;

use ml_core::settings::IntoSetting;
use ml_core::simd::{self, prelude::*};
use ml_core::tile::Lanes;
use ml_core::{Features, Moments, Result, ensure};
use serde::{Deserialize, Serialize, Serializer};

/// How alike two rows `a` and `b` are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    /// `a·b`.
    Linear,
    /// `exp(-gamma |a - b|²)`.
    #[default]
    Rbf,
    /// `(gamma a·b + coef0)^degree`.
    #[serde(alias = "polynomial")]
    Poly,
    /// `tanh(gamma a·b + coef0)`.
    Sigmoid,
    /// A function of your own; see [`Kernel::custom`].
    #[serde(skip_deserializing)]
    Custom(CustomKernel),
}

type Similarity = dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync;

/// The function inside [`Kernel::Custom`].
#[derive(Clone)]
pub struct CustomKernel(pub(crate) Arc<Similarity>);

impl Kernel {
    /// A kernel of your own on dense rows. It must be symmetric, and should be positive semidefinite.
    /// A model that uses it cannot be saved, since a model file holds no code.
    pub fn custom(function: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(CustomKernel(Arc::new(function)))
    }
}

impl fmt::Debug for CustomKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CustomKernel")
    }
}

impl PartialEq for CustomKernel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Serialize for CustomKernel {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("a custom kernel is code, which a model file cannot hold"))
    }
}

/// The kernel's `gamma`. Its setter also takes a plain number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "\"scale\", \"auto\" or a number")]
pub enum Gamma {
    /// One over the number of columns and the variance of all the values.
    #[default]
    Scale,
    /// One over the number of columns.
    Auto,
    /// This number.
    #[serde(untagged)]
    Value(f64),
}

impl IntoSetting<Gamma> for f64 {
    fn into_setting(self) -> Gamma {
        Gamma::Value(self)
    }
}

impl Gamma {
    pub(crate) fn resolve(self, x: Features<'_>) -> Result<f64> {
        let variance = match self {
            Self::Value(gamma) => return Ok(gamma),
            Self::Auto => 1.0,
            Self::Scale => Moments::of_columns(x)
                .into_iter()
                .fold(Moments::default(), Moments::merge)
                .variance(),
        };
        let gamma = if variance == 0.0 { 1.0 } else { (variance * x.n_cols() as f64).recip() };
        ensure!(
            gamma.is_normal(),
            Numerical,
            "the variance of the features overflows; rescale them"
        );
        Ok(gamma)
    }
}

/// A kernel with all its numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Function {
    pub(crate) kernel: Kernel,
    pub(crate) gamma: f64,
    pub(crate) degree: u32,
    pub(crate) coef0: f64,
}

impl Function {
    /// Turns squared distances (for the RBF kernel) or products into kernel values, in whole cache lines.
    pub(crate) fn finish<T: Lanes>(&self, values: &mut [T]) {
        if !matches!(self.kernel, Kernel::Linear | Kernel::Custom(_)) {
            simd::dispatch!(simd::level(), simd => self.finish_on(simd, values));
        }
    }

    #[inline(always)]
    fn finish_on<S: Simd, T: Lanes>(&self, simd: S, values: &mut [T]) {
        if matches!(self.kernel, Kernel::Rbf) {
            return crate::decay::decay(simd, self.gamma, values);
        }
        let [gamma, coef0, one] = [self.gamma, self.coef0, 1.0].map(T::from_f64);
        let ones = <T::Vector<S>>::splat(simd, one);
        for cells in values.chunks_exact_mut(<T::Vector<S>>::LEN) {
            let mut inner = <T::Vector<S>>::from_slice(simd, cells) * gamma + coef0;
            if matches!(self.kernel, Kernel::Sigmoid) {
                let grown = T::exp(simd, inner + inner);
                ((grown - one) / (grown + one)).store_slice(cells);
                continue;
            }
            let (mut power, mut bits) = (ones, self.degree);
            while bits != 0 {
                power = if bits & 1 == 1 { power * inner } else { power };
                (inner, bits) = (inner * inner, bits >> 1);
            }
            power.store_slice(cells);
        }
    }
}
