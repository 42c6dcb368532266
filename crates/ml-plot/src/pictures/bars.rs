//! Named values as bars or dots, and many values as a histogram.

use super::between;
use crate::draw::WIDTH;
use crate::draw::axis::{FOOT, Scale, extent};
use crate::draw::canvas::{Canvas, Marker, Stroke, Text};
use crate::draw::chart::{Chart, Layer};
use crate::draw::palette::{ACCENT, GREY, GRID, INK, MAIN};
use crate::{Axis, Picture, words};

const MAX_BARS: usize = 30;
/// If a label is wider than this, each stands above its bar and has the whole width.
const MAX_BESIDE: f64 = 165.0;

/// A named value.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Bar {
    label: String,
    value: f64,
    interval: Option<[f64; 2]>,
    is_muted: bool,
}

impl Bar {
    /// A value with its label.
    pub fn new(label: impl Into<String>, value: f64) -> Self {
        Self { label: label.into(), value, interval: None, is_muted: false }
    }

    /// Adds a whisker from `low` to `high`.
    pub fn interval(self, low: f64, high: f64) -> Self {
        Self { interval: (low.is_finite() && high.is_finite()).then_some([low, high]), ..self }
    }

    /// Draws it in grey, as for a baseline.
    pub fn muted(self, is_muted: bool) -> Self {
        Self { is_muted, ..self }
    }
}

/// Bars from zero, in the order given: importances, a bandit's selections.
pub fn bars(title: &str, axis: impl Into<Axis>, bars: &[Bar]) -> Picture {
    draw(title, axis.into().including(0.0), bars, true)
}

/// Dots on an axis that need not reach zero, for values that differ little: a leaderboard.
pub fn dots(title: &str, axis: impl Into<Axis>, dots: &[Bar]) -> Picture {
    draw(title, axis.into(), dots, false)
}

fn draw(title: &str, axis: Axis, all: &[Bar], are_bars: bool) -> Picture {
    let shown = &all[..all.len().min(MAX_BARS)];
    let figures = axis.labels(&Vec::from_iter(shown.iter().map(|bar| bar.value)));
    let widest = |texts: &mut dyn Iterator<Item = &String>| {
        texts.map(|text| Text::new(text).width()).fold(0.0, f64::max)
    };
    let label_width = widest(&mut shown.iter().map(|bar| &bar.label));
    let is_beside = label_width <= MAX_BESIDE;
    let (left, pitch) = if is_beside { (label_width + 10.0, 25.0) } else { (6.0, 36.0) };
    let values = shown.iter().flat_map(|bar| bar.interval.into_iter().flatten().chain([bar.value]));
    let right = WIDTH - widest(&mut figures.iter()) - 12.0;
    let scale = Scale { range: axis.range(values), pixels: [left, right] };
    let bottom = 8.0 + pitch * shown.len() as f64;

    let mut canvas = Canvas::default();
    // Grid lines would run through labels that stand above their bars.
    axis.draw_below(&mut canvas, scale, [if is_beside { 2.0 } else { bottom }, bottom]);
    for (at, (bar, figure)) in shown.iter().zip(&figures).enumerate() {
        let y = 4.0 + pitch * (at + 1) as f64 - if is_beside { 12.5 } else { 11.0 };
        match is_beside {
            true => canvas.text([left - 8.0, y], Text::new(&bar.label).ending()),
            false => {
                canvas.text([left, y - 15.0], Text::new(&bar.label).size(12.0).fit(WIDTH - left))
            }
        }
        canvas.text([WIDTH - 1.0, y], Text::new(figure).muted().ending());
        if !bar.value.is_finite() {
            continue;
        }
        let colour = match bar.is_muted {
            true => GREY,
            false if are_bars && bar.value < 0.0 => ACCENT,
            false => MAIN,
        };
        let (x, half) = (scale.at(bar.value), if is_beside { 8.0 } else { 6.0 });
        if are_bars {
            canvas.boxes(&[[[scale.at(0.0), y - half], [x, y + half]]], colour, 1.0);
        } else {
            canvas.line(&[[left, y], [right, y]], Stroke::solid(GRID, 1.0));
            canvas.markers(&[[x, y]], Marker::circle(colour), 4.5, 1.0);
        }
        if let Some(ends) = bar.interval {
            let stroke =
                if are_bars { Stroke::solid(INK, 1.2) } else { Stroke::solid(colour, 2.0) };
            canvas.line(&ends.map(|end| [scale.at(end), y]), stroke);
        }
    }
    let omitted = (all.len() > MAX_BARS).then(|| {
        format!("The first {MAX_BARS} of {} are drawn.", words::number(all.len() as f64, 1))
    });
    Picture::new(title, [WIDTH, bottom + FOOT], canvas).omitting(omitted)
}

/// How many rows have each value. Those above a named `threshold` stand out in colour.
pub fn histogram(
    title: &str,
    axis: &str,
    values: &[f64],
    threshold: Option<(&str, f64)>,
) -> Picture {
    let (axis, n_bins) = (Axis::from(axis), (2 * values.len().isqrt()).clamp(8, 50));
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let range = axis.range(extent(finite()).into_iter().flatten());
    let bins = Scale { range, pixels: [0.0, n_bins as f64] };
    let mut counts = vec![[0.0; 2]; n_bins];
    for value in finite() {
        let is_above = threshold.is_some_and(|(_, threshold)| value > threshold);
        counts[(bins.at(value) as usize).min(n_bins - 1)][usize::from(is_above)] += 1.0;
    }
    // A bar of one row among a million would be too low to see.
    let lowest = counts.iter().map(|[below, above]| below + above).fold(0.0, f64::max) / 150.0;
    let mut chart = Chart::new(axis, Axis::whole("Rows").including(0.0));
    for (side, colour) in [MAIN, ACCENT].into_iter().enumerate() {
        let filled = (0..).map(f64::from).zip(&counts).filter(|(_, counts)| counts[side] > 0.0);
        let corners = filled.flat_map(|(at, counts)| {
            let base = if side == 0 { 0.0 } else { counts[0] };
            let edge = |offset: f64| between(range, (at + offset) / n_bins as f64);
            [[edge(0.06), base], [edge(0.94), base + f64::max(counts[side], lowest)]]
        });
        chart.add("", Layer::Boxes(colour, 1.0), corners);
    }
    threshold.into_iter().for_each(|(name, value)| chart.level(name, 0, value));
    chart.finish(title)
}
