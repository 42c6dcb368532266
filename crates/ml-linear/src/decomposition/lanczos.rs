//! The leading eigenpairs of a positive semidefinite operator, by block Lanczos with full
//! reorthogonalisation and thick restarts (Wu and Simon, 2000).
//!
//! It stops on measured residuals, not after a fixed number of steps. A block finds only as many
//! copies of a repeated value as it has vectors, so a value that fills the block earns a wider one.

use ml_core::linalg::{
    Spectrum, add_product, add_scaled, dot, padded, symmetric_eigen, transposed,
};
use ml_core::rand::RngExt;
use ml_core::seed::{self, Random};
use ml_core::{Context, Dense, Result, blocks};
use rayon::prelude::*;

const BLOCK: usize = 8;
const MAX_RESTARTS: usize = 200;
/// Vectors are cut into segments of this length, for the cache and for threads.
const SEGMENT: usize = 1024;

/// The operator times a matrix with a row for each coordinate.
type Apply<'a> = dyn Fn(&[f64]) -> Vec<f64> + 'a;

pub(super) struct Lanczos<'a> {
    pub(super) size: usize,
    pub(super) count: usize,
    /// The residual allowed, as a share of its eigenvalue.
    pub(super) tol: f64,
    pub(super) seed: u64,
    pub(super) context: &'a Context,
}

/// The most vectors in the basis.
fn capacity(count: usize, block: usize) -> usize {
    (2 * count + 8 * block).next_multiple_of(block)
}

/// Whether the basis is small enough beside the space for iterating to pay.
pub(super) fn suits(size: usize, count: usize) -> bool {
    size >= 3 * capacity(count, BLOCK)
}

/// Scales a vector to unit length, and returns the length that it had.
pub(super) fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    length
}

/// Overwrites `vector` with a random one that is orthogonal to the orthonormal `others`.
pub(super) fn draw_orthogonal(vector: &mut [f64], others: &[f64], random: &mut Random) {
    vector.fill_with(|| random.random_range(-1.0..1.0));
    for other in others.chunks(vector.len()).chain(others.chunks(vector.len())) {
        add_scaled(vector, -dot(vector, other), other);
    }
}

impl Lanczos<'_> {
    /// The eigenpairs, and whether they converged.
    pub(super) fn run(&self, apply: &Apply<'_>) -> Result<(Spectrum, bool)> {
        let mut block = BLOCK;
        loop {
            let (spectrum, converged) = self.run_with(block, apply)?;
            let (values, last) = (&spectrum.values, spectrum.values[self.count - 1]);
            let equal = |a: f64, b: f64| a - b <= 10.0 * self.tol * a + 1e-13 * values[0];
            let full = |run: &[f64]| equal(run[0], run[block - 1]) && !equal(run[0], last);
            if !values.windows(block).any(full) {
                return Ok((spectrum, converged));
            }
            block *= 2;
        }
    }

    fn run_with(&self, block: usize, apply: &Apply<'_>) -> Result<(Spectrum, bool)> {
        let Self { size, count, .. } = *self;
        let most = capacity(count, block).min(size / block * block - block);
        let mut basis = Basis {
            size,
            stride: padded::<f64>(size),
            rows: Vec::new(),
            random: seed::stream(self.seed, 0),
        };
        basis.rows.reserve_exact((most + block) * basis.stride);
        basis.extend(vec![0.0; block * basis.stride], 0.0);
        // The operator in the basis, in rows of `most`.
        let (mut projected, mut scale) = (vec![0.0; most * most], 0.0f64);
        let stage = self.context.stage("restarts", MAX_RESTARTS);
        let mut restarts = 0;
        loop {
            self.context.check()?;
            let known = basis.len();
            let newest =
                Dense::from_rows(&basis.rows, known, basis.stride).rows(known - block..known);
            let image = apply(&newest.columns(0..size).transpose().row_major());
            crate::passes::check_finite([&dot(&image, &image)])?;
            let mut next = vec![0.0; block * basis.stride];
            for (row, out) in
                transposed(&image, size, block).chunks(size).zip(next.chunks_mut(basis.stride))
            {
                out[..size].copy_from_slice(row);
                scale = scale.max(dot(row, row).sqrt());
            }
            let (overlaps, leftover) = basis.extend(next, scale);
            for (at, &overlap) in overlaps.iter().enumerate() {
                let (row, col) = (at / block, known - block + at % block);
                (projected[row * most + col], projected[col * most + row]) = (overlap, overlap);
            }
            if known + block <= most {
                continue;
            }
            let small = Dense::from_rows(&projected, most, most).rows(0..known).columns(0..known);
            let Spectrum { mut values, vectors } = symmetric_eigen(&small.row_major(), known)?;
            let settled = |(value, vector): (&f64, &[f64])| {
                let parts =
                    leftover.chunks(block).map(|row| dot(row, &vector[known - block..]).powi(2));
                parts.sum::<f64>().sqrt() <= self.tol * value + 1e-14 * values[0]
            };
            let converged = values.iter().zip(vectors.chunks(known)).take(count).all(settled);
            restarts += 1;
            stage.advance(1)?;
            if converged || restarts == MAX_RESTARTS {
                basis.rotate(&vectors[..count * known], known);
                values.truncate(count);
                let vectors =
                    Dense::from_rows(&basis.rows, basis.len(), basis.stride).rows(0..count);
                let vectors = vectors.columns(0..size).row_major().into_owned();
                return Ok((Spectrum { values, vectors }, converged));
            }
            let kept = (count + (most - count) / 4).next_multiple_of(block).min(most - block);
            basis.rotate(&vectors[..kept * known], known);
            projected.fill(0.0);
            (0..kept).for_each(|at| projected[at * (most + 1)] = values[at]);
        }
    }
}

/// Orthonormal vectors, one a padded row.
struct Basis {
    size: usize,
    stride: usize,
    rows: Vec<f64>,
    random: Random,
}

impl Basis {
    fn len(&self) -> usize {
        self.rows.len() / self.stride
    }

    /// Appends what is new in a block of vectors, with random ones for those that bring nothing
    /// beside `scale`. Returns their parts along the old vectors and along the new.
    fn extend(&mut self, mut next: Vec<f64>, scale: f64) -> (Vec<f64>, Vec<f64>) {
        let overlaps = self.remove_from(&mut next);
        let leftover = self.orthonormalise(&mut next, 1e-15 * scale);
        self.remove_from(&mut next);
        self.orthonormalise(&mut next, 0.0);
        self.rows.extend(next);
        (overlaps, leftover)
    }

    /// Subtracts from each vector its parts along the basis, and returns them, a row for each of ours.
    fn remove_from(&self, vectors: &mut [f64]) -> Vec<f64> {
        let (len, block) = (self.len(), vectors.len() / self.stride);
        let ours = Dense::from_rows(&self.rows, len, self.stride);
        let theirs = Dense::from_rows(vectors, block, self.stride);
        let partial = |span: std::ops::Range<usize>| {
            let mut sums = vec![0.0; len * block];
            let columns = theirs.columns(span.clone()).transpose().row_major();
            add_product(
                &mut sums,
                ours.columns(span.clone()),
                Dense::from_rows(&columns, span.len(), block),
            );
            sums
        };
        let overlaps = blocks::reduce(self.stride, SEGMENT, partial, blocks::add);
        let parts = self.combine(Dense::from_rows(&overlaps, len, block).transpose());
        for (start, part) in (0..).step_by(SEGMENT).zip(parts) {
            for (vector, part) in
                vectors.chunks_mut(self.stride).zip(part.chunks(part.len() / block))
            {
                add_scaled(&mut vector[start..], -1.0, part);
            }
        }
        overlaps
    }

    /// Combinations of our first vectors, segment by segment.
    fn combine(&self, factors: Dense<'_, f64>) -> Vec<Vec<f64>> {
        let ours = Dense::from_rows(&self.rows, self.len(), self.stride).rows(0..factors.n_cols());
        let segment = |index: usize| {
            let ours = ours.columns(index * SEGMENT..self.stride.min((index + 1) * SEGMENT));
            let mut out = vec![0.0; factors.n_rows() * ours.n_cols()];
            add_product(&mut out, factors, ours);
            out
        };
        (0..self.stride.div_ceil(SEGMENT)).into_par_iter().map(segment).collect()
    }

    /// Gram-Schmidt within a block. Returns the triangle that rebuilds the block from the result.
    fn orthonormalise(&mut self, vectors: &mut [f64], floor: f64) -> Vec<f64> {
        let block = vectors.len() / self.stride;
        let mut triangle = vec![0.0; block * block];
        for at in 0..block {
            let (earlier, vector) =
                vectors[..(at + 1) * self.stride].split_at_mut(at * self.stride);
            for (row, other) in earlier.chunks(self.stride).enumerate() {
                triangle[row * block + at] = dot(vector, other);
                add_scaled(vector, -triangle[row * block + at], other);
            }
            let length = normalise(vector);
            if length > floor {
                triangle[at * (block + 1)] = length;
            } else {
                vector.fill(0.0);
                draw_orthogonal(&mut vector[..self.size], &[], &mut self.random);
                normalise(vector);
            }
        }
        triangle
    }

    /// Replaces the first `known` vectors by the combinations of them in `factors`.
    fn rotate(&mut self, factors: &[f64], known: usize) {
        let kept = factors.len() / known;
        let parts = self.combine(Dense::from_rows(factors, kept, known));
        for (start, part) in (0..).step_by(SEGMENT).zip(parts) {
            for (row, part) in self.rows.chunks_mut(self.stride).zip(part.chunks(part.len() / kept))
            {
                row[start..][..part.len()].copy_from_slice(part);
            }
        }
        self.rows.drain(kept * self.stride..known * self.stride);
    }
}
