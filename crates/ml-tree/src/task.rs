//! Markers that let one model type serve classification and regression.

use std::fmt::Debug;

/// [`Classification`] or [`Regression`].
pub trait Task: Clone + Debug + PartialEq + Send + Sync + sealed::Sealed {}

pub(crate) mod sealed {
    pub trait Sealed {
        const CLASSIFIES: bool;
    }
}

/// Marks a model whose outputs are class probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Classification;

/// Marks a model whose output is a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regression;

impl Task for Classification {}
impl Task for Regression {}

impl sealed::Sealed for Classification {
    const CLASSIFIES: bool = true;
}

impl sealed::Sealed for Regression {
    const CLASSIFIES: bool = false;
}
