#![doc = include_str!("../README.md")]

mod arm;
mod bandit;
mod belief;
mod environment;
mod estimate;
mod log;
mod policy;
mod simulation;
mod stream;

pub use arm::Arm;
pub use bandit::Bandit;
pub use environment::Environment;
pub use estimate::Estimate;
pub use log::{Log, Value};
pub use ml_core::{Context, Error, ErrorKind, Result};
pub use policy::{
    AnyPolicy, EpsilonGreedy, GaussianThompson, KlUcb, LinUcb, Policy, Round, Thompson, Ucb,
    Uniform,
};
pub use simulation::{Outcome, RegretPoint, Replay, Simulation};

/// The largest size of a reward or a feature, so that sums of their squares stay finite.
pub const MAX_VALUE: f64 = 1e100;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bandits.md")]
struct Manual;
