//! How well numbers are predicted.

use ml_core::distributions::normal_critical;
use ml_core::{Moments, Result};

use super::curves::Line;
use super::{pairs, sorted};
use crate::Picture;
use crate::draw::axis::extent;
use crate::draw::canvas::{Look, Marker, Stroke};
use crate::draw::chart::{Chart, Layer};
use crate::draw::palette::{ACCENT, INK, MAIN};

/// The evenly spaced ranks in a Q-Q plot, and how many more each doubling of the way from an end has.
const MAX_RANKS: usize = 600;
const TAIL: usize = 32;

/// Named points, as two lists of equal length.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a> {
    /// What the legend calls them.
    pub name: &'a str,
    /// The places across.
    pub x: &'a [f64],
    /// The places up.
    pub y: &'a [f64],
}

/// A model's `curve` over the rows that it learnt from and, in another colour, any `test` rows.
pub fn fitted_curve(
    [x, y]: [&str; 2],
    curve: &Line,
    training: Points<'_>,
    test: Option<Points<'_>>,
) -> Result<Picture> {
    let mut chart = Chart::new(x, y);
    let markers = [Marker::circle(MAIN), Marker::series(1).look(Look::Edged)];
    for (points, marker) in [training].into_iter().chain(test).zip(markers) {
        let marker = if points.x.len() > 200 { marker.look(Look::Solid) } else { marker };
        chart.add(points.name, Layer::Scatter(marker), pairs(points.x, points.y)?);
    }
    curve.add_to(&mut chart, Stroke::solid(INK, 2.0))?;
    Ok(chart.finish("The fitted curve"))
}

/// Each row's prediction against its true value, with the diagonal on which they would agree.
pub fn predicted_against_actual(
    target: &str,
    actual: &[f64],
    predicted: &[f64],
) -> Result<Picture> {
    let mut chart = Chart::new(&format!("Actual {target}"), &format!("Predicted {target}"));
    chart.add("", Layer::Scatter(Marker::circle(MAIN)), pairs(actual, predicted)?);
    let ends = extent(actual.iter().chain(predicted).copied()).into_iter().flatten();
    chart.add("a perfect prediction", Layer::Line(Stroke::GUIDE), ends.map(|end| [end; 2]));
    Ok(chart.finish("Predicted against actual"))
}

/// Each row's error against its prediction. From 200 rows up, a line follows the mean error.
pub fn residuals(target: &str, actual: &[f64], predicted: &[f64]) -> Result<Picture> {
    let mut points = pairs(predicted, actual)?;
    points.iter_mut().for_each(|[predicted, actual]| *actual -= *predicted);
    points.retain(|[_, error]| error.is_finite());
    let mut chart = Chart::new(&format!("Predicted {target}"), "Actual less predicted");
    chart.add("", Layer::Scatter(Marker::circle(MAIN)), points.clone());
    chart.level("no error", 1, 0.0);
    if points.len() >= 200 {
        points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let (n, n_parts) = (points.len(), (points.len() / 50).min(20));
        let means = (0..n_parts).map(|at| {
            let part = &points[at * n / n_parts..(at + 1) * n / n_parts];
            [0, 1].map(|axis| part.iter().map(|point| point[axis] / part.len() as f64).sum())
        });
        chart.add("mean error", Layer::Line(Stroke::solid(ACCENT, 2.0)), means);
    }
    Ok(chart.finish("Residuals"))
}

/// The standardised errors against the quantiles of a normal distribution, at Blom's positions.
pub fn qq(errors: &[f64]) -> Picture {
    let errors = sorted(errors.iter().copied());
    let (moments, n) = (Moments::of(&errors, None), errors.len());
    let spread = (moments.squares / (n as f64 - 1.0)).sqrt();
    let is_shown = |&rank: &usize| {
        let from_end = rank.min(n - 1 - rank);
        from_end % (from_end / TAIL).next_power_of_two().min(n.div_ceil(MAX_RANKS)) == 0
    };
    let point = |rank: usize| {
        let below = (rank as f64 + 0.625) / (n as f64 + 0.25);
        let standardised = if spread > 0.0 { (errors[rank] - moments.mean) / spread } else { 0.0 };
        [-normal_critical(below), standardised]
    };
    let points: Vec<_> = (0..n).filter(is_shown).map(point).collect();
    let ends = extent(points.iter().map(|point| point[0])).into_iter().flatten();
    let mut chart =
        Chart::new("Quantile of a normal distribution", "Error, in standard deviations");
    chart.add("", Layer::Scatter(Marker::circle(MAIN)), points);
    chart.add("normal errors", Layer::Line(Stroke::GUIDE), ends.map(|end| [end; 2]));
    chart.finish("Normal Q-Q plot")
}
