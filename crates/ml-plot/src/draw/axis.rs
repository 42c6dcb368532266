//! From values to pixels, with round ticks whose labels do not touch.

use super::canvas::{Canvas, Stroke, Text};
use super::palette::{GREY, GRID};
use crate::words::{self, typeset};

/// The room between the data and the edge, as a share of its range.
const PADDING: f64 = 0.04;
/// The height of the tick labels and the title under a picture.
pub(crate) const FOOT: f64 = 44.0;

/// The title of an axis, and the kind of its values. A `&str` converts to one of plain numbers.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Axis {
    pub(crate) title: String,
    kind: Kind,
    pub(crate) included: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Numbers,
    Shares,
    Whole,
    Unmarked,
}

impl<T: AsRef<str> + ?Sized> From<&T> for Axis {
    fn from(title: &T) -> Self {
        Self::new(title.as_ref(), Kind::Numbers)
    }
}

impl Axis {
    fn new(title: &str, kind: Kind) -> Self {
        Self { title: title.into(), kind, included: Vec::new() }
    }

    /// Shares of 1, shown as percentages.
    pub fn shares(title: &str) -> Self {
        Self::new(title, Kind::Shares)
    }

    /// Counts, with ticks at whole numbers only.
    pub fn whole(title: &str) -> Self {
        Self::new(title, Kind::Whole)
    }

    pub(crate) fn unmarked(title: &str) -> Self {
        Self::new(title, Kind::Unmarked)
    }

    /// Makes the axis reach `value`, even if the data does not.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Values as they are written beside their bars: with equal decimals, where their sizes allow.
    pub(crate) fn labels(&self, values: &[f64]) -> Vec<String> {
        let largest = extent(values.iter().map(|value| value.abs())).map_or(0.0, |ends| ends[1]);
        let label = |&value: &f64| match self.kind {
            Kind::Shares => words::percent(value),
            Kind::Numbers if (1e-3..1e6).contains(&largest) => {
                words::fixed(value, (2.0 - largest.log10().floor()) as usize)
            }
            _ => words::number(value, 3),
        };
        values.iter().map(label).collect()
    }

    /// The ends of the axis: a little past the finite `values`, but not past one that is included.
    pub(crate) fn range(&self, values: impl IntoIterator<Item = f64>) -> [f64; 2] {
        let Some([low, high]) = extent(values.into_iter().chain(self.included.clone())) else {
            return [0.0, 1.0];
        };
        let (size, half) = (low.abs().max(high.abs()), high / 2.0 - low / 2.0);
        let ends = if half > 1e-13 * size && half > 1e-300 {
            let pad = |end| if self.included.contains(&end) { 0.0 } else { 2.0 * PADDING * half };
            [low - pad(low), high + pad(high)]
        } else if size > 1e-290 {
            [low - 0.1 * size, high + 0.1 * size]
        } else {
            [if self.included.contains(&0.0) { 0.0 } else { -1.0 }, 1.0]
        };
        ends.map(|end| end.clamp(f64::MIN, f64::MAX))
    }

    /// At most about `most` round values within `range`, with their labels.
    pub(crate) fn ticks(&self, [low, high]: [f64; 2], most: usize) -> Vec<(f64, String)> {
        if self.kind == Kind::Unmarked {
            return Vec::new();
        }
        let least = (high / 2.0 - low / 2.0) / most as f64 * 2.0;
        let least = if self.kind == Kind::Whole { least.max(1.0) } else { least };
        let power = 10f64.powf(least.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|times| times * power);
        let step = steps.find(|step| *step >= least * 0.999).unwrap_or(10.0 * power);
        let (first, last) =
            ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
        let size = first.abs().max(last.abs()) as f64 * step;
        let label = |value: f64| match self.kind {
            Kind::Shares if size < 1e6 => {
                tick_label(100.0 * value, 100.0 * step, 100.0 * size) + "%"
            }
            _ => tick_label(value, step, size),
        };
        let values = (first..=last).map(|at| at as f64 * step).filter(|value| value.is_finite());
        values.map(|value| (value, label(value))).collect()
    }

    /// Draws the grid lines from `top` to `bottom`, and under them the ticks and the title.
    pub(crate) fn draw_below(&self, canvas: &mut Canvas, scale: Scale, [top, bottom]: [f64; 2]) {
        let [left, right] = scale.pixels;
        let width = |label: &str| Text::new(label).muted().width();
        let has_room = |ticks: &Vec<(f64, String)>| {
            ticks.windows(2).all(|pair| {
                let needed = (width(&pair[0].1) + width(&pair[1].1)) / 2.0 + 14.0;
                scale.at(pair[1].0) - scale.at(pair[0].0) >= needed
            })
        };
        let most = if self.kind == Kind::Whole { 12 } else { 8 };
        let ticks = (2..=most).rev().map(|most| self.ticks(scale.range, most)).find(has_room);
        for (value, label) in ticks.unwrap_or_default() {
            let x = scale.at(value);
            canvas.line(&[[x, top], [x, bottom + 4.0]], Stroke::solid(GRID, 1.0));
            let half = width(&label) / 2.0;
            let centre = x.min(super::WIDTH - half).max(half);
            canvas.text([centre, bottom + 14.0], Text::new(&label).muted().centred());
        }
        canvas.line(&[[left, bottom], [right, bottom]], Stroke::solid(GREY, 1.0));
        let centre = (left + right) / 2.0;
        let title = Text::new(&self.title).centred().fit(2.0 * (super::WIDTH - centre));
        canvas.text([centre, bottom + 34.0], title);
    }

    /// The width that [`draw_beside`](Self::draw_beside) needs.
    pub(crate) fn margin(&self, range: [f64; 2]) -> f64 {
        let ticks = self.ticks(range, 7);
        let widths = ticks.iter().map(|(_, label)| Text::new(label).muted().width());
        30.0 + widths.fold(0.0, f64::max)
    }

    /// Draws the grid lines from `left` to `right`, and before them the ticks and the title.
    pub(crate) fn draw_beside(&self, canvas: &mut Canvas, scale: Scale, [left, right]: [f64; 2]) {
        for (value, label) in self.ticks(scale.range, 7) {
            let y = scale.at(value);
            canvas.line(&[[left - 4.0, y], [right, y]], Stroke::solid(GRID, 1.0));
            canvas.text([left - 7.0, y], Text::new(&label).muted().ending());
        }
        let [bottom, top] = scale.pixels;
        let title = Text::new(&self.title).centred().turned(-90.0).fit(bottom - top);
        canvas.text([left - self.margin(scale.range) + 8.0, (top + bottom) / 2.0], title);
    }
}

/// The ticks of an axis share one unit and one number of decimals. `size` is that of the largest.
fn tick_label(value: f64, step: f64, size: f64) -> String {
    let exponent = |value: f64| (value.log10() + 1e-9).floor();
    if value == 0.0 {
        return "0".into();
    }
    if !(1e-4..1e13).contains(&size) {
        let digits = (exponent(value.abs()) - exponent(step)) as usize;
        return typeset(&format!("{value:.digits$e}"), 5);
    }
    let units = [(1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e3, 1e4, "k")];
    let suits = |&(unit, from, _): &(f64, f64, &str)| size >= from && step >= 0.099 * unit;
    let (unit, _, suffix) = units.into_iter().find(suits).unwrap_or((1.0, 0.0, ""));
    // Four digits stand without a comma, as years do.
    typeset(&format!("{:.*}", -exponent(step / unit) as usize, value / unit), 5) + suffix
}

/// The least and the greatest of the finite `values`.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// The pixels at which the two ends of a range lie.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) range: [f64; 2],
    pub(crate) pixels: [f64; 2],
}

impl Scale {
    /// Halving first keeps the difference of two huge values finite.
    pub(crate) fn at(self, value: f64) -> f64 {
        let ([low, high], [from, to]) = (self.range, self.pixels);
        let share = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        from + (to - from) * share.clamp(0.0, 1.0)
    }
}
