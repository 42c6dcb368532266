//! What the pictures are drawn with: from shapes and text up to a chart with axes and a legend.

pub(crate) mod axis;
pub(crate) mod canvas;
pub(crate) mod chart;
pub(crate) mod legend;
pub(crate) mod palette;
pub(crate) mod thin;

/// The width of a picture, at which its text is still legible when it shrinks to fit a phone.
pub(crate) const WIDTH: f64 = 440.0;

/// A place, in the units of the data or in pixels.
pub(crate) type Point = [f64; 2];
