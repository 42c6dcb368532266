//! Fitted kernel machines: sums of kernel values over support vectors.
//!
//! A block of queries lies across the vector lanes and the support vectors pass by once, however many
//! machines share them.

use std::sync::OnceLock;

use ml_core::tile::{Affine, Lanes};
use ml_core::{FeatureMatrix, Features, Precision, Result, ensure, file, scratch, simd};
use serde::{Deserialize, Serialize};

use crate::Kernel;
use crate::kernel::Function;
use crate::strip::{LONG_ROW, Strip, add_scaled};

/// One decision function: `intercept + Σ dual_coef[i] * kernel(support vector support[i], x)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Machine {
    /// Which of the [`Expansion::support_vectors`] it rests on.
    pub support: Vec<u32>,
    /// The signed multiplier of each.
    pub dual_coef: Vec<f64>,
    /// The constant term.
    pub intercept: f64,
    /// `1 / |w|`: in the kernel's space, the distance over which the decision value changes by 1.
    /// For a classifier that is from the boundary to either edge of the margin.
    #[serde(with = "file::exact")]
    pub margin: f64,
    /// The dual objective that the solver minimised.
    #[serde(with = "file::exact")]
    pub objective: f64,
    /// The solver's steps.
    pub n_iter: usize,
    /// Whether the optimality conditions hold within `tol`.
    pub converged: bool,
}

/// Support vectors and the machines that rest on them. Every kernel model dereferences to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expansion {
    function: Function,
    vectors: FeatureMatrix,
    rows: Vec<usize>,
    machines: Vec<Machine>,
    /// With a linear kernel on dense rows, the machines as weights.
    planes: Option<Affine>,
    /// For each support vector, its machines and its coefficient in each.
    #[serde(skip)]
    terms: OnceLock<Terms>,
}

#[derive(Clone, Debug)]
struct Terms {
    starts: Vec<usize>,
    all: Vec<(usize, f64)>,
}

/// Whether the kernel of these rows is computed in single precision.
pub(crate) fn is_single(x: Features<'_>) -> bool {
    x.precision() == Precision::F32 && !x.is_sparse()
}

impl Expansion {
    pub(crate) fn new(
        function: Function,
        vectors: FeatureMatrix,
        rows: Vec<usize>,
        machines: Vec<Machine>,
        planes: Option<Affine>,
    ) -> Self {
        Self { function, vectors, rows, machines, planes, terms: OnceLock::new() }
    }

    /// The training rows that any machine rests on.
    pub fn support_vectors(&self) -> Features<'_> {
        self.vectors.view()
    }

    /// Their numbers among the training rows, rising.
    pub fn support_rows(&self) -> &[usize] {
        &self.rows
    }

    /// The machines: one, or for a classifier one for each pair of classes.
    pub fn machines(&self) -> &[Machine] {
        &self.machines
    }

    /// The value that `gamma` came to.
    pub fn gamma(&self) -> f64 {
        self.function.gamma
    }

    /// With a linear kernel, the weight of each column in one machine.
    pub fn coefficients(&self, machine: usize) -> Option<Vec<f64>> {
        let own = self.machines.get(machine).filter(|_| self.function.kernel == Kernel::Linear)?;
        let mut weights = vec![0.0; self.vectors.n_cols()];
        if let Some(planes) = &self.planes {
            return Some((0..weights.len()).map(|col| planes.weights_of(col)[machine]).collect());
        }
        for (&vector, beta) in own.support.iter().zip(&own.dual_coef) {
            self.vectors.view().for_each_in_row(vector as usize, |col, v| weights[col] += beta * v);
        }
        Some(weights)
    }

    pub(crate) fn kernel(&self) -> &Kernel {
        &self.function.kernel
    }

    pub(crate) fn validate(&self, n_machines: usize) -> Result<()> {
        ensure!(self.vectors.n_cols() > 0, ModelFile, "it has no columns");
        file::check_len("rows", self.rows.len(), self.vectors.n_rows())?;
        file::check_len("machines", self.machines.len(), n_machines)?;
        for machine in &self.machines {
            file::check_len("dual_coef", machine.dual_coef.len(), machine.support.len())?;
            let known = machine.support.iter().all(|&vector| (vector as usize) < self.rows.len());
            ensure!(known, ModelFile, "a machine has an unknown support vector");
        }
        self.planes.iter().try_for_each(|planes| planes.validate(self.vectors.n_cols(), n_machines))
    }

    /// How many queries to take at once, so that their sums stay in the cache.
    pub(crate) fn block_rows(&self) -> usize {
        match self.machines.len() {
            0..16 if self.planes.is_some() => 1024,
            0..512 if self.vectors.n_cols() >= LONG_ROW && !self.vectors.view().is_sparse() => 64,
            0..512 => 128,
            _ => 16,
        }
    }

    /// Writes each machine's decision value, row after row.
    pub(crate) fn write_decisions(&self, x: Features<'_>, out: &mut [f64]) {
        if let Some(planes) = &self.planes {
            return planes.write_plain(x, out);
        }
        let (width, run) = (self.machines.len().max(1), self.block_rows());
        let write =
            if is_single(self.vectors.view()) { Self::sum::<f32> } else { Self::sum::<f64> };
        for (out, first) in out.chunks_mut(run * width).zip((0..).step_by(run)) {
            write(self, x.rows(first..first + out.len() / width), out);
        }
    }

    fn sum<T: Lanes>(&self, x: Features<'_>, out: &mut [f64]) {
        let (Terms { starts, all }, n_rows) =
            (self.terms.get_or_init(|| self.gather_terms()), x.n_rows());
        let mut every = scratch::zeros::<u32>(n_rows);
        every.iter_mut().zip(0..).for_each(|(row, number)| *row = number);
        let strip = Strip::<T>::new(&self.function, x, &every, self.vectors.view().is_sparse());
        let sums = &mut *scratch::zeros::<f64>(out.len());
        strip.evaluate(self.vectors.view(), &mut |vectors, values, stride| {
            simd::dispatch!(simd::level(), _ => {
                for (vector, values) in vectors.zip(values.chunks(stride)) {
                    for &(machine, beta) in &all[starts[vector]..starts[vector + 1]] {
                        add_scaled(&mut sums[machine * n_rows..][..n_rows], beta, values);
                    }
                }
            })
        });
        for (row, out) in out.chunks_exact_mut(self.machines.len()).enumerate() {
            for ((out, machine), sums) in
                out.iter_mut().zip(&self.machines).zip(sums.chunks_exact(n_rows))
            {
                *out = sums[row] + machine.intercept;
            }
        }
    }

    fn gather_terms(&self) -> Terms {
        let mut by_vector = vec![Vec::new(); self.rows.len()];
        for (at, machine) in self.machines.iter().enumerate() {
            let terms = machine.support.iter().zip(&machine.dual_coef);
            terms.for_each(|(&vector, &beta)| by_vector[vector as usize].push((at, beta)));
        }
        let mut starts = vec![0];
        by_vector.iter().for_each(|terms| starts.push(starts[starts.len() - 1] + terms.len()));
        Terms { starts, all: by_vector.concat() }
    }
}

/// Implements `Deref`, `Model` and the block size of `Predictor` for a model with an `expansion`.
macro_rules! on_expansion {
    ($model:ty { $($predictor:tt)* }) => {
        impl std::ops::Deref for $model {
            type Target = Expansion;

            fn deref(&self) -> &Expansion {
                &self.expansion
            }
        }

        impl ml_core::Model for $model {
            fn n_features(&self) -> usize {
                self.expansion.support_vectors().n_cols()
            }

            fn accepts(&self) -> ml_core::Accepts {
                $crate::training::accepts(self.expansion.kernel())
            }

            fn converged(&self) -> bool {
                self.expansion.machines().iter().all(|machine| machine.converged)
            }
        }

        impl ml_core::Predictor for $model {
            fn block_rows(&self, _: ml_core::Features<'_>) -> usize {
                self.expansion.block_rows()
            }

            $($predictor)*
        }
    };
}
pub(crate) use on_expansion;
