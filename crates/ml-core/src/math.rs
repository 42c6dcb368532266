//! Small functions that several algorithms share.

/// The place of the largest value; of equals, the first.
#[inline]
pub fn argmax(values: &[f64]) -> usize {
    let mut best = (0, f64::NEG_INFINITY);
    for (place, &value) in values.iter().enumerate() {
        if value > best.1 {
            best = (place, value);
        }
    }
    best.0
}

/// Writes the [`argmax`] of each row of `scores`, which has one for each item of `out`.
pub fn argmax_of_rows(scores: &[f64], out: &mut [u32]) {
    let rows = scores.chunks_exact((scores.len() / out.len().max(1)).max(1));
    out.iter_mut().zip(rows).for_each(|(best, row)| *best = argmax(row) as u32);
}

/// Whether no value is NaN or infinite.
pub fn all_finite<T: crate::Real>(values: &[T]) -> bool {
    !crate::input::any_refused(values, false)
}

/// `1 / (1 + exp(-score))`, accurate in both tails.
#[inline]
pub fn sigmoid(score: f64) -> f64 {
    let small = (-score.abs()).exp();
    (if score >= 0.0 { 1.0 } else { small }) / (1.0 + small)
}

/// Turns scores into probabilities, and returns the logarithm of the sum of their exponentials.
/// Infinite scores are fine: those equal to the largest share its probability.
#[inline]
pub fn softmax(scores: &mut [f64]) -> f64 {
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut total = 0.0;
    for score in scores.iter_mut() {
        *score = if *score == top { 1.0 } else { (*score - top).exp() };
        total += *score;
    }
    scores.iter_mut().for_each(|score| *score /= total);
    top + total.ln()
}

/// The value below which `share` of the weight lies, of `(value, weight)` pairs sorted by value.
///
/// It interpolates as NumPy does by default on data with each value repeated by its weight. If some
/// weight is below 1, the smallest counts as one repeat. `None` if nothing has weight.
pub fn weighted_quantile(sorted: &[(f64, f64)], share: f64) -> Option<f64> {
    let counted = || sorted.iter().filter(|(_, weight)| *weight > 0.0);
    let unit = counted().fold(1.0, |unit: f64, &(_, weight)| unit.min(weight));
    let place = share * (counted().map(|(_, weight)| weight).sum::<f64>() - unit);
    let (mut start, mut below) = (0.0, None);
    for &(value, weight) in counted() {
        if place <= start + weight - unit {
            let gap = (start - place) / unit;
            let between = |low: f64| (low * gap + value * (1.0 - gap)).clamp(low, value);
            return Some(below.filter(|_| gap > 0.0).map_or(value, between));
        }
        (start, below) = (start + weight, Some(value));
    }
    below
}

/// An integer that sorts as the float does, with -0 below 0.
#[inline(always)]
pub fn ordered_bits(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// The largest power of two that is at most `|value|`, within 1e±301. Dividing by it rounds nothing,
/// so it brings values to a safe range for free.
#[inline]
pub fn power_of_two_below(value: f64) -> f64 {
    let exponent = (value.to_bits() >> 52) & 0x7ff;
    f64::from_bits(exponent.clamp(23, 2023) << 52)
}

/// A number for people: its whole part, and as many decimals as make `digits` significant ones.
pub fn rounded(value: f64, digits: usize) -> String {
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        return size.copysign(value + 0.0).to_string();
    }
    if !(1e-4..1e12).contains(&size) {
        return format!("{value:.*e}", digits.saturating_sub(1));
    }
    let decimals = (digits as f64 - 1.0 - size.log10().floor()) as usize;
    let text = format!("{value:.decimals$}");
    if value.fract() == 0.0 { value.to_string() } else { text }
}
