//! The scan of sparse rows. Two rows with no column in common are as far apart as their sizes add up
//! to; an inverted index corrects that for the columns that they share.

use ml_core::tile::Postings;
use ml_core::{Features, scratch, simd};

use super::Factors;
use crate::Distance;
use crate::distance::{Norm, with_norm};
use crate::found::{Engine, Found, Rows, hit, reduced_of};

pub(crate) struct SparseScan<'a> {
    rows: Rows<'a>,
    postings: Postings,
    factors: Factors,
    /// Each row's reduced distance from zero, less room for rounding.
    sizes: Vec<f64>,
}

impl<'a> SparseScan<'a> {
    pub(crate) fn new(distance: &Distance, x: Features<'_>, lent: Option<Features<'a>>) -> Self {
        let factors = Factors::new(distance, x);
        let sizes =
            (0..x.n_rows()).map(|row| size(distance.norm, x, row, factors.of(row))).collect();
        let rows = lent.map_or_else(|| Rows::own(Rows::copy_of(x)), Rows::Lent);
        Self { rows, postings: Postings::scaled(x, |row| factors.of(row)), factors, sizes }
    }
}

fn size(norm: Norm, x: Features<'_>, row: usize, factor: f64) -> f64 {
    // The largest gap is no sum, so nothing can be said of it in this way.
    if norm == Norm::Max {
        return f64::NEG_INFINITY;
    }
    let mut sum = 0.0;
    x.for_each_in_row(row, |_, value| sum += norm.term(value * factor));
    if sum.is_finite() { sum * (1.0 - slack(x)) } else { f64::NEG_INFINITY }
}

fn slack(x: Features<'_>) -> f64 {
    8.0 * f64::EPSILON * (x.n_cols() + 64) as f64
}

impl Engine for SparseScan<'_> {
    fn search(&self, distance: &Distance, queries: Features<'_>, found: &mut Found<'_>) {
        let (rows, mut bounds) = (self.rows.view(), scratch::zeros::<f64>(self.sizes.len()));
        let (bounds, widen) = (&mut *bounds, 1.0 + slack(rows));
        for number in 0..queries.n_rows() {
            let (query, own) = (queries.rows(number..number + 1), distance.factor(queries, number));
            bounds.copy_from_slice(&self.sizes);
            with_norm!(distance.norm, |norm| self.postings.for_each_shared(
                query,
                0,
                #[inline(always)]
                |row, a, b| {
                    let a = a * own;
                    bounds[row] += match norm {
                        Norm::L2 => -2.0 * a * b,
                        _ => norm.term(a - b) - norm.term(a) - norm.term(b),
                    };
                }
            ));
            let own_size = size(distance.norm, query, 0, own);
            found.open(0);
            for (row, &bound) in bounds.iter().enumerate() {
                if bound + own_size > reduced_of(found.limit(0)) * widen {
                    continue;
                }
                let other = rows.rows(row..row + 1);
                let reduced = distance.sparse(query, own, other, self.factors.of(row));
                let hit = hit(reduced, row as u32);
                if hit < found.limit(0) {
                    simd::dispatch!(simd::level(), simd => found.offer(simd, 0, number, [hit]));
                }
            }
            found.close(0, number);
        }
    }

    fn block_rows(&self) -> usize {
        64
    }

    fn rows(&self) -> Rows<'_> {
        self.rows.reborrow()
    }
}
