//! Legends stand under a picture, where they hide nothing.

use super::WIDTH;
use super::canvas::{Canvas, Marker, Stroke, Text};
use crate::words;

const MAX_ROWS: usize = 8;
const ROW: f64 = 20.0;
const KEY: f64 = 24.0;
const GAP: f64 = 14.0;
/// The room for saying how many entries were left out.
const MORE: f64 = 100.0;

/// What stands before a label.
#[derive(Clone, Copy)]
pub(crate) enum Key {
    Marker(Marker),
    Line(Stroke),
    Area(&'static str, f64),
}

/// Draws the entries in rows that start at `left`, below `top`, and returns their bottom.
pub(crate) fn draw(canvas: &mut Canvas, entries: &[(Key, String)], left: f64, top: f64) -> f64 {
    let (mut x, mut row) = (left, 0);
    for (at, (key, label)) in entries.iter().enumerate() {
        let text = Text::new(label).size(12.0).fit(WIDTH - left - KEY);
        let indent = if matches!(key, Key::Line(_)) { KEY } else { KEY - 8.0 };
        let width = indent + text.width();
        if x > left && x + width > WIDTH && row + 1 < MAX_ROWS {
            (x, row) = (left, row + 1);
        }
        let y = top + (row as f64 + 0.6) * ROW;
        let kept_free = if at + 1 < entries.len() { MORE } else { 0.0 };
        if row + 1 == MAX_ROWS && x + width + kept_free > WIDTH {
            let more = format!("and {} more", words::number((entries.len() - at) as f64, 1));
            canvas.text([x, y], Text::new(&more).muted());
            break;
        }
        match *key {
            Key::Marker(marker) => canvas.markers(&[[x + 6.0, y]], marker, 3.8, 1.0),
            Key::Line(stroke) => canvas.line(&[[x, y], [x + 19.0, y]], stroke),
            Key::Area(colour, opacity) => {
                canvas.boxes(&[[[x, y - 5.5], [x + 11.0, y + 5.5]]], colour, opacity)
            }
        }
        canvas.text([x + indent, y], text);
        x += width + GAP;
    }
    if entries.is_empty() { top } else { top + (row as f64 + 1.2) * ROW }
}

/// Draws a strip of the colours from 0 to 1 between the labels of its ends, and returns its bottom.
pub(crate) fn ramp(
    canvas: &mut Canvas,
    title: &str,
    [low, high]: [&str; 2],
    colour: impl Fn(f64) -> String,
    top: f64,
) -> f64 {
    const STEPS: usize = 20;
    const STEP: f64 = 5.0;
    let (title, y) = (Text::new(title).size(12.0).fit(190.0), top + 14.0);
    let [low, high] = [low, high].map(|label| Text::new(label).muted());
    let lead = title.width() + GAP + low.width() + 6.0;
    let left = (WIDTH - lead - STEPS as f64 * STEP - 6.0 - high.width()) / 2.0;
    canvas.text([left, y], title);
    canvas.text([left + lead - 6.0, y], low.ending());
    for at in 0..STEPS {
        let (x, share) = (left + lead + at as f64 * STEP, at as f64 / (STEPS - 1) as f64);
        canvas.boxes(&[[[x, y - 5.0], [x + STEP, y + 5.0]]], &colour(share), 1.0);
    }
    canvas.text([left + lead + STEPS as f64 * STEP + 6.0, y], high);
    top + 26.0
}
