//! Sketches: rows centred, brought near length 1 and rounded to `f32`, whose tile bounds the true
//! distance from below.
//!
//! For the Euclidean bound a row is `[x, |x|²]` and a query `[-2q, 1]`, so that their product is the
//! squared distance less `|q|²`. Both squares are lowered by more than rounding can add.

use ml_core::simd::{self, f32x16, prelude::*};
use ml_core::tile::Pairing;
use ml_core::{Features, Real, math, scratch};

use super::Factors;
use super::projection::Projection;
use crate::Distance;
use crate::distance::Norm;

/// The rows from which the centre is taken.
const SAMPLE: usize = 63;
/// Sums that stay within this factor of 1 neither overflow nor lose anything to underflow.
const RANGE: f64 = 1e30;

pub(super) struct Sketcher {
    norm: Norm,
    centre: Vec<f64>,
    zoom: f64,
    projection: Option<Projection>,
    /// Bounds all the rounding, as a share of the two rows' sizes.
    slack: f64,
}

impl Sketcher {
    pub(super) fn new(distance: &Distance, x: Features<'_>, factors: &Factors) -> Self {
        let (n_rows, n_cols) = (x.n_rows(), x.n_cols());
        let (mut centre, mut spread) = (Vec::with_capacity(n_cols), 0.0f64);
        let mut sample = vec![0.0; SAMPLE.min(n_rows)];
        let (step, middle) = (n_rows / sample.len(), sample.len() / 2);
        for col in 0..n_cols {
            let rows = sample.iter_mut().zip((0..).step_by(step));
            rows.for_each(|(value, row)| *value = x.get(row, col) * factors.of(row));
            let median = *sample.select_nth_unstable_by(middle, f64::total_cmp).1;
            spread = sample.iter().fold(spread, |spread, value| spread.max((value - median).abs()));
            centre.push(median);
        }
        let zoom = if spread > 0.0 { math::power_of_two_below(spread).recip() } else { 1.0 };
        let slack = 2.0 * (n_cols + 8) as f64 * f32::EPSILON.to_f64();
        let mut sketcher = Self { norm: distance.norm, centre, zoom, projection: None, slack };
        if sketcher.pairing() == Pairing::Product {
            let mut values = vec![0.0; n_cols];
            sketcher.projection = Projection::worthwhile(n_rows, n_cols, |row, out| {
                distance.load(x, row, &mut values);
                sketcher.centred(&values, 1.0, out);
            });
        }
        if let Some(projection) = &sketcher.projection {
            // Each of the components carries the rounding of a whole sum.
            sketcher.slack *= 1.0 + 1.25 * (projection.width() as f64).sqrt();
        }
        sketcher
    }

    pub(super) fn projects(&self) -> bool {
        self.projection.is_some()
    }

    /// The values in a sketch.
    pub(super) fn width(&self) -> usize {
        self.projection.as_ref().map_or(self.centre.len(), Projection::width) + 1
    }

    pub(super) fn pairing(&self) -> Pairing {
        if self.norm == Norm::L1 { Pairing::AbsoluteGap } else { Pairing::Product }
    }

    #[inline(always)]
    fn centred<T: Real>(&self, row: &[T], factor: f64, out: &mut [f32]) {
        for ((out, value), centre) in out.iter_mut().zip(row).zip(&self.centre) {
            *out = ((value.to_f64() * factor - centre) * self.zoom) as f32;
        }
    }

    /// Sketches rows that are stored one after another, each with its factor.
    pub(super) fn write_rows<T: Real>(
        &self,
        rows: &[T],
        factor: impl Fn(usize) -> f64,
        out: &mut [f32],
    ) {
        let (n_cols, width) = (self.centre.len(), self.width());
        let mut wide = scratch::zeros::<f32>(if self.projects() { rows.len() } else { 0 });
        simd::dispatch!(simd::level(), simd => {
            let pairs = rows.chunks_exact(n_cols).zip(out.chunks_exact_mut(width));
            for (at, (row, out)) in pairs.enumerate() {
                let (out, last) = out.split_at_mut(width - 1);
                let out = if self.projects() { &mut wide[at * n_cols..][..n_cols] } else { out };
                self.centred(row, factor(at), out);
                last[0] = if self.norm == Norm::L1 { 0.0 } else { square(simd, out) };
            }
        });
        let slack = self.slack as f32;
        let Some(projection) = &self.projection else {
            return out.chunks_exact_mut(width).for_each(|row| row[width - 1] *= 1.0 - slack);
        };
        projection.apply(&wide, |at, components| {
            let (out, last) = out[at * width..][..width].split_at_mut(width - 1);
            out.copy_from_slice(components);
            last[0] = simd::dispatch!(simd::level(), simd => square(simd, out)) - slack * last[0];
        });
    }

    /// Sketches loaded queries, and writes the part of each one's bound that its tile leaves out.
    pub(super) fn write_queries(&self, queries: &[f64], out: &mut [f32], offsets: &mut [f64]) {
        self.write_rows(queries, |_| 1.0, out);
        for (sketch, offset) in out.chunks_exact_mut(self.width()).zip(offsets) {
            let (values, last) = sketch.split_at_mut(self.width() - 1);
            if self.norm == Norm::L1 {
                *offset = -2.0 * self.slack * values.iter().map(|v| v.abs().to_f64()).sum::<f64>();
            } else {
                values.iter_mut().for_each(|value| *value *= -2.0);
                *offset = std::mem::replace(&mut last[0], 1.0).to_f64();
            }
        }
    }

    /// A row whose cell in the tile is above this is further than the reduced distance `limit`.
    pub(super) fn cutoff(&self, limit: f64, offset: f64) -> f32 {
        let zoomed = match self.norm {
            Norm::L1 => limit * self.zoom,
            Norm::L2 => limit * self.zoom * self.zoom,
            // Any other norm bounds the Euclidean one, by Hölder's inequality.
            other => {
                let p = if let Norm::Lp(p) = other { p } else { f64::INFINITY };
                let stretch = (self.centre.len() as f64).powf((1.0 - 2.0 / p).max(0.0));
                (other.root(limit) * self.zoom).powi(2) * stretch
            }
        };
        let cutoff = zoomed * (1.0 + self.slack) - offset + RANGE.recip();
        let is_safe = zoomed < RANGE && offset.abs() < RANGE && self.slack < 0.5;
        if is_safe { (cutoff as f32).next_up() } else { f32::INFINITY }
    }
}

#[inline(always)]
fn square<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (lines, rest) = values.as_chunks::<16>();
    let mut sums = f32x16::splat(simd, 0.0);
    for line in lines {
        let line = f32x16::load_array_ref(simd, line);
        sums = line.mul_add(line, sums);
    }
    rest.iter().fold(sums.reduce_sum(), |sum, value| sum + value * value)
}
