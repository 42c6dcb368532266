//! Shapes and text as SVG. Users' text gets in through [`Canvas::text`] alone, which escapes it.

use maud::html;

use super::Point;
use super::palette::{self, MUTED, WHITE};
use crate::words::shortened;

const FONT_SIZE: f64 = 13.0;
/// More characters than any picture has room for.
const MAX_CHARS: usize = 200;

#[derive(Default)]
pub(crate) struct Canvas(String);

/// How a line is drawn.
#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub(crate) colour: &'static str,
    pub(crate) width: f64,
    pub(crate) dashes: &'static str,
}

/// How a point is drawn.
#[derive(Clone, Copy)]
pub(crate) struct Marker {
    pub(crate) colour: &'static str,
    /// Circle, triangle, square, diamond or inverted triangle, and then again.
    pub(crate) shape: usize,
    pub(crate) look: Look,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Look {
    Solid,
    Hollow,
    /// Solid with a dark edge, to stand out from the others.
    Edged,
    /// A circle around another marker.
    Ring,
}

/// One line of text, centred on its height.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    text: &'a str,
    size: f64,
    room: f64,
    anchor: Option<&'static str>,
    colour: Option<&'static str>,
    is_bold: bool,
    angle: f64,
}

impl Stroke {
    pub(crate) const GUIDE: Self = Self { colour: MUTED, width: 1.2, dashes: "5 4" };

    pub(crate) const fn solid(colour: &'static str, width: f64) -> Self {
        Self { colour, width, dashes: "none" }
    }
}

impl Marker {
    /// Five shapes against eight colours tell forty series apart, and do so in grey too.
    pub(crate) fn series(at: usize) -> Self {
        Self { colour: palette::series(at), shape: at, look: Look::Solid }
    }

    pub(crate) fn circle(colour: &'static str) -> Self {
        Self { colour, shape: 0, look: Look::Solid }
    }

    pub(crate) fn look(self, look: Look) -> Self {
        Self { look, ..self }
    }
}

impl<'a> Text<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let (size, room) = (FONT_SIZE, f64::INFINITY);
        Self { text, size, room, anchor: None, colour: None, is_bold: false, angle: 0.0 }
    }

    pub(crate) fn size(self, size: f64) -> Self {
        Self { size, ..self }
    }

    /// Shortens the text to this width. The whole of it then shows under the pointer.
    pub(crate) fn fit(self, room: f64) -> Self {
        Self { room, ..self }
    }

    pub(crate) fn centred(self) -> Self {
        Self { anchor: Some("middle"), ..self }
    }

    /// Puts the text's end at its place, and not its start.
    pub(crate) fn ending(self) -> Self {
        Self { anchor: Some("end"), ..self }
    }

    pub(crate) fn colour(self, colour: &'static str) -> Self {
        Self { colour: Some(colour), ..self }
    }

    pub(crate) fn muted(self) -> Self {
        self.colour(MUTED).size(12.0)
    }

    pub(crate) fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    /// Turns the text clockwise, in degrees.
    pub(crate) fn turned(self, angle: f64) -> Self {
        Self { angle, ..self }
    }

    /// The width once it is shortened.
    pub(crate) fn width(self) -> f64 {
        self.measure(&self.shown())
    }

    /// An estimate for Helvetica and its kin that errs on the wide side, since no font is at hand.
    fn measure(self, text: &str) -> f64 {
        let em = |c: char| match c {
            'i' | 'j' | 'l' | '\'' | '|' => 0.23,
            ' ' | '.' | ',' | ':' | ';' | '!' | '/' | 'f' | 't' | 'I' | '[' | ']' => 0.28,
            'r' | '(' | ')' | '-' | '“' | '”' => 0.34,
            'm' | 'M' | '%' => 0.89,
            'W' | '@' => 1.02,
            'w' | '&' | 'A'..='Z' => 0.73,
            '−' | '–' | '≤' | '\0'..='\x7f' => 0.57,
            '\u{80}'..='\u{10ff}' => 0.7,
            '\u{1f000}'.. => 1.3,
            _ => 1.0,
        };
        text.chars().map(em).sum::<f64>() * self.size * if self.is_bold { 1.08 } else { 1.0 }
    }

    fn shown(self) -> String {
        let whole = shortened(self.text, MAX_CHARS);
        let mut shorter = (1..=whole.chars().count()).rev().map(|most| shortened(&whole, most));
        shorter.find(|text| self.measure(text) <= self.room + 0.5).unwrap_or_default()
    }
}

/// A tenth of a pixel is finer than any screen shows.
fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0 + 0.0
}

fn outline(points: &[Point]) -> String {
    let places: Vec<_> = points.iter().map(|&[x, y]| format!("{} {}", px(x), px(y))).collect();
    places.join(" ")
}

impl Canvas {
    pub(crate) fn finish(self) -> String {
        self.0
    }

    /// Adds what another canvas drew, moved to `corner`.
    pub(crate) fn insert(&mut self, corner: Point, body: &str) {
        self.0 += &format!(r#"<g transform="translate({})">{body}</g>"#, outline(&[corner]));
    }

    pub(crate) fn text(&mut self, [x, y]: Point, text: Text<'_>) {
        let (shown, whole) = (text.shown(), shortened(text.text, MAX_CHARS));
        let turn =
            (text.angle != 0.0).then(|| format!("rotate({} {})", text.angle, outline(&[[x, y]])));
        let element = html! {
            text x=(px(x)) y=(px(y + 0.35 * text.size)) text-anchor=[text.anchor] fill=[text.colour]
                font-size=[(text.size != FONT_SIZE).then_some(text.size)]
                font-weight=[text.is_bold.then_some("bold")] transform=[turn] {
                @if shown != whole { title { (whole) } }
                (shown)
            }
        };
        self.0 += &element.into_string();
    }

    pub(crate) fn line(&mut self, points: &[Point], Stroke { colour, width, dashes }: Stroke) {
        self.0 += &format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}" stroke-linejoin="round"/>"#,
            outline(points)
        );
    }

    pub(crate) fn area(&mut self, points: &[Point], colour: &str, opacity: f64) {
        let points = outline(points);
        self.0 += &format!(r#"<polygon points="{points}" fill="{colour}" opacity="{opacity}"/>"#);
    }

    /// Rectangles, each by two opposite corners. As one path, they show no seams where they touch.
    pub(crate) fn boxes(&mut self, boxes: &[[Point; 2]], colour: &str, opacity: f64) {
        let one = |&[[left, top], [right, bottom]]: &[Point; 2]| {
            format!("M{0} {1}H{2}V{3}H{0}z", px(left), px(top), px(right), px(bottom))
        };
        let path: String = boxes.iter().map(one).collect();
        self.0 += &format!(
            r#"<path d="{path}" fill="{colour}" opacity="{opacity}" shape-rendering="crispEdges"/>"#
        );
    }

    pub(crate) fn markers(&mut self, points: &[Point], marker: Marker, radius: f64, opacity: f64) {
        let (fill, edge, width, radius) = match marker.look {
            Look::Solid => (marker.colour, "none", 0.0, radius),
            Look::Hollow => (WHITE, marker.colour, 1.3, radius),
            Look::Edged => (marker.colour, palette::INK, px(0.3 * radius), 1.1 * radius),
            Look::Ring => ("none", marker.colour, 0.9, radius + 2.8),
        };
        self.0 += &format!(
            r#"<g fill="{fill}" stroke="{edge}" stroke-width="{width}" fill-opacity="{opacity}">"#
        );
        // Corners at which each shape has about the circle's area.
        let corners: &[Point] = match marker.shape % 5 {
            0 => &[],
            1 => &[[0.0, -1.4], [1.3, 0.9], [-1.3, 0.9]],
            2 => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
            3 => &[[0.0, -1.3], [1.2, 0.0], [0.0, 1.3], [-1.2, 0.0]],
            _ => &[[0.0, 1.4], [1.3, -0.9], [-1.3, -0.9]],
        };
        for &[x, y] in points {
            let placed = corners.iter().map(|[dx, dy]| [x + radius * dx, y + radius * dy]);
            self.0 += &match corners {
                [] => format!(r#"<circle cx="{}" cy="{}" r="{}"/>"#, px(x), px(y), px(radius)),
                _ => format!(r#"<path d="M{}z"/>"#, outline(&Vec::from_iter(placed))),
            };
        }
        self.0 += "</g>";
    }
}
