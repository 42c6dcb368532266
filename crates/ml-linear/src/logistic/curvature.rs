//! Estimates of the Hessian, as rich as the number of coefficients allows: whole, a block for each
//! class, or its diagonal.

use std::ops::Range;
use std::sync::OnceLock;

use ml_core::blocks::share;
use ml_core::linalg::{Cholesky, Gram};
use ml_core::{Context, Precision, Real, Result, error, simd};
use rayon::prelude::*;

use super::loss::Loss;
use super::sample::{self, Sample};
use crate::passes::{check_finite, pack};

/// The largest number of coefficients for a whole Hessian, and of columns for blocks.
const MAX_WHOLE: usize = 640;
const MAX_BLOCK: usize = 1500;
/// However small an estimate is, it reads the rows twice, and the remembered steps are lost.
const LEAST_COST: usize = 10;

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
    reaches: OnceLock<Vec<f32>>,
}

impl Shape {
    /// The richest that repays its cost.
    pub(super) fn of(loss: &Loss<'_>) -> Self {
        let (x, side) = (loss.operator.x, loss.n_cols() + 1);
        let filled = 8 * x.n_stored() >= x.n_rows() * x.n_cols();
        match side {
            _ if side * loss.width <= MAX_WHOLE => Shape::Whole,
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
        }
    }
}

impl<'a> Curvature<'a> {
    pub(super) fn new(loss: &'a Loss<'a>, shape: Shape) -> Self {
        Self { loss, shape, factors: Vec::new(), reaches: OnceLock::new() }
    }

    fn side(&self) -> usize {
        (self.loss.n_cols() + 1) * if self.shape == Shape::Whole { self.loss.width } else { 1 }
    }

    fn sample_size(&self) -> usize {
        let affordable = (1 << 25) / (self.n_blocks() * self.side().max(32).pow(2));
        (4 * self.side()).max(affordable).min(1 << 14)
    }

    fn n_blocks(&self) -> usize {
        if self.shape == Shape::Blocks { self.loss.width } else { 1 }
    }

    /// Roughly how many gradients a new estimate costs.
    pub(super) fn cost(&self) -> usize {
        let (x, side) = (self.loss.operator.x, self.side());
        let work = self.n_blocks() * side * side * (self.sample_size().min(x.n_rows()) + 2 * side);
        (work / (x.n_stored().max(1) * (64 + 8 * self.loss.width))).max(LEAST_COST)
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
        let (loss, size) = (self.loss, self.sample_size());
        let limit = (!exact && loss.operator.x.n_rows() > 2 * size)
            .then(|| (size, &self.reaches.get_or_init(|| sample::reaches(loss))[..]));
        let samples = sample::draw(loss, coefficients, loss.width / self.n_blocks(), limit);
        let block = |sample: &Sample| {
            let single = loss.operator.x.precision() == Precision::F32;
            let quick = single.then(|| self.of_class::<f32>(sample, 0, context).ok());
            match quick.flatten().and_then(|matrix| self.factor(matrix, 1e-6)) {
                Some(factor) => Ok(factor),
                None => self.factor_damped(&|| self.of_class::<f64>(sample, 0, context)),
            }
        };
        self.factors = match self.shape {
            Shape::Blocks => samples.par_iter().map(block).collect::<Result<_>>()?,
            _ => vec![self.factor_damped(&|| self.whole(&samples[0], context))?],
        };
        Ok(())
    }

    /// The products of rows made of `copies` copies of the centred row, each times the `factor` of
    /// its place in the sample.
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
            let rows = Vec::from_iter(sample.rows[places.clone()].iter().map(|&(row, _)| row));
            pack(operator.x.select_rows(&rows).view(), None, &shift, out, stride);
            simd::dispatch!(simd::level(), _ => {
                for (place, out) in places.zip(out.chunks_exact_mut(stride)) {
                    // The floor keeps products clear of subnormal numbers, which are slow.
                    let root = sample.rows[place].1;
                    let factor = |copy| U::from_f64(root * factor(place, copy).max(U::EPSILON));
                    let (values, others) = out.split_at_mut(side);
                    values[side - 1] = U::from_f64(1.0);
                    for copy in 1..copies {
                        let factor = factor(copy);
                        for (out, &value) in others[(copy - 1) * side..].iter_mut().zip(&*values) {
                            *out = factor * value;
                        }
                    }
                    let factor = factor(0);
                    values.iter_mut().for_each(|value| *value *= factor);
                }
            });
        };
        let gram = Gram {
            n_rows: sample.rows.len(),
            width: copies * side,
            known: 0,
            fill: &fill,
            source: &[],
        };
        let cells = gram.compute(context)?;
        check_finite(&cells)?;
        Ok(cells)
    }

    /// The block of one of the sample's classes with itself.
    fn of_class<U: Real>(
        &self,
        sample: &Sample,
        class: usize,
        context: &Context,
    ) -> Result<Vec<f64>> {
        let span = self.loss.width / self.n_blocks();
        let root = |place: usize, _| {
            let share = sample.shares[place * span + class];
            (share * (1.0 - share)).sqrt()
        };
        self.products::<U>(sample, 1, &root, context)
    }

    fn whole(&self, sample: &Sample, context: &Context) -> Result<Vec<f64>> {
        let (width, side, size) = (self.loss.width, self.loss.n_cols() + 1, self.side());
        let share = |place: usize, class: usize| sample.shares[place * width + class];
        let block = |class: usize| self.of_class::<f64>(sample, class, context);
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
                share(&mut by_class, side * ((1 << 13) / (side * side)).max(1), &|start, run| {
                    run.chunks_mut(side).zip(&blocks[start / side..]).for_each(|(b, f)| f.solve(b));
                })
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
