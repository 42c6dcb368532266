//! The settings that every network shares.

use ml_core::{Result, ensure, settings};

use super::{Course, Method};

const MAX_LAYER: usize = 100_000;
const MAX_LAYERS: usize = 1_000;

pub(crate) struct Plan {
    pub(crate) course: Course,
    pub(crate) method: Method,
    pub(crate) batch_size: Option<usize>,
    /// The least and the most rows to choose for a batch when none is given.
    pub(crate) usual_batch: [usize; 2],
    pub(crate) dropout: f64,
    pub(crate) resumable: bool,
}

impl Plan {
    pub(crate) fn check(&self) -> Result<()> {
        self.course.check()?;
        self.method.check()?;
        settings::between("dropout", self.dropout, 0.0, 0.99)?;
        settings::at_least("batch_size", self.batch_size.unwrap_or(1), 1)
    }

    /// Few rows get small batches, or they would get too few steps.
    pub(super) fn batch_size(&self, n_rows: usize) -> usize {
        self.batch_size
            .unwrap_or((n_rows / 40).clamp(self.usual_batch[0], self.usual_batch[1]))
            .min(n_rows)
    }
}

/// Refuses a setting that holds a size of zero, or sizes past reason.
pub(crate) fn check_sizes(name: &str, sizes: &[usize]) -> Result<()> {
    ensure!(sizes.len() <= MAX_LAYERS, Setting, "{name} can hold at most {MAX_LAYERS} sizes");
    sizes.iter().try_for_each(|&size| settings::between(name, size, 1, MAX_LAYER))
}

/// `settings!`, with the settings of training after the network's own, and a method `plan`.
macro_rules! network_settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident { $($own:tt)* }
        defaults {
            dropout: $dropout:expr,
            solver: $solver:expr,
            learning_rate: $learning_rate:expr,
            schedule: $schedule:expr,
            epochs: $epochs:expr,
            usual_batch: $usual_batch:expr,
            early_stopping: $early_stopping:expr,
            n_iter_no_change: $n_iter_no_change:expr,
        }
    ) => {
        ml_core::settings! {
            $(#[$attribute])*
            pub struct $name {
                $($own)*
                /// The share of hidden units left out of each step.
                dropout: f64 = $dropout,
                /// `adam`, `adamw` or `sgd`.
                solver: $crate::Solver = $solver,
                /// The size of the first steps.
                learning_rate: f64 = $learning_rate,
                /// How the rate changes: `constant`, `adaptive`, `invscaling` or `cosine`.
                schedule: $crate::Schedule = $schedule,
                /// The share of its last step that `sgd` takes again.
                momentum: f64 = 0.9,
                /// The L2 penalty on the weights, which is divided by the size of the batch.
                alpha: f64 = 1e-4,
                /// The share of each weight that joins its gradient, or that `adamw` takes off at
                /// rate 1; unless given, 0.05 for `adamw` and otherwise 0.
                weight_decay: Option<f64> = None,
                /// The most passes over the rows.
                epochs: usize = $epochs,
                /// The rows in a step, from 1 to all of them; unless given, a size to suit the model.
                batch_size: Option<usize> = None,
                /// Whether to hold rows out, watch their loss and restore the best weights; if
                /// none, it does so from 2,000 rows.
                early_stopping: Option<bool> = $early_stopping,
                /// The share of the rows that early stopping holds out.
                validation_fraction: f64 = 0.1,
                /// Training stops after this many epochs without progress; if none, it never does.
                n_iter_no_change: Option<usize> = $n_iter_no_change,
                /// The least fall of the loss that counts as progress.
                tol: f64 = 1e-4,
                /// Whether the model keeps the optimiser's state for `resume`, at three times the size.
                resumable: bool = false,
                /// The seed of the first weights, the order of the rows and dropout.
                seed: u64 = 0,
            }
        }

        impl $name {
            fn plan(&self) -> $crate::training::Plan {
                let Self { epochs, learning_rate, schedule, early_stopping, tol, seed, .. } = *self;
                let Self { validation_fraction, n_iter_no_change, .. } = *self;
                let Self { solver, momentum, alpha, weight_decay, .. } = *self;
                $crate::training::Plan {
                    course: $crate::training::Course {
                        epochs,
                        learning_rate,
                        schedule,
                        early_stopping,
                        validation_fraction,
                        n_iter_no_change,
                        tol,
                        seed,
                    },
                    method: $crate::training::Method { solver, momentum, alpha, weight_decay },
                    batch_size: self.batch_size,
                    usual_batch: $usual_batch,
                    dropout: self.dropout,
                    resumable: self.resumable,
                }
            }
        }
    };
}
pub(crate) use network_settings;
