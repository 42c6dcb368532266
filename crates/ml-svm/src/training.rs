//! What the three kernel machines share: their common settings, and the way from rows to a solution.

use ml_core::tile::{Affine, Lanes};
use ml_core::{
    Accepts, Context, FeatureMatrix, Features, Moments, Precision, Result, Stage, ensure, settings,
    with_values,
};

use crate::kernel::Function;
use crate::solver::{Cache, Dual, Gram, PROGRESS_STEPS, Solver, pack};
use crate::{Expansion, Gamma, Kernel, Machine};

/// Declares the settings of a kernel machine: its own, then those that all have.
macro_rules! kernel_settings {
    ($(#[$doc:meta])* $name:ident, $task:ident, { $($own:tt)* }) => {
        ml_core::settings! {
            $(#[$doc])*
            pub struct $name {
                $($own)*
                /// `rbf`, `linear`, `poly` or `sigmoid`.
                kernel: Kernel = Kernel::Rbf,
                /// How fast the kernel changes: `scale`, `auto` or a number.
                gamma: Gamma = Gamma::Scale,
                /// The degree of the polynomial kernel.
                degree: u32 = 3,
                /// The constant in the polynomial and sigmoid kernels.
                coef0: f64 = 0.0,
                /// How far the optimality conditions may be from holding.
                tol: f64 = 1e-3,
                /// The most memory for kernel values, in MiB, over all threads.
                cache_size: f64 = 200.0,
                /// The most steps for one machine; unless given, 10,000 a row up to ten million, and at least 100 a row.
                max_iter: Option<usize> = None,
            }
        }

        impl $name {
            ml_core::fit_methods!($task);

            fn common(&self) -> $crate::training::Common<'_> {
                let Self { gamma, degree, coef0, tol, cache_size, max_iter, .. } = *self;
                let kernel = &self.kernel;
                $crate::training::Common { kernel, gamma, degree, coef0, tol, cache_size, max_iter }
            }
        }
    };
}
pub(crate) use kernel_settings;

#[derive(Clone, Copy)]
pub(crate) struct Common<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) gamma: Gamma,
    pub(crate) degree: u32,
    pub(crate) coef0: f64,
    pub(crate) tol: f64,
    pub(crate) cache_size: f64,
    pub(crate) max_iter: Option<usize>,
}

impl Common<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        if let Gamma::Value(gamma) = self.gamma {
            settings::positive("gamma", gamma)?;
        }
        settings::at_least("degree", self.degree, 1)?;
        ensure!(
            self.coef0.is_finite(),
            Setting,
            "coef0 must be a finite number, got {}",
            self.coef0
        );
        settings::not_negative("tol", self.tol)?;
        settings::not_negative("cache_size", self.cache_size)?;
        settings::at_least("max_iter", self.max_iter.unwrap_or(1), 1)
    }
}

pub(crate) fn accepts(kernel: &Kernel) -> Accepts {
    Accepts { sparse: !matches!(kernel, Kernel::Custom(_)), weights: true, ..Accepts::PLAIN }
}

/// Rows made ready for the kernel.
pub(crate) struct Training<'a> {
    pub(crate) common: Common<'a>,
    pub(crate) function: Function,
    given: Features<'a>,
    /// The rows in another layout or precision, or less `origin`.
    copy: Option<FeatureMatrix>,
    origin: Vec<f64>,
}

/// A machine whose support is still in numbers of training rows.
pub(crate) struct Solution(pub(crate) Machine);

impl<'a> Training<'a> {
    /// If the coefficients sum to zero, a linear kernel does not care where the origin is. It is then
    /// moved to the mean, so that an offset costs no digits.
    pub(crate) fn new(common: Common<'a>, x: Features<'a>, sums_to_zero: bool) -> Result<Self> {
        let Common { kernel, degree, coef0, .. } = common;
        let has_gamma = !matches!(kernel, Kernel::Linear | Kernel::Custom(_));
        let gamma = if has_gamma { common.gamma.resolve(x)? } else { 1.0 };
        let function = Function { kernel: kernel.clone(), gamma, degree, coef0 };
        let mut training = Self { common, function, given: x, copy: None, origin: vec![] };
        if x.is_sparse() {
            return Ok(training);
        }
        training.origin = match *kernel == Kernel::Linear && sums_to_zero {
            true => Moments::of_columns(x).iter().map(|column| column.mean).collect(),
            false => vec![0.0; x.n_cols()],
        };
        let suits_single = matches!(kernel, Kernel::Rbf | Kernel::Sigmoid | Kernel::Poly)
            && (1e-25..1e25).contains(&gamma);
        if *kernel == Kernel::Linear || (x.precision() == Precision::F32 && !suits_single) {
            let mut values = vec![0.0; x.n_stored()];
            x.copy_to(&mut values);
            values
                .iter_mut()
                .zip(training.origin.iter().cycle())
                .for_each(|(value, mean)| *value -= mean);
            training.copy = Some(FeatureMatrix::row_major(values, x.n_rows(), x.n_cols())?);
        } else if with_values!(x, |dense| dense.as_row_major().is_none(), |_| false) {
            training.copy = Some(x.select_rows(&(0..x.n_rows()).collect::<Vec<_>>()));
        }
        Ok(training)
    }

    pub(crate) fn x(&self) -> Features<'_> {
        self.copy.as_ref().map_or(self.given, FeatureMatrix::view).with_optional_weights(None)
    }

    pub(crate) fn cache<T>(&self, n_sharers: usize) -> Cache<T> {
        Cache::new((self.common.cache_size * f64::from(1 << 20)) as usize, n_sharers)
    }

    /// Solves the problem in which `variable` gives each row's target, bounds and starting coefficient.
    /// Returns the machine and its decision value for each of the matrix's rows.
    pub(crate) fn solve<T: Lanes>(
        &self,
        gram: &mut Gram<'_, T>,
        epsilon: f64,
        variable: &dyn Fn(usize) -> Variable,
        stage: &Stage<'_>,
    ) -> Result<(Solution, Vec<f64>)> {
        let variables: Vec<Variable> =
            gram.rows.iter().map(|&row| variable(row as usize)).collect();
        let finite = variables.iter().all(|(_, [lower, upper], _)| (upper - lower).is_finite());
        ensure!(finite, Numerical, "c times a row's weight overflows; lower one of them");
        let (mut dual, n_rows) = (Dual::new(epsilon, variables.iter().copied()), variables.len());
        let usual_limit = (10_000 * n_rows).min(10_000_000).max(100 * n_rows);
        let mut solver =
            Solver::new(self.common.tol, self.common.max_iter.unwrap_or(usual_limit), stage);
        let converged = solver.solve(gram, &mut dual)?;
        let (intercept, n_iter) = (dual.intercept(), solver.n_iter);
        let mut machine = Machine { intercept, n_iter, converged, ..Machine::default() };
        let (mut square, mut decisions) = (0.0, Vec::with_capacity(n_rows));
        for (at, (target, ..)) in variables.into_iter().enumerate() {
            let (beta, sum) = (dual.beta[at], dual.gradient[at] + target);
            decisions.push(sum + intercept);
            if beta != 0.0 {
                machine.support.push(gram.rows[at]);
                machine.dual_coef.push(beta);
                square += beta * sum;
                machine.objective += beta * (sum / 2.0 - target) + epsilon * beta.abs();
            }
        }
        machine.margin = square.max(0.0).sqrt().recip();
        Ok((Solution(machine), decisions))
    }

    /// Solves one problem over all the rows that count.
    pub(crate) fn solve_all(
        &self,
        epsilon: f64,
        variable: &dyn Fn(usize) -> Variable,
        context: &Context,
    ) -> Result<Solution> {
        fn on<T: Lanes>(
            own: &Training<'_>,
            epsilon: f64,
            variable: &dyn Fn(usize) -> Variable,
            stage: &Stage<'_>,
        ) -> Result<Solution> {
            let rows: Vec<u32> =
                own.given.counted_rows().into_iter().map(|row| row as u32).collect();
            let (strips, mut cache) = (pack::<T>(&own.function, own.x(), &rows), own.cache(1));
            let mut gram = Gram::new(&own.function, own.x(), &strips, &mut cache);
            Ok(own.solve(&mut gram, epsilon, variable, stage)?.0)
        }
        let solve = if crate::expansion::is_single(self.x()) { on::<f32> } else { on::<f64> };
        solve(self, epsilon, variable, &context.stage("steps", PROGRESS_STEPS))
    }

    /// Keeps the rows that the machines rest on.
    pub(crate) fn expansion(self, solutions: Vec<Solution>) -> Result<Expansion> {
        let mut machines: Vec<Machine> = solutions.into_iter().map(|solution| solution.0).collect();
        let is_plane = self.function.kernel == Kernel::Linear
            && !self.given.is_sparse()
            && !machines.is_empty();
        let planes = is_plane.then(|| self.planes(&mut machines));
        let mut rows: Vec<usize> =
            machines.iter().flat_map(|m| &m.support).map(|&row| row as usize).collect();
        rows.sort_unstable();
        rows.dedup();
        rows.shrink_to_fit();
        for row in machines.iter_mut().flat_map(|machine| &mut machine.support) {
            *row = rows.partition_point(|&other| other < *row as usize) as u32;
        }
        let finite = machines.iter().all(|machine| machine.intercept.is_finite());
        ensure!(finite, Numerical, "the intercept overflows; rescale the data");
        let source = if is_plane { self.given.with_optional_weights(None) } else { self.x() };
        Ok(Expansion::new(self.function.clone(), source.select_rows(&rows), rows, machines, planes))
    }

    /// Linear machines as weights, with their intercepts moved back to the true origin.
    fn planes(&self, machines: &mut [Machine]) -> Affine {
        let (x, width) = (self.x(), machines.len());
        let mut weights = vec![0.0; x.n_cols() * width];
        for (at, machine) in machines.iter_mut().enumerate() {
            for (&row, beta) in machine.support.iter().zip(&machine.dual_coef) {
                x.for_each_in_row(row as usize, |col, value| {
                    weights[col * width + at] += beta * value
                });
            }
            let own = weights[at..].iter().step_by(width);
            machine.intercept -=
                own.zip(&self.origin).map(|(weight, mean)| weight * mean).sum::<f64>();
        }
        Affine::new(weights, machines.iter().map(|machine| machine.intercept).collect())
    }
}

/// A row's target, the bounds of its coefficient, and where that starts.
pub(crate) type Variable = (f64, [f64; 2], f64);
