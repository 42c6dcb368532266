//! One borrowed view of the input, whatever its layout and precision.

mod check;
mod convert;
mod dense;
mod features;
mod owned;
mod real;
mod sparse;
mod stored;

pub(crate) use check::any_refused;
pub use check::{Accepts, MAX_CATEGORIES, check_weights};
pub use dense::Dense;
pub use features::{Features, Storage};
pub use owned::FeatureMatrix;
pub use real::{Precision, Real};
pub use sparse::Csr;
