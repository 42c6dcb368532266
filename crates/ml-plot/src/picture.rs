//! A finished picture.

use std::path::Path;

use maud::{Markup, PreEscaped, html};
use ml_core::{Result, file};

use crate::draw::canvas::{Canvas, Text};
use crate::draw::palette::INK;
use crate::words::shortened;

const TITLE_HEIGHT: f64 = 28.0;
const MARGIN: f64 = 16.0;

/// A picture, to [`save`](Self::save) as SVG or to put on a [`Page`](crate::Page).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Picture {
    pub(crate) title: String,
    pub(crate) size: [f64; 2],
    body: String,
    /// Whether the body has titles drawn in it.
    is_titled: bool,
    /// What was left out to keep it legible.
    pub(crate) omitted: Option<String>,
}

impl Picture {
    pub(crate) fn new(title: &str, size: [f64; 2], canvas: Canvas) -> Self {
        let (title, size) = (shortened(title, 160), size.map(f64::ceil));
        Self { title, size, body: canvas.finish(), is_titled: false, omitted: None }
    }

    pub(crate) fn omitting(self, omitted: Option<String>) -> Self {
        Self { omitted: omitted.or(self.omitted), ..self }
    }

    /// Pictures side by side, each under its title.
    pub fn row<'a>(pictures: impl IntoIterator<Item = &'a Self>) -> Self {
        let (mut canvas, mut size, mut titles) = (Canvas::default(), [MARGIN, 0.0], Vec::new());
        for picture in pictures {
            let ([width, height], left) = (picture.size, size[0]);
            canvas
                .text([left, MARGIN + 8.0], Text::new(&picture.title).size(15.0).bold().fit(width));
            canvas.insert([left, MARGIN + TITLE_HEIGHT], &picture.body);
            let mut bottom = MARGIN + TITLE_HEIGHT + height;
            if let Some(omitted) = &picture.omitted {
                canvas.text([left, bottom + 10.0], Text::new(omitted).muted().fit(width));
                bottom += 20.0;
            }
            size = [left + width + MARGIN, f64::max(size[1], bottom + MARGIN)];
            titles.push(picture.title.as_str());
        }
        let whole = Self::new(&titles.join("; "), size, canvas);
        Self { is_titled: true, ..whole }
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The picture under another title.
    pub fn titled(self, title: &str) -> Self {
        Self { title: shortened(title, 160), ..self }
    }

    /// An SVG document, with the title drawn on top.
    pub fn svg(&self) -> String {
        let whole = if self.is_titled { self } else { &Self::row([self]) };
        whole.element(Some("http://www.w3.org/2000/svg")).into_string() + "\n"
    }

    /// Writes [`svg`](Self::svg) to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), |out| out.write_all(self.svg().as_bytes()))
    }

    /// Within HTML, the element needs no namespace and no background.
    pub(crate) fn element(&self, namespace: Option<&str>) -> Markup {
        let [width, height] = self.size;
        html! {
            svg xmlns=[namespace] width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                role="img" aria-label=(self.title) fill=(INK) font-size="13"
                font-family="Helvetica, Arial, sans-serif" {
                @if namespace.is_some() { rect width=(width) height=(height) fill="#fff" {} }
                (PreEscaped(&self.body))
            }
        }
    }
}
