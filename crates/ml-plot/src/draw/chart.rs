//! Points, lines and areas over two axes.

use super::axis::{Axis, FOOT, Scale};
use super::canvas::{Canvas, Look, Marker, Stroke, Text};
use super::legend::{self, Key};
use super::palette::{self, INK};
use super::{Point, WIDTH, thin};
use crate::{Picture, words};

const TOP: f64 = 10.0;
const BOTTOM: f64 = 280.0;
const RIGHT: f64 = WIDTH - 16.0;

pub(crate) struct Chart {
    axes: [Axis; 2],
    layers: Vec<(Layer, Vec<Point>)>,
    legend: Vec<(Key, String)>,
}

/// What a list of points stands for.
pub(crate) enum Layer {
    Scatter(Marker),
    /// Markers of a fixed size, which are never thinned.
    Marks(Marker, f64),
    Line(Stroke),
    /// The inside of an outline, with its opacity.
    Area(&'static str, f64),
    /// Rectangles, each by two corners.
    Boxes(&'static str, f64),
    /// A disc with a cluster's number in it.
    Badge(usize),
    /// A line across the chart, at the point's place on the axis 0 or 1.
    Level(usize, Stroke),
}

impl Chart {
    pub(crate) fn new(x: impl Into<Axis>, y: impl Into<Axis>) -> Self {
        Self { axes: [x.into(), y.into()], layers: Vec::new(), legend: Vec::new() }
    }

    /// Adds a layer on top, without the points that are not finite. Unless it is empty, `label`
    /// joins the legend.
    pub(crate) fn add(
        &mut self,
        label: &str,
        layer: Layer,
        points: impl IntoIterator<Item = Point>,
    ) {
        let points: Vec<Point> =
            points.into_iter().filter(|[x, y]| x.is_finite() && y.is_finite()).collect();
        if points.is_empty() {
            return;
        }
        let key = match layer {
            Layer::Scatter(marker) | Layer::Marks(marker, _) => Key::Marker(marker),
            Layer::Line(stroke) | Layer::Level(_, stroke) => Key::Line(stroke),
            Layer::Area(colour, opacity) | Layer::Boxes(colour, opacity) => {
                Key::Area(colour, opacity)
            }
            Layer::Badge(_) => Key::Marker(Marker::circle(INK).look(Look::Hollow)),
        };
        self.explain(label, key);
        self.layers.push((layer, points));
    }

    /// Adds an entry to the legend.
    pub(crate) fn explain(&mut self, label: &str, key: Key) {
        self.legend.extend((!label.is_empty()).then(|| (key, label.into())));
    }

    /// Adds a dashed line across the chart, where the axis 0 or 1 has `value`.
    pub(crate) fn level(&mut self, label: &str, axis: usize, value: f64) {
        self.add(label, Layer::Level(axis, Stroke::GUIDE), [[value; 2]]);
    }

    /// The ends of both axes.
    pub(crate) fn ranges(&self) -> [[f64; 2]; 2] {
        [0, 1].map(|axis| {
            let is_on_axis = |layer: &Layer| !matches!(layer, Layer::Level(on, _) if *on != axis);
            let layers = self.layers.iter().filter(|(layer, _)| is_on_axis(layer));
            self.axes[axis].range(layers.flat_map(|(_, points)| points).map(|point| point[axis]))
        })
    }

    /// Fixes the ends of the axes where they are, and adds a layer beneath the others.
    pub(crate) fn underlay(&mut self, ranges: [[f64; 2]; 2], layer: Layer, points: Vec<Point>) {
        self.axes.iter_mut().zip(ranges).for_each(|(axis, range)| axis.included = range.into());
        self.layers.insert(0, (layer, points));
    }

    pub(crate) fn finish(self, title: &str) -> Picture {
        let ([x_range, y_range], Self { axes: [x_axis, y_axis], mut layers, legend }) =
            (self.ranges(), self);
        let left = y_axis.margin(y_range);
        let x = Scale { range: x_range, pixels: [left, RIGHT] };
        let y = Scale { range: y_range, pixels: [BOTTOM, TOP] };
        let mut canvas = Canvas::default();
        y_axis.draw_beside(&mut canvas, y, x.pixels);
        x_axis.draw_below(&mut canvas, x, [TOP, BOTTOM]);

        let points = layers.iter_mut().flat_map(|(_, points)| points);
        points.for_each(|point| *point = [x.at(point[0]), y.at(point[1])]);
        let scattered = layers.iter_mut().filter(|(layer, _)| matches!(layer, Layer::Scatter(_)));
        let mut scattered: Vec<_> = scattered.map(|(_, points)| points).collect();
        let n_points: usize = scattered.iter().map(|points| points.len()).sum();
        thin::scatter(&mut scattered);
        let is_edged =
            |layer: &Layer| matches!(layer, Layer::Scatter(marker) if marker.look == Look::Edged);
        let n_edged: usize =
            layers.iter().filter(|layer| is_edged(&layer.0)).map(|layer| layer.1.len()).sum();
        let (radius, opacity) = match n_points {
            ..=60 => (4.0, 0.9),
            61..=500 => (3.0, 0.8),
            501..=1_500 => (2.3, 0.6),
            _ => (1.8, 0.5),
        };
        for (layer, points) in layers {
            match layer {
                Layer::Scatter(marker) => {
                    let is_singled_out = marker.look == Look::Edged && n_edged <= 100;
                    let (radius, opacity) = if is_singled_out {
                        (f64::max(radius, 3.0), 1.0)
                    } else {
                        (radius, opacity)
                    };
                    canvas.markers(&points, marker, radius, opacity)
                }
                Layer::Marks(marker, radius) => canvas.markers(&points, marker, radius, 1.0),
                Layer::Line(stroke) => canvas.line(&thin::line(points), stroke),
                Layer::Area(colour, opacity) => canvas.area(&thin::line(points), colour, opacity),
                Layer::Boxes(colour, opacity) => {
                    canvas.boxes(points.as_chunks().0, colour, opacity)
                }
                Layer::Badge(number) => {
                    let disc = Marker::circle(palette::series(number)).look(Look::Hollow);
                    canvas.markers(&points, disc, 9.0, 0.92);
                    canvas.text(
                        points[0],
                        Text::new(&number.to_string()).size(11.0).bold().centred(),
                    );
                }
                Layer::Level(0, stroke) => {
                    canvas.line(&y.pixels.map(|y| [points[0][0], y]), stroke)
                }
                Layer::Level(_, stroke) => {
                    canvas.line(&x.pixels.map(|x| [x, points[0][1]]), stroke)
                }
            }
        }
        let height = legend::draw(&mut canvas, &legend, left.min(60.0), BOTTOM + FOOT);
        let sampled = (n_points > thin::MAX_POINTS).then(|| {
            let all = words::count(n_points, "point");
            format!("A sample of the {all} is drawn, with those that lie apart.")
        });
        Picture::new(title, [WIDTH, height], canvas).omitting(sampled)
    }
}
