//! Lloyd's iterations, on all the rows or on random batches of them.

use ml_core::rand::RngExt;
use ml_core::seed::Random;
use ml_core::{Context, Features, Precision, Result, ensure, math};

use super::assign;
use super::centres::Centres;
use super::sums::{NONE, Sums};

/// Mini-batches stop when this many in a row bring no improvement.
const PATIENCE: usize = 10;

/// Where one start ends.
pub(super) struct Run {
    pub(super) centres: Centres,
    pub(super) labels: Vec<i32>,
    pub(super) inertia: f64,
    pub(super) n_iter: usize,
    pub(super) converged: bool,
}

/// Iterates until no row moves, or the squares of the centres' steps add up to at most `least_step`.
pub(super) fn full(
    x: Features<'_>,
    start: Centres,
    max_iter: usize,
    least_step: f64,
    context: &Context,
) -> Result<Run> {
    let (k, mut centres) = (start.len(), rounded(start, x));
    let (mut assigner, mut labels) = (assign::for_rows(x, k), vec![NONE; x.n_rows()]);
    assigner.assign(&centres, &vec![0.0; k], &mut labels);
    let (mut sums, stage) = (Sums::of(x, &labels, k), context.stage("iterations", max_iter));
    let (mut n_iter, mut converged) = (0, false);
    while n_iter < max_iter && !converged {
        let next = refilled(rounded(sums.means(Some(&centres)), x), &sums, x, &labels)?;
        let drift: Vec<f64> = (0..k).map(|label| next.distance(label, &centres, label)).collect();
        let step: f64 = drift.iter().map(|drift| drift * drift).sum();
        check_finite(step)?;
        let moves = assigner.assign(&next, &drift, &mut labels);
        let n_moves = moves.iter().map(Vec::len).sum();
        sums.apply(x, moves.iter().flatten().copied(), n_moves);
        if sums.is_worn() {
            sums = Sums::of(x, &labels, k);
        }
        converged = n_moves == 0 || (step <= least_step && !sums.weights().contains(&0.0));
        (centres, n_iter) = (next, n_iter + 1);
        stage.advance(1)?;
    }
    finish(x, centres, labels, n_iter, converged)
}

/// Sculley's mini-batch k-means: each centre is the mean of all the drawn rows that it has won.
/// It stops when a moving average of the batches' inertia no longer falls.
pub(super) fn in_batches(
    x: Features<'_>,
    mut centres: Centres,
    max_passes: usize,
    batch_size: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Run> {
    let batch_size = batch_size.min(x.n_rows());
    let per_pass = x.n_rows().div_ceil(batch_size);
    let max_batches = max_passes.saturating_mul(per_pass);
    let stage = context.stage("batches", max_batches);
    let mut sums = Sums::new(centres.len(), x.n_cols());
    let (mut average, mut lowest, mut waited, mut n_batches) = (0.0, f64::INFINITY, 0, 0);
    while n_batches < max_batches && waited < PATIENCE {
        let rows: Vec<_> = (0..batch_size).map(|_| random.random_range(0..x.n_rows())).collect();
        let batch = x.select_rows(&rows);
        let labels = centres.labels(batch.view());
        let inertia = centres.inertia(batch.view(), &labels);
        sums.add(batch.view(), &labels);
        (centres, n_batches) = (sums.means(Some(&centres)), n_batches + 1);
        average += (inertia - average) / n_batches.min(per_pass.div_ceil(2)) as f64;
        (lowest, waited) = if average < lowest { (average, 0) } else { (lowest, waited + 1) };
        stage.advance(1)?;
    }
    let centres = rounded(centres, x);
    let labels = centres.labels(x);
    finish(x, centres, labels, n_batches.div_ceil(per_pass), waited == PATIENCE)
}

fn finish(
    x: Features<'_>,
    centres: Centres,
    labels: Vec<i32>,
    n_iter: usize,
    converged: bool,
) -> Result<Run> {
    let inertia = centres.inertia(x, &labels);
    check_finite(inertia)?;
    Ok(Run { centres, labels, inertia, n_iter, converged })
}

fn check_finite(squares: f64) -> Result<()> {
    ensure!(squares.is_finite(), Numerical, "the squared distances overflow; scale the data down");
    Ok(())
}

/// Centres are kept in the precision of the rows, so that each kernel sees the same ones.
fn rounded(centres: Centres, x: Features<'_>) -> Centres {
    let Centres { mut values, n_cols, .. } = centres;
    if x.precision() == Precision::F32 {
        values.iter_mut().for_each(|value| *value = f64::from(*value as f32));
    }
    Centres::new(values, n_cols)
}

/// Moves the centre of each empty cluster to the row that is farthest from its own.
fn refilled(centres: Centres, sums: &Sums, x: Features<'_>, labels: &[i32]) -> Result<Centres> {
    let weights = sums.weights();
    if !weights.contains(&0.0) {
        return Ok(centres);
    }
    let (mut squares, first) = (centres.own_squares(x, labels), vec![0; x.n_rows()]);
    let Centres { mut values, n_cols, .. } = centres;
    for (centre, _) in values.chunks_mut(n_cols).zip(weights).filter(|(_, weight)| *weight == 0.0) {
        let farthest = math::argmax(&squares);
        ensure!(
            squares[farthest] != 0.0,
            Numerical,
            "the squared distances vanish; scale the data up"
        );
        let moved = Centres::at(x, &[farthest]);
        centre.copy_from_slice(&moved.values);
        squares.iter_mut().zip(moved.own_squares(x, &first)).for_each(|(s, new)| *s = s.min(new));
    }
    Ok(Centres::new(values, n_cols))
}
