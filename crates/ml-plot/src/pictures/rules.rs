//! Association rules by their three measures.

use ml_core::Result;

use super::{check_len, grouped, pairs, sorted};
use crate::draw::canvas::{Look, Marker};
use crate::draw::chart::{Chart, Layer};
use crate::{Axis, Picture, words};

/// From the lowest lifts to the highest, ever darker.
const SHADES: [&str; 4] = ["#9ecae1", "#4292c6", "#08408a", "#d55e00"];
/// The share of the rules below each shade but the first.
const STEPS: [f64; 3] = [0.4, 0.75, 0.95];

/// Each rule's support and confidence, in a colour for its lift; the highest lifts lie on top.
pub fn rules(support: &[f64], confidence: &[f64], lift: &[f64]) -> Result<Picture> {
    check_len("lifts, one for each rule", lift.len(), support.len())?;
    let rising = sorted(lift.iter().copied());
    let quantile = |share: &f64| rising.get((share * rising.len() as f64) as usize);
    // The limits are rounded as the legend shows them, so that it is exact.
    let shown = |limit: &f64| format!("{limit:.2e}").parse().ok();
    let mut limits: Vec<f64> = STEPS.iter().filter_map(quantile).filter_map(shown).collect();
    limits.dedup();
    let shades = lift.iter().map(|lift| limits.partition_point(|limit| limit <= lift));
    let lists = grouped(pairs(support, confidence)?, shades, limits.len() + 1)?;

    let x = Axis::shares("Support: share of all baskets").including(0.0);
    let mut chart = Chart::new(x, Axis::shares("Confidence"));
    for (at, points) in lists.into_iter().enumerate() {
        let limit = |at: usize| limits.get(at).map(|&limit| words::number(limit, 3));
        let name = match (at.checked_sub(1).and_then(limit), limit(at)) {
            (Some(low), Some(high)) => format!("lift {low} to {high}"),
            (Some(low), None) => format!("lift {low} or more"),
            (None, high) => high.map(|high| format!("lift below {high}")).unwrap_or_default(),
        };
        let look = if at + 1 == SHADES.len() { Look::Edged } else { Look::Solid };
        chart.add(&name, Layer::Scatter(Marker::circle(SHADES[at]).look(look)), points);
    }
    Ok(chart.finish("Rules by support, confidence and lift"))
}
