//! One self-contained HTML page: a finding, then pictures and tables. It has no script, and asks for
//! nothing from the network.

mod table;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use ml_core::{Result, file};
pub use table::Table;

use crate::Picture;
use crate::draw::WIDTH;
use crate::words::shortened;

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const MAX_PARAGRAPH: usize = 1_500;
const MAX_WARNINGS: usize = 8;

/// A page that opens with a finding. Whatever text it is given stays text.
#[derive(Clone, Debug, Default)]
pub struct Page {
    topics: Vec<String>,
    headline: String,
    finding: Vec<String>,
    warnings: Vec<String>,
    tiles: Vec<[String; 3]>,
    sections: Vec<(String, Vec<Card>)>,
}

#[derive(Clone, Debug)]
enum Card {
    Picture(Picture, String),
    Table(Table, String),
}

fn paragraph(text: impl AsRef<str>) -> String {
    shortened(text.as_ref(), MAX_PARAGRAPH)
}

impl Page {
    /// A page with the finding in one line.
    pub fn new(headline: impl AsRef<str>) -> Self {
        Self { headline: paragraph(headline), ..Self::default() }
    }

    /// Adds a word or two, such as the name of a file, to the line above the headline.
    pub fn topic(&mut self, topic: impl AsRef<str>) {
        self.topics.push(shortened(topic.as_ref(), 60));
    }

    /// Adds a sentence to the finding.
    pub fn say(&mut self, sentence: impl AsRef<str>) {
        self.finding.push(paragraph(sentence));
    }

    /// Adds a reason for doubt, which stands out under the finding.
    pub fn warn(&mut self, sentence: impl AsRef<str>) {
        self.warnings.push(paragraph(sentence));
    }

    /// Adds a key figure, with its name above and something to compare it with below.
    pub fn tile(&mut self, name: &str, figure: impl AsRef<str>, note: impl AsRef<str>) {
        self.tiles.push([name, figure.as_ref(), note.as_ref()].map(|text| shortened(text, 80)));
    }

    /// Starts a section. One that stays empty is left out.
    pub fn section(&mut self, title: &str) {
        self.sections.push((paragraph(title), Vec::new()));
    }

    /// Adds a picture to the section, with words on how to read it.
    pub fn picture(&mut self, picture: Picture, caption: impl AsRef<str>) {
        let caption = format!("{} {}", caption.as_ref(), picture.omitted.as_deref().unwrap_or(""));
        self.add(Card::Picture(picture, paragraph(caption.trim())));
    }

    /// Adds a table to the section, with words on how to read it.
    pub fn table(&mut self, table: Table, caption: impl AsRef<str>) {
        let caption = format!("{} {}", caption.as_ref(), table.omitted().unwrap_or_default());
        self.add(Card::Table(table, paragraph(caption.trim())));
    }

    fn add(&mut self, card: Card) {
        match self.sections.last_mut() {
            Some((_, cards)) => cards.push(card),
            None => self.sections.push((String::new(), vec![card])),
        }
    }

    /// The headline, the finding and the warnings, as plain text with a line for each.
    pub fn finding(&self) -> String {
        let opening = [self.headline.clone(), self.finding.join(" ")];
        [&opening[..], &self.warnings].concat().join("\n")
    }

    /// The pictures, in their order.
    pub fn pictures(&self) -> impl Iterator<Item = &Picture> {
        self.sections.iter().flat_map(|(_, cards)| cards).filter_map(|card| match card {
            Card::Picture(picture, _) => Some(picture),
            Card::Table(..) => None,
        })
    }

    /// The HTML document.
    pub fn html(&self) -> String {
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (self.headline) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    (self.opening())
                    @for (title, cards) in self.sections.iter().filter(|(_, cards)| !cards.is_empty()) {
                        section {
                            @if !title.is_empty() { h2 { (title) } }
                            div.cards { @for card in cards { (card.markup()) } }
                        }
                    }
                    footer { "Made with ml " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        document.into_string() + "\n"
    }

    /// Writes [`html`](Self::html) to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), |out| out.write_all(self.html().as_bytes()))
    }

    fn opening(&self) -> Markup {
        let n_hidden = self.warnings.len().saturating_sub(MAX_WARNINGS);
        html! {
            header {
                p.topics { (self.topics.join(" · ")) }
                h1 { (self.headline) }
                p.finding { (self.finding.join(" ")) }
                @for warning in self.warnings.iter().take(MAX_WARNINGS) { p.warning { (warning) } }
                @if n_hidden > 0 { p.warning { "And " (n_hidden) " more." } }
                @if !self.tiles.is_empty() {
                    dl.tiles {
                        @for [name, figure, note] in &self.tiles {
                            div { dt { (name) } dd.figure { (figure) } dd { (note) } }
                        }
                    }
                }
            }
        }
    }
}

impl Card {
    fn markup(&self) -> Markup {
        let (title, is_wide, body, caption) = match self {
            Self::Picture(picture, caption) => {
                (&picture.title, picture.size[0] != WIDTH, picture.element(None), caption)
            }
            Self::Table(table, caption) => (&table.title, table.is_wide(), table.markup(), caption),
        };
        html! {
            figure.wide[is_wide] {
                h3 { (title) }
                div.scroll { (body) }
                @if !caption.is_empty() { figcaption { (caption) } }
            }
        }
    }
}
