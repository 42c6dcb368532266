//! Ward's rule on weighted centres: merge the pair that adds the least inertia, again and again.

use ml_core::simd;
use rayon::prelude::*;

use crate::kmeans::centres::Centres;
use crate::kmeans::packed::square;

struct Cell {
    mean: Vec<f64>,
    weight: f64,
    /// At most the cost of its cheapest merge, and exactly that if `partner` is known.
    cost: f64,
    partner: Option<usize>,
}

/// Merges `centres` until `k` are left.
pub(super) fn down_to(k: usize, centres: Centres, weights: Vec<f64>) -> Centres {
    let cell =
        |(at, weight)| Cell { mean: centres.get(at).to_vec(), weight, cost: 0.0, partner: None };
    let mut cells: Vec<Cell> = weights.into_iter().enumerate().map(cell).collect();
    let mut live: Vec<usize> = (0..cells.len()).collect();
    let per_task = (1 << 18) / centres.values.len() + 1;
    let cheapest: Vec<_> =
        live.par_iter().with_min_len(per_task).map(|&own| cheapest(&cells, &live, own)).collect();
    for (cell, found) in cells.iter_mut().zip(cheapest) {
        (cell.cost, cell.partner) = found;
    }
    while live.len() > k {
        let by_cost = |a: &&usize, b: &&usize| cells[**a].cost.total_cmp(&cells[**b].cost);
        let own = *live.iter().min_by(by_cost).expect("there are cells");
        // No merge makes another cheaper, so a stale cost need only be found anew when it leads.
        let Some(other) = cells[own].partner else {
            (cells[own].cost, cells[own].partner) = self::cheapest(&cells, &live, own);
            continue;
        };
        let [kept, gone] = cells.get_disjoint_mut([own, other]).expect("two cells");
        kept.weight += gone.weight;
        let share = gone.weight / kept.weight.max(f64::MIN_POSITIVE);
        kept.mean
            .iter_mut()
            .zip(&gone.mean)
            .for_each(|(mean, gone)| *mean += (gone - *mean) * share);
        live.retain(|&cell| cell != other);
        for &cell in &live {
            cells[cell].partner.take_if(|partner| [own, other].contains(partner));
        }
    }
    let means: Vec<&[f64]> = live.iter().map(|&cell| &cells[cell].mean[..]).collect();
    Centres::new(means.concat(), centres.n_cols)
}

fn cheapest(cells: &[Cell], live: &[usize], own: usize) -> (f64, Option<usize>) {
    let (a, mut best) = (&cells[own], (f64::INFINITY, None));
    simd::dispatch!(simd::level(), _ => for &other in live {
        let b = &cells[other];
        let cost = square(&a.mean, &b.mean) / (1.0 / a.weight + 1.0 / b.weight);
        if other != own && (cost < best.0 || best.1.is_none()) {
            best = (cost, Some(other));
        }
    });
    best
}
