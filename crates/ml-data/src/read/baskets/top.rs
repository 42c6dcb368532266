//! What the top of a basket file says: its separator, its layout, and which rows are not baskets.
//!
//! Baskets are ragged and have no header, so the evidence that serves for tables does not.

use foldhash::HashMap;
use ml_core::{Result, bail};

use super::Layout;
use super::tables::flag;
use crate::read::layout::{self, Row, SEPARATORS, top_rows};
use crate::read::rows::Dialect;
use crate::spelling::{self, quoted};

const SAMPLE_ROWS: usize = 500;
const MAX_TITLES: usize = 10;

/// What programs call the columns that hold a basket's items, before their numbers.
const ITEM_WORDS: &[&str] = &[
    "item",
    "items",
    "itemname",
    "itemdescription",
    "itemid",
    "product",
    "products",
    "productid",
    "productname",
    "article",
    "sku",
    "stockcode",
    "description",
];
const COLUMN_WORDS: &[&str] = &["", "v", "x", "col", "column", "field", "unnamed"];
const ORDER_WORDS: &[&str] =
    &["order", "transaction", "trans", "basket", "invoice", "receipt", "bill", "cart", "t", ""];

/// The first rows of a file.
pub(super) struct Top {
    pub(super) separator: u8,
    rows: Vec<Row>,
    /// How many rows hold each cell.
    counts: HashMap<String, usize>,
}

impl Top {
    pub(super) fn new(text: &mut [u8], separator: Option<u8>) -> Self {
        let named =
            text.starts_with(b"sep=").then(|| layout::separator(text)).filter(|&(_, len)| len > 0);
        text[..named.map_or(0, |(_, len)| len)].fill(b' ');
        let separator =
            separator.or(named.map(|(named, _)| named)).unwrap_or_else(|| find_separator(text));
        let rows = top_rows(text, Dialect { separator, quoting: true }, SAMPLE_ROWS);
        let mut counts = HashMap::default();
        rows.iter()
            .flat_map(Row::filled)
            .for_each(|cell| *counts.entry(cell.clone()).or_default() += 1);
        Self { separator, rows, counts }
    }

    /// The separator, unless it is a space, which in a table means that there is one column.
    pub(super) fn table_separator(&self) -> Option<u8> {
        (self.separator != b' ').then_some(self.separator)
    }

    /// Whether a row shares no cell with any other.
    fn stands_apart(&self, row: &Row) -> bool {
        row.filled().all(|cell| self.counts[cell] == 1)
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        let width = self.rows.last().map_or(0, |row| row.cells.len());
        let is_header =
            |row: &Row| row.cells.len() == width && row.filled().count() >= (width - 1).max(2);
        let Some(at) = self.rows.iter().take(MAX_TITLES).position(is_header) else {
            return Ok(Layout::Lines);
        };
        let (header, body) = (&self.rows[at], &self.rows[at + 1..]);
        let is_even =
            body.iter().filter(|row| row.cells.len() == width).count() * 10 > body.len() * 9;
        if !is_even || self.separator == b' ' {
            return Ok(Layout::Lines);
        }
        // Single letters, such as x and y, are likelier to be items in a short file.
        let is_flag = |cell: &&String| {
            let is_letter = cell.len() == 1 && cell.starts_with(char::is_alphabetic);
            flag(cell).is_some_and(|quantity| quantity <= 1.0) && (!is_letter || body.len() >= 10)
        };
        // A stray value is for the table's reader to point out, and the first column may name the rows.
        let cells = || body.iter().flat_map(|row| &row.cells[1..]).filter(|cell| !cell.is_empty());
        if cells().filter(is_flag).count() * 10 > cells().count() * 8 {
            if header.filled().all(|cell| is_flag(&cell)) {
                bail!(
                    Data,
                    "this looks like a table of 0 and 1 without the items' names; add them as a first row, or give --layout lines"
                );
            }
            return Ok(Layout::Flags);
        }
        let named = |is_meant: fn(&str) -> bool| {
            header.filled().find(|cell| is_meant(&letters(cell)) && !is_numbered(cell)).cloned()
        };
        let n_item_columns =
            header.filled().filter(|cell| ITEM_WORDS.contains(&&*letters(cell))).count();
        let is_long = |order: &String| {
            let col = header.cells.iter().position(|cell| cell == order).unwrap_or(0);
            body.iter()
                .filter_map(|row| row.cells.get(col))
                .any(|cell| self.counts.get(cell) > Some(&1))
                || width == 2
        };
        match (named(names_orders).filter(is_long), named(|name| ITEM_WORDS.contains(&name))) {
            (Some(order), Some(item)) if n_item_columns == 1 => Ok(Layout::Long { order, item }),
            _ if body.len() >= 5
                && self.stands_apart(header)
                && !is_item_header(header)
                && self.has_typed_columns(header, body) =>
            {
                bail!(
                    Data,
                    "line {} looks like the header of a table ({}); name its columns with --order and --item, or give --layout lines",
                    header.line,
                    header.filled().take(3).map(|cell| quoted(cell)).collect::<Vec<_>>().join(", ")
                )
            }
            _ => Ok(Layout::Lines),
        }
    }

    /// Whether some column holds only identifiers or numbers below a name that has no digit.
    fn has_typed_columns(&self, header: &Row, body: &[Row]) -> bool {
        let has_digit = |cell: &String| cell.contains(|c: char| c.is_ascii_digit());
        let is_typed = |col: usize| body.iter().filter_map(|row| row.cells.get(col)).all(has_digit);
        header.cells.iter().enumerate().any(|(col, name)| !has_digit(name) && is_typed(col))
    }

    /// The rows above the baskets: titles, comments and a header.
    pub(super) fn preamble(&self) -> &[Row] {
        let is_number = |cell: &String| cell.parse::<f64>().is_ok();
        let n_apart = self
            .rows
            .iter()
            .take(MAX_TITLES)
            .take_while(|row| self.stands_apart(row) || is_item_header(row))
            .count();
        let ends_preamble = |&at: &usize| {
            let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
            let items = || below.iter().flat_map(Row::filled);
            let has_only_gap = below.first().is_some_and(|next| next.after_gap)
                && below.iter().skip(1).filter(|row| row.after_gap).count() * 10 < below.len();
            let is_prose_above_numbers = !row.filled().all(is_number) && items().all(is_number);
            let is_header = is_item_header(row)
                && (row.filled().all(|cell| !is_number(cell)) && self.stands_apart(row)
                    || row.filled().all(is_number)
                        && below.iter().all(|row| !row.filled().skip(1).any(is_number))
                        && !items().all(is_number));
            let is_comment =
                row.cells[0].starts_with('#') && !items().any(|cell| cell.starts_with('#'));
            below.len() >= 2
                && (is_header
                    || self.stands_apart(row)
                        && (is_comment || has_only_gap || is_prose_above_numbers))
        };
        &self.rows[..(0..n_apart).rfind(ends_preamble).map_or(0, |last| last + 1)]
    }

    /// Whether each basket starts with something that is no item: its number, its name or its size.
    pub(super) fn has_labels(&self, preamble: &[Row]) -> bool {
        let baskets = &self.rows[preamble.len()..];
        if let Some(header) =
            preamble.last().filter(|row| is_item_header(row) && row.cells.len() > 1)
        {
            return !is_numbered(&header.cells[0]) && is_numbered(&header.cells[1])
                || names_orders(&letters(&header.cells[0])) && !is_numbered(&header.cells[0]);
        }
        let number =
            |row: &Row| row.cells[0].trim_start_matches(char::is_alphabetic).parse::<u64>().ok();
        let counts_up =
            baskets.array_windows().all(|[a, b]| number(a).is_some() && number(a) < number(b));
        let items_are_words = baskets
            .iter()
            .flat_map(|row| row.filled().skip(1))
            .all(|cell| !cell.ends_with(|c: char| c.is_ascii_digit()));
        baskets.len() >= 3
            && counts_up
            && items_are_words
            && baskets.iter().all(|row| row.filled().count() > 1)
    }
}

/// The punctuation that most often splits the lines or, if there is next to none, a space.
fn find_separator(text: &[u8]) -> u8 {
    let lines = || {
        text[..text.len().min(1 << 16)]
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty())
    };
    let n_split = |separator: &u8| {
        let outside_quotes = |line: &&[u8]| {
            line.split(|&byte| byte == b'"')
                .step_by(2)
                .any(|part| part.trim_ascii_end().contains(separator))
        };
        lines().filter(outside_quotes).count()
    };
    // Of equals the last is taken, and a comma is the likeliest to be part of a name.
    let best = SEPARATORS.into_iter().max_by_key(n_split).unwrap_or(b',');
    let is_numbers = |line: &&[u8]| {
        line.contains(&b' ')
            && line.iter().all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace())
    };
    if n_split(&best) > lines().filter(is_numbers).count() { best } else { b' ' }
}

fn letters(cell: &str) -> String {
    spelling::folded(cell).chars().filter(|c| c.is_alphabetic()).collect()
}

fn is_numbered(cell: &str) -> bool {
    cell.ends_with(|c: char| c.is_ascii_digit())
}

fn names_orders(name: &str) -> bool {
    let stem = ["id", "no", "number"].iter().find_map(|ending| name.strip_suffix(ending));
    ORDER_WORDS.contains(&stem.unwrap_or(name)) && (stem.is_some() || name.len() > 1)
}

/// Whether a row only names columns of items: `items`, `Item 1, Item 2`, `V1, V2` or `0, 1`.
fn is_item_header(row: &Row) -> bool {
    let mut names = row.filled().skip(usize::from(
        row.filled().count() > 1 && row.filled().next().is_some_and(|first| !is_numbered(first)),
    ));
    let Some(first) = names.next() else { return false };
    let number =
        |cell: &str| cell.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<usize>().ok();
    let word = letters(first);
    match number(first) {
        Some(start @ 0..=1) if ITEM_WORDS.contains(&&*word) || COLUMN_WORDS.contains(&&*word) => {
            names
                .zip(start + 1..)
                .all(|(cell, expected)| letters(cell) == word && number(cell) == Some(expected))
        }
        None => ITEM_WORDS.contains(&&*word) && names.next().is_none(),
        _ => false,
    }
}
