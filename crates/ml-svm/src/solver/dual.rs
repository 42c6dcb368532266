//! The coefficients of a dual problem, and its optimality conditions.
//!
//! Raising one coefficient and lowering another changes the objective at the rate
//! `raising(i) - lowering(j)`. The solution is optimal when no such rate is negative.

use ml_core::simd::{self, f64x8, prelude::*};

#[derive(Clone, Debug, Default)]
pub(crate) struct Dual {
    pub(crate) beta: Vec<f64>,
    /// `Kβ - y`.
    pub(crate) gradient: Vec<f64>,
    /// The least and the greatest value of each coefficient; zero lies between.
    pub(super) bounds: Vec<[f64; 2]>,
    pub(super) epsilon: f64,
    /// What `ε|β|` adds to the gradient on the way up: infinite at the upper bound.
    pub(super) up: Vec<f64>,
    /// The same on the way down: minus infinity at the lower bound.
    pub(super) down: Vec<f64>,
}

impl Dual {
    /// `variables` gives each target `y`, bounds and starting coefficient. The gradient lacks `Kβ`
    /// until the solver begins.
    pub(crate) fn new(epsilon: f64, variables: impl Iterator<Item = (f64, [f64; 2], f64)>) -> Self {
        let mut dual = Self { epsilon, ..Self::default() };
        variables.for_each(|(target, bounds, beta)| dual.push(-target, bounds, beta));
        dual
    }

    pub(super) fn push(&mut self, gradient: f64, bounds: [f64; 2], beta: f64) {
        self.gradient.push(gradient);
        self.bounds.push(bounds);
        [&mut self.beta, &mut self.up, &mut self.down].into_iter().for_each(|list| list.push(0.0));
        self.set(self.len() - 1, beta);
    }

    pub(crate) fn len(&self) -> usize {
        self.beta.len()
    }

    #[inline(always)]
    pub(super) fn set(&mut self, at: usize, beta: f64) {
        let ([lower, upper], epsilon) = (self.bounds[at], self.epsilon);
        let (up, down) = (
            if beta < 0.0 { -epsilon } else { epsilon },
            if beta > 0.0 { epsilon } else { -epsilon },
        );
        self.beta[at] = beta;
        self.up[at] = if beta < upper { up } else { f64::INFINITY };
        self.down[at] = if beta > lower { down } else { f64::NEG_INFINITY };
    }

    #[inline(always)]
    pub(super) fn raising(&self, at: usize) -> f64 {
        self.gradient[at] + self.up[at]
    }

    #[inline(always)]
    pub(super) fn lowering(&self, at: usize) -> f64 {
        self.gradient[at] + self.down[at]
    }

    /// Whether the coefficient is at neither a bound nor zero.
    pub(super) fn is_free(&self, at: usize) -> bool {
        self.up[at] == self.down[at] && self.beta[at] != 0.0
    }

    /// The least rate of raising and the greatest of lowering.
    pub(super) fn extremes(&self) -> (f64, f64) {
        let [gradient, up, down] =
            [&self.gradient, &self.up, &self.down].map(|all| all.as_chunks::<8>().0);
        let whole = simd::dispatch!(simd::level(), simd => {
            let mut low = f64x8::splat(simd, f64::INFINITY);
            let mut high = -low;
            for ((gradient, up), down) in gradient.iter().zip(up).zip(down) {
                let gradient = f64x8::load_array_ref(simd, gradient);
                low = low.min(gradient + f64x8::load_array_ref(simd, up));
                high = high.max(gradient + f64x8::load_array_ref(simd, down));
            }
            (low.reduce_min(), high.reduce_max())
        });
        let widen =
            |(low, high): (f64, f64), at| (low.min(self.raising(at)), high.max(self.lowering(at)));
        (8 * gradient.len()..self.len()).fold(whole, widen)
    }

    /// The coefficients that could be half of a pair that gains, if they are few.
    pub(super) fn unsettled(&self, low: f64, high: f64) -> Option<Vec<usize>> {
        let could_move = |((gradient, up), down): ((&f64, &f64), &f64)| {
            (gradient + up <= high) | (gradient + down >= low)
        };
        let flags = || self.gradient.iter().zip(&self.up).zip(&self.down).map(could_move);
        let count: usize = simd::dispatch!(simd::level(), _ => flags().map(usize::from).sum());
        (3 * count <= self.len())
            .then(|| flags().zip(0..).filter_map(|(flag, at)| flag.then_some(at)).collect())
    }

    /// The problem in which only `members` move.
    pub(super) fn select(&self, members: &[usize]) -> Self {
        let pick = |all: &[f64]| members.iter().map(|&at| all[at]).collect();
        Self {
            beta: pick(&self.beta),
            gradient: pick(&self.gradient),
            bounds: members.iter().map(|&at| self.bounds[at]).collect(),
            epsilon: self.epsilon,
            up: pick(&self.up),
            down: pick(&self.down),
        }
    }

    /// Takes the coefficients of a part, and returns those that moved and by how much.
    pub(super) fn adopt(&mut self, members: &[usize], part: &Self) -> Vec<(usize, f64)> {
        let mut changes = Vec::new();
        for (&at, &beta) in members.iter().zip(&part.beta) {
            if beta != self.beta[at] {
                changes.push((at, beta - self.beta[at]));
                self.set(at, beta);
            }
        }
        changes
    }

    /// The intercept that the free coefficients agree on or, without any, the middle of those allowed.
    pub(crate) fn intercept(&self) -> f64 {
        let free: Vec<f64> =
            (0..self.len()).filter(|&at| self.is_free(at)).map(|at| self.raising(at)).collect();
        let (low, high) = self.extremes();
        let rates = if free.is_empty() {
            [low, high].into_iter().filter(|end| end.is_finite()).collect()
        } else {
            free
        };
        -ml_core::Moments::of(&rates, None).mean
    }
}
