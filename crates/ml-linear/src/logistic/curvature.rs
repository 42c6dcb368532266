//! Estimates of the Hessian, as rich as the number of coefficients allows: whole, a block for each
//! class, or its diagonal.
//!
//! A sample of rows is enough, if it favours those that bend the loss most: rows near the boundary,
//! and rows far from the centre, such as the few that have some rare level.

use std::ops::Range;
use std::sync::OnceLock;

use ml_core::linalg::{Cholesky, Gram, dot};
use ml_core::{Context, Precision, Real, Result, error, scratch};
use rayon::prelude::*;

use super::loss::Loss;
use crate::passes::{block_rows, check_finite, pack};

/// The largest number of coefficients for a whole Hessian, and of columns for blocks.
const MAX_WHOLE: usize = 640;
const MAX_BLOCK: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Whole,
    Blocks,
    Diagonal,
}

/// A factored estimate. Its coefficients are ordered by class, then by column.
pub(super) struct Curvature<'a> {
    loss: &'a Loss<'a>,
    pub(super) shape: Shape,
    pub(super) factors: Vec<Cholesky>,
    /// How far each row lies from the centre.
    reaches: OnceLock<Vec<f64>>,
}

/// Rows, each with the root of its weight.
type Sample = Vec<(usize, f64)>;

impl<'a> Curvature<'a> {
    pub(super) fn new(loss: &'a Loss<'a>, whole: bool) -> Self {
        let (x, side) = (loss.operator.x, loss.n_cols() + 1);
        let filled = 8 * x.n_stored() >= x.n_rows() * x.n_cols();
        let shape = match side {
            _ if whole || side * loss.width <= MAX_WHOLE => Shape::Whole,
            ..=MAX_BLOCK
                if filled && 2 * x.n_rows() >= side && side * side * loss.width <= 1 << 25 =>
            {
                if loss.width == 1 {
                    Shape::Whole
                } else {
                    Shape::Blocks
                }
            }
            _ => Shape::Diagonal,
        };
        Self { loss, shape, factors: Vec::new(), reaches: OnceLock::new() }
    }

    fn side(&self) -> usize {
        (self.loss.n_cols() + 1) * if self.shape == Shape::Whole { self.loss.width } else { 1 }
    }

    fn sample_size(&self) -> usize {
        (4 * self.side()).max((1 << 25) / self.side().pow(2)).min(1 << 15)
    }

    /// Roughly how many gradients a new estimate costs.
    pub(super) fn cost(&self) -> usize {
        let (x, side) = (self.loss.operator.x, self.side());
        let count = if self.shape == Shape::Blocks { self.loss.width } else { 1 };
        let work = count * side * side * (self.sample_size().min(x.n_rows()) + 2 * side);
        work / (x.n_stored().max(1) * (64 + 8 * self.loss.width))
    }

    /// Estimates the Hessian at `coefficients`: from every row if `exact`.
    pub(super) fn update(
        &mut self,
        coefficients: &[f64],
        exact: bool,
        context: &Context,
    ) -> Result<()> {
        if self.shape == Shape::Diagonal {
            return Ok(());
        }
        self.factors.clear();
        let (shares, width) = (self.loss.probabilities(coefficients), self.loss.width);
        let sampled = !exact && self.loss.operator.x.n_rows() > 2 * self.sample_size();
        let reaches = sampled.then(|| &self.reaches.get_or_init(|| reaches(self.loss))[..]);
        let bend = |row: usize, class: usize| {
            shares[row * width + class] * (1.0 - shares[row * width + class])
        };
        let block = |bend: &(dyn Fn(usize) -> f64 + Sync)| {
            let (sample, root) = (self.sample(bend, reaches), |row, _| bend(row).sqrt());
            let single = self.loss.operator.x.precision() == Precision::F32;
            let quick = single.then(|| self.products::<f32>(&sample, 1, &root, context).ok());
            match quick.flatten().and_then(|matrix| self.factor(matrix, 1e-6)) {
                Some(factor) => Ok(factor),
                None => self.factor_damped(&|| self.products::<f64>(&sample, 1, &root, context)),
            }
        };
        let mean_bend = |row| (0..width).map(|class| bend(row, class)).sum::<f64>() / width as f64;
        self.factors = match self.shape {
            Shape::Blocks => (0..width)
                .into_par_iter()
                .map(|c| block(&|row| bend(row, c)))
                .collect::<Result<_>>()?,
            _ => {
                // Rows that have stopped bending may still be the only ones with some level.
                let floor = shares.iter().map(|p| p * (1.0 - p)).sum::<f64>() / shares.len() as f64;
                let sample = self.sample(&|row| mean_bend(row) + floor / 2.0, reaches);
                vec![self.factor_damped(&|| self.whole(&sample, &shares, context))?]
            }
        };
        Ok(())
    }

    fn sample(&self, bend: &dyn Fn(usize) -> f64, reaches: Option<&[f64]>) -> Sample {
        let x = self.loss.operator.x;
        let Some(reaches) = reaches else {
            return x.counted_rows().into_iter().map(|row| (row, x.weight(row).sqrt())).collect();
        };
        let merits = || (0..x.n_rows()).map(|row| x.weight(row) * bend(row) * reaches[row]);
        let rate = self.sample_size() as f64 / merits().sum::<f64>();
        let chosen = |(row, merit): (usize, f64)| {
            // Multiples of the golden ratio cover the unit interval evenly, and keep no period.
            let draw = f64::from((row as u32).wrapping_mul(0x9E37_79B9)) + 0.5;
            let chance = merit * rate;
            (draw < chance * 2f64.powi(32)).then(|| (row, (x.weight(row) / chance.min(1.0)).sqrt()))
        };
        merits().enumerate().filter_map(chosen).collect()
    }

    /// The products of rows made of `copies` copies of the centred row, each times its `factor`.
    fn products<U: Real>(
        &self,
        sample: &Sample,
        copies: usize,
        factor: &(dyn Fn(usize, usize) -> f64 + Sync),
        context: &Context,
    ) -> Result<Vec<f64>> {
        let (operator, side) = (&self.loss.operator, self.loss.n_cols() + 1);
        let shift: Vec<U> = operator.centre.iter().map(|&centre| U::from_f64(centre)).collect();
        let fill = |places: Range<usize>, out: &mut [U], stride: usize| {
            let mut values = vec![U::from_f64(1.0); side];
            for (&(row, root), out) in sample[places].iter().zip(out.chunks_exact_mut(stride)) {
                pack(operator.x.rows(row..row + 1), None, &shift, &mut values, side);
                for (copy, out) in out.chunks_exact_mut(side).take(copies).enumerate() {
                    // The floor keeps products clear of subnormal numbers, which are slow.
                    let factor = U::from_f64(root * factor(row, copy).max(U::EPSILON));
                    out.iter_mut().zip(&values).for_each(|(out, &value)| *out = factor * value);
                }
            }
        };
        let gram =
            Gram { n_rows: sample.len(), width: copies * side, known: 0, fill: &fill, source: &[] };
        let cells = gram.compute(context)?;
        check_finite(&cells)?;
        Ok(cells)
    }

    fn whole(&self, sample: &Sample, shares: &[f64], context: &Context) -> Result<Vec<f64>> {
        let (width, side, size) = (self.loss.width, self.loss.n_cols() + 1, self.side());
        let share = |row: usize, class: usize| shares[row * width + class];
        let block = |class: usize| {
            let root = |row, _| (share(row, class) * (1.0 - share(row, class))).sqrt();
            self.products::<f64>(sample, 1, &root, context)
        };
        if width == 1 {
            return block(0);
        }
        let mut matrix = self.products::<f64>(sample, width, &share, context)?;
        matrix.iter_mut().for_each(|cell| *cell = -*cell);
        for class in 0..width {
            for (row, cells) in (class * side..).zip(block(class)?.chunks_exact(side)) {
                matrix[row * size + class * side..][..side].copy_from_slice(cells);
            }
        }
        Ok(matrix)
    }

    /// Factors with the least damping that rounding allows. The first try nearly always works, so the
    /// matrix is made again for each and not copied.
    fn factor_damped(&self, matrix: &dyn Fn() -> Result<Vec<f64>>) -> Result<Cholesky> {
        for damping in [0.0, 1e-12, 1e-7, 1.0] {
            if let Some(factor) = self.factor(matrix()?, damping) {
                return Ok(factor);
            }
        }
        Err(error!(Numerical, "the curvature cannot be factored; rescale the columns"))
    }

    /// Adds the penalty, sets the fixed coefficients apart, and factors.
    fn factor(&self, mut matrix: Vec<f64>, damping: f64) -> Option<Cholesky> {
        let (loss, size, side) = (self.loss, self.side(), self.loss.n_cols() + 1);
        if loss.first() == 0 && self.shape == Shape::Whole {
            // Moving a coefficient of every class alike changes no probability. The gradient has no
            // part along those directions, so any curvature will do there.
            for col in 0..side {
                let places = || (col..size).step_by(side);
                let mean = places().map(|at| matrix[at * (size + 1)]).sum::<f64>() / size as f64;
                places().for_each(|a| places().for_each(|b| matrix[a * size + b] += mean));
            }
        }
        for at in 0..size {
            matrix[at * (size + 1)] += if at % side < loss.n_cols() { loss.l2 } else { 0.0 };
            if loss.fixed.contains(&(at % side)) || !matrix[at * (size + 1)].is_normal() {
                (0..size).for_each(|other| {
                    (matrix[at * size + other], matrix[other * size + at]) = (0.0, 0.0)
                });
                matrix[at * (size + 1)] = 1.0;
            }
        }
        matrix.iter_mut().step_by(size + 1).for_each(|cell| *cell *= 1.0 + damping);
        Cholesky::new(matrix, size)
    }

    /// Divides `vector` by the estimate.
    pub(super) fn solve(&self, vector: &mut [f64]) {
        let (loss, width, side) = (self.loss, self.loss.width, self.loss.n_cols() + 1);
        if self.shape == Shape::Diagonal {
            let (weight, n_classes) = (loss.totals.iter().sum::<f64>(), loss.totals.len() as f64);
            let bend =
                (1.0 - loss.totals.iter().map(|t| (t / weight).powi(2)).sum::<f64>()) / n_classes;
            let cells =
                loss.squares.iter().map(|squares| bend * squares + loss.l2).chain([bend * weight]);
            for (row, cell) in vector.chunks_exact_mut(width).zip(cells) {
                let inverse = if cell.is_normal() { cell.recip() } else { 0.0 };
                row.iter_mut().for_each(|value| *value *= inverse);
            }
            return;
        }
        let mut by_class = ml_core::linalg::transposed(vector, side, width);
        match &self.factors[..] {
            [whole] => whole.solve(&mut by_class),
            blocks => {
                blocks.par_iter().zip(by_class.par_chunks_mut(side)).for_each(|(f, b)| f.solve(b))
            }
        }
        vector.copy_from_slice(&ml_core::linalg::transposed(&by_class, width, side));
        // Each column's coefficients sum to zero at the optimum, which blocks know nothing of.
        for row in vector.chunks_exact_mut(width).filter(|_| loss.first() == 0) {
            let mean = row.iter().sum::<f64>() / width as f64;
            row.iter_mut().for_each(|value| *value -= mean);
        }
    }
}

/// One more than each row's squared distance from the centre, in standard deviations.
fn reaches(loss: &Loss<'_>) -> Vec<f64> {
    let (x, weight) = (loss.operator.x, loss.totals.iter().sum::<f64>());
    let precision =
        |&squares: &f64| if squares > 0.0 { weight / (squares + 4.0 * loss.l2) } else { 0.0 };
    let precisions: Vec<f64> = loss.squares.iter().map(precision).collect();
    let (mut reaches, tall) = (vec![0.0; x.n_rows()], block_rows(x));
    reaches.par_chunks_mut(tall).enumerate().for_each(|(block, reaches)| {
        let mut values = scratch::zeros(reaches.len() * x.n_cols());
        let rows = block * tall..block * tall + reaches.len();
        pack(x.rows(rows), None, &loss.operator.centre, &mut values, x.n_cols());
        values.iter_mut().for_each(|value| *value *= *value);
        for (reach, squares) in reaches.iter_mut().zip(values.chunks_exact(x.n_cols())) {
            *reach = 1.0 + dot(squares, &precisions);
        }
    });
    reaches
}
