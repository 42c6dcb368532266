//! Pictures that are lines.

use ml_core::Result;

use super::pairs;
use crate::draw::canvas::{Marker, Stroke};
use crate::draw::chart::{Chart, Layer};
use crate::draw::palette::{self, ACCENT, INK, MAIN};
use crate::{Axis, Picture, words};

const MAX_LINES: usize = 16;
/// Lines with at most this many points show them.
const FEW_POINTS: usize = 12;
const MAX_COMPONENTS: usize = 50;

/// A named line, and perhaps a band around it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Line {
    name: String,
    x: Vec<f64>,
    y: Vec<f64>,
    band: Option<(String, [Vec<f64>; 2])>,
    is_baseline: bool,
}

impl Line {
    /// A line through the points in their order. Without a name, it stays out of the legend.
    pub fn new(name: impl Into<String>, x: impl Into<Vec<f64>>, y: impl Into<Vec<f64>>) -> Self {
        Self { name: name.into(), x: x.into(), y: y.into(), band: None, is_baseline: false }
    }

    /// Shades from `low` to `high` at each point.
    pub fn band(self, name: &str, low: Vec<f64>, high: Vec<f64>) -> Self {
        Self { band: Some((name.into(), [low, high])), ..self }
    }

    /// Draws it dashed and grey, as something to beat.
    pub fn baseline(self) -> Self {
        Self { is_baseline: true, ..self }
    }

    pub(super) fn add_to(&self, chart: &mut Chart, stroke: Stroke) -> Result<()> {
        let points = pairs(&self.x, &self.y)?;
        let stroke = if self.is_baseline { Stroke::GUIDE } else { stroke };
        if let Some((name, [low, high])) = &self.band {
            let outline =
                pairs(&self.x, low)?.into_iter().chain(pairs(&self.x, high)?.into_iter().rev());
            chart.add(name, Layer::Area(stroke.colour, 0.14), outline);
        }
        if points.len() <= FEW_POINTS && !self.is_baseline {
            chart.add("", Layer::Marks(Marker::circle(stroke.colour), 3.0), points.clone());
        }
        chart.add(&self.name, Layer::Line(stroke), points);
        Ok(())
    }
}

fn draw(
    mut chart: Chart,
    title: &str,
    lines: &[Line],
    after: impl FnOnce(&mut Chart),
) -> Result<Picture> {
    for (at, line) in lines.iter().enumerate().take(MAX_LINES) {
        // The colours come round again after eight lines.
        let dashes = if at < 8 { "none" } else { "7 3" };
        line.add_to(&mut chart, Stroke { colour: palette::series(at), width: 2.0, dashes })?;
    }
    after(&mut chart);
    let omitted = (lines.len() > MAX_LINES).then(|| {
        format!("The first {MAX_LINES} of {} are drawn.", words::count(lines.len(), "line"))
    });
    Ok(chart.finish(title).omitting(omitted))
}

/// Any lines: a learning curve, a partial dependence, a bandit's regret.
pub fn lines(
    title: &str,
    x: impl Into<Axis>,
    y: impl Into<Axis>,
    lines: &[Line],
) -> Result<Picture> {
    draw(Chart::new(x, y), title, lines, |_| ())
}

/// A chart from 0 to 100% both ways, with a little room so that a perfect curve shows.
fn unit_square(x: &str, y: &str) -> Chart {
    let axis = |title| Axis::shares(title).including(-0.015).including(1.015);
    Chart::new(axis(x), axis(y))
}

fn diagonal(chart: &mut Chart, name: &str) {
    chart.add(name, Layer::Line(Stroke::GUIDE), [[0.0; 2], [1.0; 2]]);
}

/// ROC curves: the false positive rate across, and the true positive rate up.
pub fn roc(curves: &[Line]) -> Result<Picture> {
    let chart = unit_square("False positive rate", "True positive rate");
    draw(chart, "ROC curve", curves, |chart| diagonal(chart, "random"))
}

/// Precision-recall curves, with the recall across. A precision holds back to the recall before it,
/// as in average precision. Guessing has the precision `positive_share`, if there is just one.
pub fn precision_recall(curves: &[Line], positive_share: Option<f64>) -> Result<Picture> {
    let stepped = |line: &Line| {
        let points = pairs(&line.x, &line.y)?;
        let steps = points.windows(2).flat_map(|pair| [(pair[0][0], pair[1][1]), pair[1].into()]);
        let (x, y) = steps.unzip();
        Ok(Line { x, y, band: None, ..line.clone() })
    };
    let curves = curves.iter().map(stepped).collect::<Result<Vec<_>>>()?;
    draw(unit_square("Recall", "Precision"), "Precision and recall", &curves, |chart| {
        positive_share.into_iter().for_each(|share| chart.level("random", 1, share))
    })
}

/// Cumulative accuracy profiles, between the lines of a perfect and a random order. `positive_share`
/// of the rows are positive.
pub fn cap(curves: &[Line], positive_share: f64) -> Result<Picture> {
    let chart =
        unit_square("Share of all rows, likeliest first", "Share of the positive rows found");
    draw(chart, "Cumulative accuracy profile (CAP)", curves, |chart| {
        let stroke = Stroke { colour: INK, width: 1.2, dashes: "2 3" };
        chart.add("perfect", Layer::Line(stroke), [[0.0; 2], [positive_share, 1.0], [1.0; 2]]);
        diagonal(chart, "random");
    })
}

/// Calibration curves: the mean predicted probability of each bin across, and the observed share up.
pub fn calibration(curves: &[Line]) -> Result<Picture> {
    let chart = unit_square("Predicted probability", "Observed share");
    draw(chart, "Calibration", curves, |chart| diagonal(chart, "perfectly calibrated"))
}

/// The loss after each `step`, such as an epoch, from the first. `validation` may be empty, and
/// `kept` is the step that early stopping went back to.
pub fn losses(
    step: &str,
    training: &[f64],
    validation: &[f64],
    kept: Option<usize>,
) -> Result<Picture> {
    let line = |name, losses: &[f64]| {
        Line::new(name, Vec::from_iter((1..=losses.len()).map(|at| at as f64)), losses)
    };
    let lines = [line("training rows", training), line("validation rows", validation)];
    let chart = Chart::new(Axis::whole(step), Axis::from("Loss").including(0.0));
    draw(chart, "Loss during training", &lines, |chart| {
        kept.into_iter().for_each(|at| chart.level(&format!("kept: {at}"), 0, at as f64))
    })
}

/// Each component's share of the variance, and their running total.
pub fn scree(shares: &[f64]) -> Picture {
    let shown = (1..).map(f64::from).zip(shares.iter().take(MAX_COMPONENTS));
    let mut chart =
        Chart::new(Axis::whole("Component"), Axis::shares("Share of the variance").including(0.0));
    let bars = shown.clone().filter(|(_, share)| share.is_finite());
    let corners = bars.flat_map(|(at, &share)| [[at - 0.38, 0.0], [at + 0.38, share]]);
    chart.add("each component", Layer::Boxes(MAIN, 1.0), corners);
    let totals = shown.scan(0.0, |total, (at, share)| {
        *total += share;
        Some([at, *total])
    });
    chart.add("", Layer::Marks(Marker::circle(ACCENT), 2.6), totals.clone());
    chart.add("running total", Layer::Line(Stroke::solid(ACCENT, 1.6)), totals);
    let omitted = (shares.len() > MAX_COMPONENTS).then(|| {
        format!(
            "The first {MAX_COMPONENTS} of {} are drawn.",
            words::count(shares.len(), "component")
        )
    });
    chart.finish("Scree plot").omitting(omitted)
}
