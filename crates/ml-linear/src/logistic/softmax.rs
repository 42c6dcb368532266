//! From the scores of a block of rows to their probabilities and loss, in vector lanes.

use ml_core::linalg::{dot, sum};
use ml_core::scratch;
use ml_core::simd::{self, f64x8, prelude::*};

/// Turns scores into probabilities, and returns the loss. If `first` is 1, the first class has no
/// score of its own, and counts as 0.
pub(super) fn to_probabilities(
    scores: &mut [f64],
    first: usize,
    targets: &[u32],
    weights: Option<&[f64]>,
) -> f64 {
    // The loss of a row is its top score less its true one, plus the logarithm of its total.
    let mut room = scratch::zeros::<f64>(2 * targets.len().next_multiple_of(8));
    let (totals, gaps) = room.split_at_mut(targets.len().next_multiple_of(8));
    simd::dispatch!(simd::level(), simd => match scores.len() == targets.len() {
        true => of_two(simd, scores, targets, totals, gaps),
        false => of_many(simd, scores, first, targets, totals, gaps),
    });
    let totals = &totals[..targets.len()];
    match weights {
        Some(weights) => {
            let logs = totals.iter().zip(weights).map(|(total, weight)| weight * total.ln());
            dot(gaps, weights) + logs.sum::<f64>()
        }
        // No total is above the number of classes, so 32 of them cannot overflow.
        None => sum(gaps) + totals.chunks(32).map(|run| product(run).ln()).sum::<f64>(),
    }
}

#[inline(always)]
fn of_two<S: Simd>(
    simd: S,
    scores: &mut [f64],
    targets: &[u32],
    totals: &mut [f64],
    gaps: &mut [f64],
) {
    for ((score, &target), (small, gap)) in
        scores.iter().zip(targets).zip(totals.iter_mut().zip(gaps))
    {
        (*small, *gap) = (-score.abs(), (if target == 0 { *score } else { -score }).max(0.0));
    }
    exponentiate(simd, totals);
    for (score, small) in scores.iter_mut().zip(totals) {
        let total = 1.0 + *small;
        (*score, *small) = ((if *score >= 0.0 { 1.0 } else { *small }) / total, total);
    }
}

#[inline(always)]
fn of_many<S: Simd>(
    simd: S,
    scores: &mut [f64],
    first: usize,
    targets: &[u32],
    totals: &mut [f64],
    gaps: &mut [f64],
) {
    let width = scores.len() / targets.len();
    let stride = (first + width).next_multiple_of(8);
    let room = &mut *scratch::zeros::<f64>(targets.len() * stride);
    for (scores, all) in scores.chunks_exact(width).zip(room.chunks_exact_mut(stride)) {
        all[stride - 8..].fill(f64::NEG_INFINITY);
        all[0] = 0.0;
        all[first..first + width].copy_from_slice(scores);
    }
    for ((all, &target), gap) in room.chunks_exact_mut(stride).zip(targets).zip(gaps) {
        let top = highest(simd, all);
        *gap = top - all[target as usize];
        for line in all.as_chunks_mut::<8>().0 {
            (f64x8::load_array_ref(simd, line) - top).store_array(line);
        }
    }
    exponentiate(simd, room);
    for (all, total) in room.chunks_exact_mut(stride).zip(totals) {
        let (lines, mut sums) = (all.as_chunks_mut::<8>().0, f64x8::splat(simd, 0.0));
        for line in &*lines {
            sums += f64x8::load_array_ref(simd, line);
        }
        *total = sums.reduce_sum();
        let scale = total.recip();
        for line in lines {
            (f64x8::load_array_ref(simd, line) * scale).store_array(line);
        }
    }
    for (shares, all) in scores.chunks_exact_mut(width).zip(room.chunks_exact(stride)) {
        shares.copy_from_slice(&all[first..first + width]);
    }
}

/// The greatest of eight or more scores.
#[inline(always)]
fn highest<S: Simd>(simd: S, scores: &[f64]) -> f64 {
    let mut tops = f64x8::from_slice(simd, &scores[scores.len() - 8..]);
    for line in scores.as_chunks::<8>().0 {
        tops = tops.max(f64x8::load_array_ref(simd, line));
    }
    tops.reduce_max()
}

/// The place of the greatest score; of equals, the first.
#[inline(always)]
pub(super) fn best<S: Simd>(simd: S, scores: &[f64]) -> usize {
    let Some(last) = scores.len().checked_sub(8) else { return ml_core::math::argmax(scores) };
    let (top, mut firsts) = (highest(simd, scores), f64x8::splat(simd, last as f64 + 7.0));
    let lanes = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let is_top = f64x8::from_slice(simd, &scores[last..]).simd_eq(top);
    firsts = is_top.select(lanes + last as f64, firsts);
    let mut places = lanes + (scores.len() / 8 * 8) as f64;
    for line in scores.as_chunks::<8>().0.iter().rev() {
        places -= 8.0;
        firsts = f64x8::load_array_ref(simd, line).simd_eq(top).select(places, firsts);
    }
    firsts.reduce_min() as u32 as usize
}

fn product(values: &[f64]) -> f64 {
    let (fours, rest) = values.as_chunks::<4>();
    let times = |all: [f64; 4], four: &[f64; 4]| std::array::from_fn(|at| all[at] * four[at]);
    fours.iter().fold([1.0; 4], times).iter().chain(rest).product()
}

/// Replaces a multiple of eight values by their exponentials.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, values: &mut [f64]) {
    for values in values.chunks_exact_mut(S::f64s::LEN) {
        // Anything smaller is as good as zero, and would be slow as a subnormal `f32`.
        simd::exp_f64(simd, S::f64s::from_slice(simd, values).max(-50.0)).store_slice(values);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_plain_softmax() {
        for (first, width) in [(1, 1), (1, 2), (0, 3), (1, 7), (0, 8), (1, 8), (0, 21)] {
            let scores = Vec::from_iter((0..37 * width).map(|at| (at * at % 11) as f64 - 5.0));
            let targets = Vec::from_iter((0..37).map(|row| (row % (first + width)) as u32));
            let mut shares = scores.clone();
            let mut loss = to_probabilities(&mut shares, first, &targets, None);
            for (row, scores) in scores.chunks(width).enumerate() {
                for level in simd::levels() {
                    let found = simd::dispatch!(level, simd => best(simd, scores));
                    assert_eq!(found, ml_core::math::argmax(scores));
                }
                let mut all = [&[0.0][..first], scores].concat();
                loss += all[targets[row] as usize];
                loss -= ml_core::math::softmax(&mut all);
                let mut pairs = all[first..].iter().zip(&shares[row * width..]);
                assert!(pairs.all(|(plain, share)| (plain - share).abs() < 1e-14));
            }
            assert!(loss.abs() < 1e-11, "{loss}");
        }
    }
}
