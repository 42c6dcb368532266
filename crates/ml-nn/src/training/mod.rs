//! How every model here is trained: one loop over epochs, and gradient descent inside it.

mod descent;
mod epochs;
#[cfg(test)]
pub(crate) mod gradient_check;
mod optimizer;
mod settings;

pub(crate) use descent::{Forward, Network, Trained};
pub(crate) use epochs::{Course, Examples, Learner};
pub use epochs::{History, Schedule};
pub(crate) use optimizer::Method;
pub use optimizer::Solver;
pub(crate) use settings::{Plan, check_sizes, network_settings};
