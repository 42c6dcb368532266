//! The distances. Each has one definition, down to its order of additions, and every search ranks by
//! it; that is why they all give the same rows.
//!
//! Searches compare *reduced* distances, before the final root: the terms of the gaps, in double
//! precision, summed in eight lanes by column number and then across the lanes.

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Features, Real, blocks, math, tile, with_values};
use serde::{Deserialize, Serialize};

pub(crate) const LANES: usize = 8;

/// How far apart two rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The `p`th root of the sum of the gaps to the power `p`: Euclidean, unless `p` is set.
    #[default]
    Minkowski,
    /// The straight line.
    Euclidean,
    /// The sum of the gaps.
    Manhattan,
    /// The largest gap.
    Chebyshev,
    /// One minus the cosine of the angle. A row of zeros is at 1 from every row.
    Cosine,
    /// For mixed columns: the mean, over those that both rows have, of the gap as a share of the
    /// column's range, or of 0 or 1 for a category. Rows with no column in common are at 1.
    Gower,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Norm {
    L1,
    L2,
    Lp(f64),
    Max,
}

impl Norm {
    #[inline(always)]
    pub(crate) fn term(self, gap: f64) -> f64 {
        match self {
            Self::L1 | Self::Max => gap.abs(),
            Self::L2 => gap * gap,
            Self::Lp(p) if f64::from(p as i32) == p => gap.abs().powi(p as i32),
            Self::Lp(p) => gap.abs().powf(p),
        }
    }

    #[inline(always)]
    pub(crate) fn join(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Max if a > b => a,
            Self::Max => b,
            _ => a + b,
        }
    }

    /// [`term`](Self::term) in each lane.
    #[inline(always)]
    pub(crate) fn terms<S: Simd>(self, mut gaps: f64x8<S>) -> f64x8<S> {
        match self {
            Self::L1 | Self::Max => gaps.abs(),
            Self::L2 => gaps * gaps,
            Self::Lp(_) => {
                gaps.iter_mut().for_each(|gap| *gap = self.term(*gap));
                gaps
            }
        }
    }

    /// [`join`](Self::join) in each lane.
    #[inline(always)]
    pub(crate) fn joins<S: Simd>(self, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        if self == Self::Max { a.max(b) } else { a + b }
    }

    #[inline(always)]
    fn join_lanes(self, lanes: [f64; LANES]) -> f64 {
        lanes.iter().fold(0.0, |sum, &lane| self.join(sum, lane))
    }

    pub(crate) fn root(self, reduced: f64) -> f64 {
        match self {
            Self::L1 | Self::Max => reduced,
            Self::L2 => reduced.sqrt(),
            Self::Lp(p) => reduced.powf(p.recip()),
        }
    }
}

/// Compiles `body` once for each common norm, with the norm a constant.
macro_rules! with_norm {
    ($value:expr, |$norm:ident| $body:expr) => {
        match $value {
            Norm::L1 => {
                let $norm = Norm::L1;
                $body
            }
            Norm::L2 => {
                let $norm = Norm::L2;
                $body
            }
            $norm => $body,
        }
    };
}
pub(crate) use with_norm;

/// A [`Metric`] with what it needs to know of the data.
#[derive(Clone, Debug)]
pub struct Distance {
    pub(crate) metric: Metric,
    pub(crate) norm: Norm,
    /// A power of two that keeps the terms from overflowing or vanishing; nearly always 1.
    pub(crate) scale: f64,
    /// For Gower: one over each column's range, and the largest number where any gap counts in full.
    shares: Vec<f64>,
}

impl Distance {
    /// The settings and the rows have been checked.
    pub(crate) fn new(metric: Metric, p: f64, x: Features<'_>) -> Self {
        let (norm, power) = match (metric, p) {
            (Metric::Chebyshev, _) => (Norm::Max, 1.0),
            (Metric::Manhattan | Metric::Gower, _) | (_, 1.0) => (Norm::L1, 1.0),
            (_, 2.0) => (Norm::L2, 2.0),
            _ => (Norm::Lp(p), p),
        };
        let (scale, shares) = match metric {
            Metric::Gower => (1.0, gower_shares(x)),
            Metric::Cosine => (1.0, Vec::new()),
            _ => (safe_scale(x, power), Vec::new()),
        };
        Self { metric, norm, scale, shares }
    }

    /// The distance between two rows.
    ///
    /// # Panics
    /// If their lengths differ.
    pub fn between(&self, a: &[f64], b: &[f64]) -> f64 {
        assert_eq!(a.len(), b.len(), "rows of different lengths");
        let mut query = ml_core::scratch::zeros(a.len());
        let factor = self.load(Features::one_row(a), 0, &mut query);
        self.finish(self.dense(&query, factor, b, self.factor(Features::one_row(b), 0)))
    }

    /// What a row's values are multiplied by before they are compared.
    pub(crate) fn factor(&self, x: Features<'_>, row: usize) -> f64 {
        if self.metric != Metric::Cosine {
            return self.scale;
        }
        let (mut largest, mut squares) = (0.0, [0.0; LANES]);
        x.for_each_in_row(row, |_, value| largest = Norm::Max.join(largest, value.abs()));
        let shrink = math::power_of_two_below(largest).recip();
        x.for_each_in_row(row, |col, value| squares[col % LANES] += (value * shrink).powi(2));
        Some(shrink / Norm::L2.join_lanes(squares).sqrt()).filter(|f| f.is_finite()).unwrap_or(0.0)
    }

    /// Writes a row times its factor, and returns the factor.
    #[inline]
    pub(crate) fn load(&self, x: Features<'_>, row: usize, out: &mut [f64]) -> f64 {
        let factor = self.factor(x, row);
        if x.is_sparse() {
            out.fill(0.0);
        }
        x.for_each_in_row(row, |col, value| out[col] = value * factor);
        factor
    }

    /// The reduced distance from a loaded query to a row, given their factors.
    #[inline(never)]
    pub(crate) fn dense<T: Real>(&self, query: &[f64], own: f64, row: &[T], factor: f64) -> f64 {
        if self.metric == Metric::Gower {
            return self.gower(query, row);
        }
        if own == 0.0 || factor == 0.0 {
            return RIGHT_ANGLE;
        }
        let ((query, last_query), (row, last)) = (query.as_chunks::<LANES>(), row.as_chunks());
        simd::dispatch!(simd::level(), _ => with_norm!(self.norm, |norm| {
            let add = |sum, a: f64, b: T| norm.join(sum, norm.term(a - b.to_f64() * factor));
            let mut sums = [0.0; LANES];
            for (a, b) in query.iter().zip::<&[[T; LANES]]>(row) {
                for lane in 0..LANES {
                    sums[lane] = add(sums[lane], a[lane], b[lane]);
                }
            }
            let mut total = 0.0;
            for (lane, &sum) in sums.iter().enumerate() {
                let ends = last_query.get(lane).zip(last.get(lane));
                total = norm.join(total, ends.map_or(sum, |(&a, &b)| add(sum, a, b)));
            }
            total
        }))
    }

    /// The reduced distance between two single rows of any storage, given their factors.
    pub(crate) fn sparse(
        &self,
        query: Features<'_>,
        own: f64,
        row: Features<'_>,
        factor: f64,
    ) -> f64 {
        if own == 0.0 || factor == 0.0 {
            return RIGHT_ANGLE;
        }
        let (norm, mut sums) = (self.norm, [0.0; LANES]);
        tile::for_each_pair(query, row, |col, a, b| {
            sums[col % LANES] = norm.join(sums[col % LANES], norm.term(a * own - b * factor));
        });
        norm.join_lanes(sums)
    }

    fn gower<T: Real>(&self, query: &[f64], row: &[T]) -> f64 {
        let (mut sum, mut count) = (0.0, 0);
        for ((a, b), share) in query.iter().zip(row).zip(&self.shares) {
            let gap = (a - b.to_f64()).abs() * share;
            sum += if gap < 1.0 { gap } else { f64::from(gap >= 1.0) };
            count += u32::from(!gap.is_nan());
        }
        if count == 0 { 1.0 } else { sum / f64::from(count) }
    }

    /// The distance itself.
    #[inline]
    pub(crate) fn finish(&self, reduced: f64) -> f64 {
        // Half the squared chord is the cosine distance, without its cancellation at small angles.
        if self.metric == Metric::Cosine {
            reduced / 2.0
        } else {
            self.norm.root(reduced) / self.scale
        }
    }

    /// A reduced distance that no row within `radius` exceeds.
    pub(crate) fn reduced_above(&self, radius: f64) -> f64 {
        let radius = radius.abs() * (1.0 + 1e-12);
        if self.metric == Metric::Cosine {
            2.0 * radius
        } else {
            self.norm.term(radius * self.scale)
        }
    }
}

/// The squared chord between perpendicular rows of length 1.
const RIGHT_ANGLE: f64 = 2.0;

fn safe_scale(x: Features<'_>, power: f64) -> f64 {
    if power <= 2.0 && x.precision() == ml_core::Precision::F32 {
        return 1.0;
    }
    fn largest<T: Real>(values: &[T]) -> f64 {
        // As integers, magnitudes keep their order and the loop is vectorised.
        let bits = values.iter().map(|value| value.to_f64().abs().to_bits() >> 32);
        f64::from_bits(u64::from(bits.map(|bits| bits as u32).max().unwrap_or(0)) << 32)
    }
    let partial =
        |rows| with_values!(x.rows(rows), |x| x.with_row_major(largest), |x| largest(x.stored().1));
    let block_rows = (1 << 16) / (x.n_stored() / x.n_rows() + 1);
    let exponent = blocks::reduce(x.n_rows(), block_rows, partial, f64::max).log2();
    if exponent.is_infinite() || (-200.0..800.0).contains(&(exponent * power)) {
        return 1.0;
    }
    // Near the top of the range, which leaves small gaps the most room.
    2f64.powi((800.0 / power - exponent).clamp(-1000.0, 1000.0) as i32)
}

fn gower_shares(x: Features<'_>) -> Vec<f64> {
    let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); x.n_cols()];
    for row in 0..x.n_rows() {
        x.for_each_in_row(row, |col, v| ends[col] = (ends[col].0.min(v), ends[col].1.max(v)));
    }
    let share = |(low, high): (f64, f64)| if high > low { (high - low).recip() } else { f64::MAX };
    let mut shares: Vec<f64> = ends.into_iter().map(|ends| share(ends).min(f64::MAX)).collect();
    x.categorical().iter().for_each(|&col| shares[col] = f64::MAX);
    shares
}
