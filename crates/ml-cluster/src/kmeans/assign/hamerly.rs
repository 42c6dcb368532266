//! One bound a row (after Hamerly, "Making k-means even faster"): the lead of its centre over the
//! next nearest. A row is looked at again only when the centres' travels could have used it up.

use ml_core::scratch;
use ml_core::tile::Lanes;
use rayon::prelude::*;

use super::{Assign, gather, relabel, rounding};
use crate::kmeans::centres::Centres;
use crate::kmeans::packed::Packed;
use crate::kmeans::sums::Move;

/// Stale rows are scanned this many at a time.
const BATCH: usize = 256;

pub(super) struct Hamerly<'a, T> {
    rows: &'a [T],
    n_cols: usize,
    /// For each row, the value of `spent` at which its lead is gone.
    limits: Vec<T>,
    /// For each label plus one, the most lead that a row of it can have lost so far.
    spent: Vec<T>,
}

impl<'a, T: Lanes> Hamerly<'a, T> {
    pub(super) fn new(rows: &'a [T], n_cols: usize, k: usize) -> Self {
        let limits = vec![T::ZERO; rows.len() / n_cols];
        Self { rows, n_cols, limits, spent: vec![T::ZERO; k + 1] }
    }

    fn spend(&mut self, drift: &[f64]) {
        let fastest = ml_core::math::argmax(drift);
        let others = drift.iter().enumerate().filter(|&(label, _)| label != fastest);
        let next = others.fold(0.0, |most, (_, &drift)| drift.max(most));
        for (label, (spent, own)) in self.spent[1..].iter_mut().zip(drift).enumerate() {
            let other = if label == fastest { next } else { drift[fastest] };
            *spent = T::from_f64((spent.to_f64() + own + other) * rounding::<T>().1);
        }
    }
}

impl<T: Lanes> Assign for Hamerly<'_, T> {
    fn assign(&mut self, centres: &Centres, drift: &[f64], labels: &mut [i32]) -> Vec<Vec<Move>> {
        self.spend(drift);
        let (rows, n_cols, spent) = (self.rows, self.n_cols, &self.spent[..]);
        let centres = Packed::<T>::new(&centres.values, n_cols);
        let len = ((1 << 21) / (n_cols * drift.len())).clamp(BATCH, 4096);
        let blocks = labels.par_chunks_mut(len).zip(self.limits.par_chunks_mut(len));
        let update = |(block, (labels, limits)): (usize, (&mut [i32], &mut [T]))| {
            let (mut stale, mut n_stale) = (scratch::zeros::<u32>(labels.len()), 0);
            let stale = &mut *stale;
            for (place, (&label, &limit)) in labels.iter().zip(limits.iter()).enumerate() {
                stale[n_stale] = place as u32;
                n_stale += usize::from(limit <= spent[(label + 1) as usize]);
            }
            // Picking out most of the rows costs more than scanning the rest, which renews them too.
            let takes_all = 4 * n_stale > 3 * labels.len();
            if takes_all {
                stale.iter_mut().zip(0..).for_each(|(stale, place)| *stale = place);
                n_stale = labels.len();
            }
            let mut room = scratch::zeros(if takes_all { 0 } else { n_stale.min(BATCH) * n_cols });
            let (mut nearest, mut leads, mut moves) = ([0; BATCH], [0.0; BATCH], Vec::new());
            for places in stale[..n_stale].chunks(BATCH) {
                let batch = gather(&rows[block * len * n_cols..], n_cols, places, &mut room);
                centres.scan(batch, &mut nearest[..places.len()], &mut leads[..places.len()]);
                for ((&place, &to), lead) in places.iter().zip(&nearest).zip(&leads) {
                    let (place, spent) = (place as usize, spent[to as usize + 1].to_f64());
                    limits[place] = T::from_f64((spent + lead) * rounding::<T>().0);
                    relabel(block * len + place, &mut labels[place], to, &mut moves);
                }
            }
            moves
        };
        blocks.enumerate().map(update).collect()
    }
}
