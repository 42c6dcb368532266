//! A table on a page.

use maud::{Markup, html};

use crate::words::{self, shortened};

const MAX_ROWS: usize = 100;
const MAX_CELL: usize = 240;
/// About the characters that fit across half the page.
const HALF_PAGE: usize = 62;
/// A column of text this long may be wrapped.
const LONG: usize = 22;

/// Rows of text under a header. Columns that hold only numbers are set to the right.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    n_rows: usize,
}

fn cells(texts: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    texts.into_iter().map(|text| shortened(text.as_ref(), MAX_CELL)).collect()
}

impl Table {
    /// A table without rows. A list of facts needs no `header`.
    pub fn new(title: &str, header: &[impl AsRef<str>]) -> Self {
        let header = header.iter().map(|name| shortened(name.as_ref(), 48)).collect();
        Self { title: shortened(title, MAX_CELL), header, rows: Vec::new(), n_rows: 0 }
    }

    /// Adds a row. Past 100, rows are only counted.
    pub fn row(&mut self, row: impl IntoIterator<Item: AsRef<str>>) {
        self.n_rows += 1;
        if self.n_rows <= MAX_ROWS {
            self.rows.push(cells(row));
        }
    }

    pub(super) fn omitted(&self) -> Option<String> {
        let rows = words::count(self.n_rows, "row");
        (self.n_rows > MAX_ROWS).then(|| format!("These are the first {MAX_ROWS} of {rows}."))
    }

    fn column(&self, at: usize) -> impl Iterator<Item = &String> {
        self.rows.iter().filter_map(move |row| row.get(at))
    }

    fn longest(&self, at: usize) -> usize {
        self.column(at).map(|cell| cell.chars().count()).max().unwrap_or(0)
    }

    pub(super) fn is_wide(&self) -> bool {
        let word = |name: &String| name.split(' ').map(str::len).max().unwrap_or(0);
        let widths =
            self.header.iter().enumerate().map(|(at, name)| self.longest(at).max(word(name)));
        widths.map(|width| width + 3).sum::<usize>() > HALF_PAGE
    }

    pub(super) fn markup(&self) -> Markup {
        let is_number = |cell: &String| {
            cell.replace(" to ", "")
                .chars()
                .all(|c| c.is_ascii_digit() || ".,-−–%<>±×e ".contains(c))
        };
        let class = |at: usize| match at {
            1.. if !self.header.is_empty() && self.column(at).all(is_number) => Some("number"),
            _ => (self.longest(at) > LONG).then_some("long"),
        };
        let n_columns = self.rows.iter().map(Vec::len).fold(self.header.len(), usize::max);
        let classes: Vec<_> = (0..n_columns).map(class).collect();
        html! {
            table.facts[self.header.is_empty()] {
                @if !self.header.is_empty() {
                    thead { tr {
                        @for (name, class) in self.header.iter().zip(&classes) { th class=[class] { (name) } }
                    } }
                }
                tbody {
                    @for row in &self.rows {
                        tr { @for (cell, class) in row.iter().zip(&classes) { td class=[class] { (cell) } } }
                    }
                }
            }
        }
    }
}
