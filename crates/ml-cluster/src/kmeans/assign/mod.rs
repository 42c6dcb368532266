//! Lloyd's assignment step. Bounds on the distances spare most rows most of the work, and never
//! change a label.
//!
//! Bounds are stored with the distance that the centres had travelled when they were set, so a row
//! that passes its test is only read.

mod elkan;
mod hamerly;

use ml_core::tile::Lanes;
use ml_core::{Dense, Features, with_values};

use super::centres::Centres;
use super::packed::WIDE;
use super::sums::{Move, NONE};

/// Keeps the labels of one set of rows up to date as the centres move.
pub(super) trait Assign {
    /// Relabels the rows, given how far each centre has moved since the last call. Returns the
    /// moves of the rows that had a label, block by block.
    fn assign(&mut self, centres: &Centres, drift: &[f64], labels: &mut [i32]) -> Vec<Vec<Move>>;
}

/// The method that suits the shape of `x`.
pub(super) fn for_rows(x: Features<'_>, k: usize) -> Box<dyn Assign + '_> {
    with_values!(x, |dense| for_dense(dense, k), |_| Box::new(Plain(x)))
}

fn for_dense<T: Lanes>(x: Dense<'_, T>, k: usize) -> Box<dyn Assign + '_> {
    let (rows, n_cols) = (x.as_row_major().expect("no gaps"), x.n_cols());
    // A bound for each centre must not take much more memory than the row itself.
    if n_cols >= WIDE && k <= 2 * n_cols && elkan::most_rivals::<T>(n_cols, k) > 0 {
        Box::new(elkan::Elkan::new(rows, n_cols, k))
    } else {
        Box::new(hamerly::Hamerly::new(rows, n_cols, k))
    }
}

/// Every distance, every time: a sparse row meets all the centres in one pass over its values.
struct Plain<'a>(Features<'a>);

impl Assign for Plain<'_> {
    fn assign(&mut self, centres: &Centres, _: &[f64], labels: &mut [i32]) -> Vec<Vec<Move>> {
        let mut moves = Vec::new();
        for (row, (label, to)) in labels.iter_mut().zip(centres.labels(self.0)).enumerate() {
            relabel(row, label, to, &mut moves);
        }
        vec![moves]
    }
}

#[inline(always)]
fn relabel(row: usize, label: &mut i32, to: i32, moves: &mut Vec<Move>) {
    let from = std::mem::replace(label, to);
    if from != to && from != NONE {
        moves.push(Move { row: row as u32, from, to });
    }
}

/// The rows at `places`, which rise, side by side: in `room`, unless they already are.
#[inline(always)]
fn gather<'a, T: Copy>(rows: &'a [T], n_cols: usize, places: &[u32], room: &'a mut [T]) -> &'a [T] {
    let (first, len) = (places[0] as usize, places.len());
    if places[len - 1] as usize - first < len {
        return &rows[first * n_cols..][..len * n_cols];
    }
    for (out, &place) in room.chunks_exact_mut(n_cols).zip(places) {
        out.copy_from_slice(&rows[place as usize * n_cols..][..n_cols]);
    }
    &room[..len * n_cols]
}

/// Factors that outweigh the rounding of a sum of bounds in `T`, downwards and upwards.
fn rounding<T: Lanes>() -> (f64, f64) {
    (1.0 - 4.0 * T::EPSILON, 1.0 + 4.0 * T::EPSILON)
}
