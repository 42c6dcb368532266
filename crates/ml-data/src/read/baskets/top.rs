//! What the top of a basket file says: its separator, its layout, and which rows are not baskets.
//!
//! Baskets are ragged and have no header, so the evidence that serves for tables does not.

use foldhash::HashMap;
use ml_core::{Result, ensure};

use super::Layout;
use super::tables::flag;
use crate::read::formats::csv::layout::{self, Row, SEPARATORS, top_rows};
use crate::read::formats::csv::rows::Dialect;
use crate::spelling::{self, listed};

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
    &["order", "transaction", "trans", "basket", "invoice", "receipt", "bill", "cart"];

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

    /// The layout, and how many bytes lie above a long table's header.
    pub(super) fn layout(&self) -> Result<(Layout, usize)> {
        let width = self.rows.last().map_or(0, |row| row.cells.len());
        let fits = |row: &&Row| row.cells.len() == width;
        let is_header = |&at: &usize| {
            fits(&&self.rows[at]) && self.rows[at].filled().count() >= width.max(3) - 1
        };
        let mut headers = (0..self.rows.len().min(MAX_TITLES)).filter(is_header);
        let Some(first) = headers.clone().next() else { return Ok((Layout::Lines, 0)) };
        let (header, body) = (&self.rows[first], &self.rows[first + 1..]);
        if body.iter().filter(fits).count() * 10 <= body.len() * 9 || self.separator == b' ' {
            return Ok((Layout::Lines, 0));
        }
        if are_flags(body) {
            let has_names = header.filled().any(|cell| !is_flag(cell));
            ensure!(
                has_names,
                Data,
                "this looks like a table of 0 and 1 without the items' names; add them as a first row, or give --layout lines"
            );
            return Ok((Layout::Flags, 0));
        }
        if let Some((at, layout)) = headers.find_map(|at| Some((at, long_layout(&self.rows[at])?)))
        {
            return Ok((layout, at.checked_sub(1).map_or(0, |above| self.rows[above].end)));
        }
        let names_items = header.filled().any(|cell| is_item_word(cell));
        let is_table = self.stands_apart(header)
            && !header
                .filled()
                .last()
                .is_some_and(|last| is_numbered(last) && is_item_header(header))
            && (names_items || body.len() >= 5 && has_typed_columns(header, body));
        ensure!(
            !is_table,
            Data,
            "line {} looks like the header of a table ({}); name its columns with --order and --item, or give --layout lines",
            header.line,
            listed(header.cells.iter().take(3).map(String::as_str))
        );
        Ok((Layout::Lines, 0))
    }

    /// The rows above the baskets: titles, comments and a header.
    pub(super) fn preamble(&self) -> &[Row] {
        let may_be_preamble = |row: &&Row| self.stands_apart(row) || is_item_header(row);
        let n_rows = self.rows.iter().take(MAX_TITLES).take_while(may_be_preamble).count();
        let last = (0..n_rows).rfind(|&at| self.is_no_basket(&self.rows[at], &self.rows[at + 1..]));
        &self.rows[..last.map_or(0, |last| last + 1)]
    }

    fn is_no_basket(&self, row: &Row, below: &[Row]) -> bool {
        let [next, rest @ ..] = below else { return false };
        let is_number = |cell: &String| cell.parse::<f64>().is_ok();
        let items = || below.iter().flat_map(Row::filled);
        if rest.is_empty() {
            return false;
        }
        if is_item_header(row) && row.filled().all(is_number) {
            // These numbers may recur as the rows' labels, but not as items.
            let has_number = |row: &Row| row.filled().skip(1).any(is_number);
            return !below.iter().any(has_number) && !items().all(is_number);
        }
        let has_rare_gap =
            next.after_gap && rest.iter().filter(|row| row.after_gap).count() * 10 < below.len();
        let is_comment =
            row.cells[0].starts_with('#') && !items().any(|cell| cell.starts_with('#'));
        let is_prose_above_numbers = !row.filled().all(is_number) && items().all(is_number);
        self.stands_apart(row)
            && (is_item_header(row) || has_rare_gap || is_comment || is_prose_above_numbers)
    }

    /// Whether each basket starts with something that is no item: its number, its name or its size.
    pub(super) fn has_labels(&self, preamble: &[Row]) -> bool {
        if let Some(header) =
            preamble.last().filter(|row| is_item_header(row) && row.cells.len() > 1)
        {
            return !is_numbered(&header.cells[0])
                && (is_numbered(&header.cells[1]) || is_item_word(&header.cells[1]));
        }
        let baskets = &self.rows[preamble.len()..];
        let number =
            |row: &Row| row.cells[0].trim_start_matches(char::is_alphabetic).parse::<u64>().ok();
        let counts_up =
            baskets.array_windows().all(|[a, b]| number(a).is_some() && number(a) < number(b));
        let has_words = |row: &Row| row.filled().skip(1).any(|cell| !is_numbered(cell));
        baskets.len() >= 3
            && counts_up
            && baskets.iter().filter(|row| has_words(row)).count() * 2 > baskets.len()
    }
}

fn is_flag(cell: &str) -> bool {
    flag(cell).is_some_and(|quantity| quantity <= 1.0)
}

/// A stray value is for the table's reader to point out, and the first column may name the rows.
fn are_flags(body: &[Row]) -> bool {
    // Single letters, such as x and y, are likelier to be items in a short file.
    let is_letter = |cell: &str| cell.len() == 1 && cell.starts_with(char::is_alphabetic);
    let cells = || body.iter().flat_map(|row| &row.cells[1..]).filter(|cell| !cell.is_empty());
    let flags = cells().filter(|cell| is_flag(cell) && (body.len() >= 10 || !is_letter(cell)));
    flags.count() * 10 > cells().count() * 8
}

/// The columns of a long table, if the header leaves no doubt of them.
fn long_layout(header: &Row) -> Option<Layout> {
    let only = |is_meant: fn(&str) -> bool| {
        let mut names = header.filled().filter(|cell| is_meant(cell));
        names.next().filter(|_| names.next().is_none()).cloned()
    };
    let has_item_columns = header.filled().last().is_some_and(|last| is_numbered(last));
    (!has_item_columns)
        .then_some(Layout::Long { order: only(is_order_word)?, item: only(is_item_word)? })
}

/// Whether some column holds only identifiers or numbers below a name that has no digit.
fn has_typed_columns(header: &Row, body: &[Row]) -> bool {
    let has_digit = |cell: &String| cell.contains(|c: char| c.is_ascii_digit());
    let is_typed = |col: usize| body.iter().filter_map(|row| row.cells.get(col)).all(has_digit);
    header.cells.iter().enumerate().any(|(col, name)| !has_digit(name) && is_typed(col))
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

fn is_item_word(cell: &str) -> bool {
    !is_numbered(cell) && ITEM_WORDS.contains(&&*letters(cell))
}

fn is_order_word(cell: &str) -> bool {
    let name = letters(cell);
    let stem = ["id", "no", "number"].iter().find_map(|ending| name.strip_suffix(ending));
    !is_numbered(cell)
        && (name == "tid" || name == "id" || ORDER_WORDS.contains(&stem.unwrap_or(&name)))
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
