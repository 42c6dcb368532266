//! A projection on the leading principal directions of wide rows. It can only shorten a distance, and
//! on data with structure, such as images, it shortens it little.

use ml_core::Dense;
use ml_core::tile::{self, Pairing, Panels};

/// The rows from which the directions are taken.
const SAMPLE: usize = 1024;
/// Other rows, on which they are tried.
const PROBES: usize = 30;
/// How many cells of a full tile cost as much as one exact distance.
const EXACT_COST: f64 = 6.0;

/// Orthonormal directions.
pub(super) struct Projection(Panels<f32>);

impl Projection {
    /// The projection, if a trial shows that it saves time. `load` writes a centred row.
    pub(super) fn worthwhile(
        n_rows: usize,
        n_cols: usize,
        mut load: impl FnMut(usize, &mut [f32]),
    ) -> Option<Self> {
        let width = (n_cols / 64 * 16).min(64);
        if width == 0 || n_rows < 4 * SAMPLE {
            return None;
        }
        let mut take = |count: usize, skip: usize| {
            let mut rows = vec![0.0; count * n_cols];
            for (at, out) in rows.chunks_exact_mut(n_cols).enumerate() {
                load(at * SAMPLE / count * (n_rows / SAMPLE) + skip, out);
            }
            rows
        };
        let (sample, probes) = (take(SAMPLE, 0), take(PROBES, 1));
        // Two rounds of subspace iteration come close enough: the bound holds for any directions.
        let by_column = Panels::pack(&transposed(&sample, n_cols), SAMPLE);
        let mut projection = Self(Panels::pack(&take(width, 2), n_cols));
        for _ in 0..2 {
            let scores = transposed(&projection.of(&sample), width);
            let directions = all_pairs(Pairing::Product, &scores, &by_column);
            projection = Self(Panels::pack(&orthonormal(&directions, n_cols), n_cols));
        }

        let gaps = |a, b, width| all_pairs(Pairing::SquaredGap, a, &Panels::pack(b, width));
        let (short_probes, short_sample) = (projection.of(&probes), projection.of(&sample));
        let (full, short) =
            (gaps(&probes, &sample, n_cols), gaps(&short_probes, &short_sample, width));
        let passing = full.chunks(SAMPLE).zip(short.chunks(SAMPLE)).map(|(full, short)| {
            let nearest = full.iter().copied().fold(f32::INFINITY, f32::min);
            short.iter().filter(|&&bound| bound <= nearest).count()
        });
        let share = passing.sum::<usize>() as f64 / (PROBES * SAMPLE) as f64;
        (EXACT_COST * share + (width as f64 / n_cols as f64) < 0.7).then_some(projection)
    }

    pub(super) fn width(&self) -> usize {
        self.0.n_rows()
    }

    /// Calls `visit` with the number and the components of each row.
    pub(super) fn apply(&self, rows: &[f32], mut visit: impl FnMut(usize, &[f32])) {
        tile::sweep(Pairing::Product, rows, &self.0, |rows, tile| {
            rows.zip(tile.chunks_exact(self.width())).for_each(|(row, cells)| visit(row, cells));
        });
    }

    fn of(&self, rows: &[f32]) -> Vec<f32> {
        all_pairs(Pairing::Product, rows, &self.0)
    }
}

fn all_pairs(pairing: Pairing, left: &[f32], right: &Panels<f32>) -> Vec<f32> {
    let mut all = Vec::new();
    tile::sweep(pairing, left, right, |_, tile| {
        tile.chunks_exact(right.stride()).for_each(|row| all.extend(&row[..right.n_rows()]));
    });
    all
}

fn transposed(rows: &[f32], n_cols: usize) -> Vec<f32> {
    Dense::from_rows(rows, rows.len() / n_cols, n_cols).transpose().row_major().into_owned()
}

/// Gram-Schmidt, twice over. A direction that adds nothing, or is not finite, becomes zero.
fn orthonormal(directions: &[f32], n_cols: usize) -> Vec<f32> {
    let mut done: Vec<f64> = Vec::with_capacity(directions.len());
    for direction in directions.chunks_exact(n_cols) {
        let mut own: Vec<f64> = direction.iter().map(|&value| value.into()).collect();
        ml_core::simd::dispatch!(ml_core::simd::level(), simd => {
            let before = tile::dot(simd, &own, &own);
            for earlier in done.chunks_exact(n_cols).chain(done.chunks_exact(n_cols)) {
                let shared = tile::dot(simd, &own, earlier);
                own.iter_mut().zip(earlier).for_each(|(own, earlier)| *own -= shared * earlier);
            }
            let after = tile::dot(simd, &own, &own);
            let (is_new, length) = (after > 1e-12 * before, after.sqrt());
            done.extend(own.iter().map(|value| if is_new { value / length } else { 0.0 }));
        });
    }
    done.into_iter().map(|value| value as f32).collect()
}
