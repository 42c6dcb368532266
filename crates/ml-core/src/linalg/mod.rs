//! Matrix products and decompositions on plain slices, with matrices stored row after row.
//!
//! The products are a vector kernel of our own, which suits thin matrices and blocks that are
//! already in the cache. The decompositions are faer's, run on one thread behind functions that are
//! not generic, so that faer compiles once and its results do not depend on the thread count.

#[cfg(feature = "decompositions")]
mod factor;
mod gram;
mod product;
mod vector;

#[cfg(feature = "decompositions")]
pub use factor::{Cholesky, Spectrum, svd, symmetric_eigen};
pub use gram::Gram;
pub use product::{add_product, padded, product, transposed};
pub use vector::{add_scaled, dot, sum};
