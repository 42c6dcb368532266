//! The weighted sample on which a large input is seeded.
//!
//! A uniform sample would miss a small, distant group. So a few pilot centres are placed first, and
//! half of the sample is drawn by squared distance from them (Bachem, Lucic and Krause, "Practical
//! coreset constructions for machine learning").

use ml_core::seed::Random;
use ml_core::{Context, FeatureMatrix, Features, Result};

use super::{locate, plus_plus, random_rows, targets};
use crate::kmeans::centres::Centres;

/// A sample that stands for `x` in finding `k` centres, or `None` if `x` is small enough as it is.
pub(super) fn draw(
    x: Features<'_>,
    k: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Option<FeatureMatrix>> {
    let size = (32 * k).max(((1 << 16) / x.n_cols()).clamp(1024, 4096));
    if x.n_rows() <= 2 * size {
        return Ok(None);
    }
    let n_pilots = k.min((2048 / x.n_cols()).max(16));
    let rows = random_rows(x, size.min(16 * n_pilots), random);
    let uniform = x.with_optional_weights(None).select_rows(&rows);
    let (pilots, _) = plus_plus::seeds(uniform.view(), n_pilots, random, context)?;
    let mut masses = Centres::at(uniform.view(), &pilots).nearest_squares(x);

    let (mut weight, mut inertia) = (0.0, 0.0);
    for (row, square) in masses.iter().enumerate() {
        (weight, inertia) = (weight + x.weight(row), inertia + x.weight(row) * square);
    }
    let mean = inertia / weight;
    let mut total = 0.0;
    for (row, mass) in masses.iter_mut().enumerate() {
        *mass = x.weight(row) * if mean.is_normal() { 1.0 + *mass / mean } else { 1.0 };
        total += *mass;
    }
    let mut rows = Vec::with_capacity(size);
    locate(&masses, targets(total, size, random), |row| rows.push(row));
    let weights = rows.iter().map(|&row| x.weight(row) / masses[row]).collect();
    Ok((!rows.is_empty()).then(|| x.select_rows(&rows).with_optional_weights(Some(weights))))
}
