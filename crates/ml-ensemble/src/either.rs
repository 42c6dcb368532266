//! One type for members of two types.

use ml_core::{
    Accepts, ClassModel, Context, Estimator, Features, Model, Predictor, Refit, Result, Saved,
    ValueModel,
};
use serde::{Deserialize, Serialize};

/// An estimator, or a model, of one of two types. A tuple of [`Members`](crate::Members) becomes
/// these: `(A, B, C)` gives `Either<A, Either<B, C>>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Either<A, B> {
    /// Of the first type.
    First(A),
    /// Of the second type.
    Second(B),
}

/// Passes methods on to whichever type is held.
macro_rules! forward {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)+) => {$(
        fn $name(&self $(, $argument: $type)*) $(-> $result)? {
            match self {
                Self::First(inner) => inner.$name($($argument),*),
                Self::Second(inner) => inner.$name($($argument),*),
            }
        }
    )+};
}

impl<A: Estimator + Clone, B: Estimator<Target = A::Target> + Clone> Estimator for Either<A, B> {
    type Target = A::Target;
    type Model = Either<A::Model, B::Model>;

    forward! {
        fn accepts(&self) -> Accepts;
        fn check_settings(&self) -> Result<()>;
        fn gives_probabilities(&self) -> bool;
    }

    fn reseed(&mut self, seed: u64) {
        match self {
            Self::First(inner) => inner.reseed(seed),
            Self::Second(inner) => inner.reseed(seed),
        }
    }

    fn learn(&self, x: Features<'_>, y: &A::Target, context: &Context) -> Result<Self::Model> {
        match self {
            Self::First(inner) => inner.learn(x, y, context).map(Either::First),
            Self::Second(inner) => inner.learn(x, y, context).map(Either::Second),
        }
    }

    fn refitter<'a>(&'a self, x: Features<'a>, y: &'a A::Target) -> Result<Refit<'a, Self::Model>> {
        fn wrapped<'a, M: 'a, N: 'a>(refit: Refit<'a, M>, wrap: fn(M) -> N) -> Refit<'a, N> {
            Box::new(move |weights, seed, context| refit(weights, seed, context).map(wrap))
        }
        Ok(match self {
            Self::First(inner) => wrapped(inner.refitter(x, y)?, Either::First),
            Self::Second(inner) => wrapped(inner.refitter(x, y)?, Either::Second),
        })
    }
}

impl<A: Model, B: Model> Model for Either<A, B> {
    forward! {
        fn n_features(&self) -> usize;
        fn accepts(&self) -> Accepts;
        fn converged(&self) -> bool;
    }
}

impl<A: Predictor, B: Predictor> Predictor for Either<A, B> {
    forward! {
        fn n_outputs(&self) -> usize;
        fn block_rows(&self, x: Features<'_>) -> usize;
        fn write_outputs(&self, x: Features<'_>, out: &mut [f64]);
    }
}

impl<A: ClassModel, B: ClassModel> ClassModel for Either<A, B> {
    forward! {
        fn has_probabilities(&self) -> bool;
        fn write_classes(&self, x: Features<'_>, out: &mut [u32]);
    }
}

impl<A: ValueModel, B: ValueModel> ValueModel for Either<A, B> {}

impl<A: Saved, B: Saved> Saved for Either<A, B> {
    const KIND: &'static str = "either";

    forward! {
        fn validate(&self) -> Result<()>;
    }
}
