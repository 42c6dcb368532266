//! What the top of a file says: the separator, and which row holds the column names.

use std::collections::{BTreeMap, BTreeSet};

use ml_core::{Result, bail, ensure};

use super::rows::{Dialect, Rows};
use crate::read::limits::{MAX_COLUMNS, check_columns};
use crate::spelling::{self, DecimalMark, trim};

pub(crate) const SEPARATORS: [u8; 4] = *b",\t;|";
const SAMPLE_ROWS: usize = 100;

/// The separator, and where the text starts after any `sep=` line that names it for Excel.
pub(crate) fn separator(text: &[u8]) -> (u8, usize) {
    if let [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] = *text {
        return (separator, 5);
    }
    let sample = &text[..text.len().min(1 << 16)];
    let mut present = SEPARATORS.into_iter().filter(|separator| sample.contains(separator));
    // The sniffer would take a column of lists, as `a|b|c`, over a plain header.
    let splits_evenly = |&separator: &u8| {
        let rows = top_rows(text, Dialect { separator, quoting: true }, 10);
        let width = rows.first().map_or(0, |row| row.cells.len());
        let even = |row: &&Row| row.cells.len() == width;
        width > 1
            && rows.iter().take(2).all(|row| even(&row))
            && rows.iter().filter(even).count() * 2 > rows.len()
    };
    let even: Vec<u8> = present.clone().filter(splits_evenly).collect();
    if let [only] = *even {
        return (only, 0);
    }
    // R's `write.table` puts spaces between quoted names.
    let first_line = sample.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if sample.starts_with(b"\"") && first_line.windows(3).any(|gap| gap == b"\" \"") {
        return (b' ', 0);
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample).map(|found| found.dialect.delimiter);
    let sniffed = sniffed.ok().filter(|separator| SEPARATORS.contains(separator));
    (sniffed.or_else(|| present.next()).unwrap_or(b','), 0)
}

/// The row of column names.
#[derive(Default)]
pub(crate) struct Header {
    /// The names as written; some may be empty.
    pub(crate) cells: Vec<String>,
    line: u32,
    /// The byte after it.
    pub(crate) end: usize,
    /// The number of rows with text above it.
    n_titles: usize,
    /// Whether a row of dashes, as a rule or for units, follows and counts as part of it.
    has_dashes: bool,
    /// Whether the rows start with a field that it lacks.
    has_row_names: bool,
    /// The number of fields in the first row below it.
    pub(crate) first_row_len: usize,
    /// Whether a row equal to it is a repeat, as in joined files, and cannot be data.
    pub(crate) may_repeat: bool,
}

pub(crate) struct Row {
    pub(crate) cells: Vec<String>,
    pub(crate) line: u32,
    pub(crate) end: usize,
    pub(crate) after_gap: bool,
}

impl Row {
    pub(crate) fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    fn numbers(&self) -> Vec<f64> {
        self.filled().filter_map(|cell| spelling::number(cell, DecimalMark::Point)).collect()
    }
}

pub(crate) fn top_rows(text: &[u8], dialect: Dialect, most: usize) -> Vec<Row> {
    let (mut reader, mut rows) = (Rows::new(text, dialect), Vec::<Row>::new());
    while rows.len() < most && reader.advance() {
        if !reader.record().is_blank() {
            let (line, end) = (reader.line(), reader.end());
            let fields = reader.record().iter().take(MAX_COLUMNS + 1);
            let cells = fields.map(|cell| spelling::composed(trim(cell))).collect();
            let after_gap = rows.last().is_some_and(|above| line > above.line + 1);
            rows.push(Row { cells, line, end, after_gap });
            if end > 1 << 20 && rows.len() >= 10 {
                break;
            }
        }
    }
    rows
}

impl Header {
    pub(crate) fn find(text: &[u8], dialect: Dialect) -> Result<Self> {
        let mut rows = top_rows(text, dialect, SAMPLE_ROWS);
        ensure!(
            !rows.is_empty(),
            Data,
            "the file is empty; expected column names and rows below them"
        );
        let n_titles = count_titles(&rows);
        let is_dashes = |row: &&Row| {
            row.filled().all(|cell| cell.trim_matches(':').bytes().all(|byte| byte == b'-'))
        };
        let dashes_end = rows.get(n_titles + 1).filter(is_dashes).map(|row| row.end);
        let has_dashes = dashes_end.is_some();
        let first_row = rows.get(n_titles + 1 + usize::from(has_dashes));
        let first_row_len = first_row.map_or(0, |row| row.cells.len());
        let has_row_names = has_row_names(&rows[n_titles..], dialect);
        let mut row = rows.swap_remove(n_titles);
        let line = row.line;
        check_columns(row.cells.len())?;
        // Years, wavelengths and positions make rising names.
        let numbers = row.numbers();
        if numbers.len() == row.filled().count() && !numbers.is_sorted_by(|a, b| a < b) {
            bail!(
                Data,
                "line {line} holds numbers where column names should be; add a row of names"
            );
        }
        let may_repeat = row.filled().count() > numbers.len().max(1);
        let end = dashes_end.unwrap_or(row.end);
        if has_row_names {
            row.cells.insert(0, String::new());
        }
        let cells = row.cells;
        Ok(Self {
            cells,
            line,
            end,
            n_titles,
            has_dashes,
            has_row_names,
            first_row_len,
            may_repeat,
        })
    }

    /// What was skipped or assumed to find it.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> + use<> {
        let line = self.line;
        let notes = [
            (self.n_titles > 0, format!("skipped the text above the column names on line {line}")),
            (self.has_dashes, "skipped the dashes below the column names".into()),
            (
                self.has_row_names,
                "the first field of each row has no name, and names the row".into(),
            ),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note))
    }
}

/// Whether the rows below the first have one more field, which names them, as R's `write.table` has it.
fn has_row_names(rows: &[Row], dialect: Dialect) -> bool {
    let [header, rows @ ..] = rows else { return false };
    let width = header.cells.len();
    let names: BTreeSet<&String> = rows.iter().map(|row| &row.cells[0]).collect();
    let count_up =
        (1..).zip(rows).all(|(number, row): (u32, _)| row.cells[0] == number.to_string());
    // Between commas, the extra field is more likely the decimals of a number.
    (count_up || dialect.separator != b',')
        && width >= 2
        && names.len() == rows.len().max(3)
        && rows.iter().all(|row| row.cells.len() == width + 1)
        && rows.iter().any(|row| !row.cells[width].is_empty())
}

/// The length of the rows above a footer: remarks of one cell each, set apart by an empty row
/// or marked as a comment or a fence.
pub(crate) fn above_footer(body: &[u8], separator: u8, width: usize) -> Option<usize> {
    let (mut end, mut has_remarks, mut start) = (body.len(), false, None);
    for line in body.rsplit(|&byte| byte == b'\n').take(20) {
        // Unless its quotes are in pairs, a line may be the end of a longer field.
        if line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1 {
            return start;
        }
        let rows = top_rows(line, Dialect { separator, quoting: true }, 2);
        let is_remark = |row: &Row| {
            row.cells[1..].iter().all(String::is_empty)
                && row.numbers().is_empty()
                && (width > 2 || row.cells.len() < width)
        };
        match &*rows {
            [] if has_remarks => start = Some((end + 1).min(body.len())),
            [] => {}
            [row]
                if row.cells.len() == 1
                    && width > 1
                    && row.cells[0].starts_with(['#', '`'])
                    && is_remark(row) =>
            {
                (has_remarks, start) = (true, Some(end - line.len()));
            }
            [row] if is_remark(row) => has_remarks = true,
            _ => return start,
        }
        end = end.saturating_sub(line.len() + 1);
    }
    None
}

/// How many rows at the top are titles, comments or export details: much emptier than the table,
/// and followed by something that can be its header.
fn count_titles(rows: &[Row]) -> usize {
    let mut lengths = BTreeMap::new();
    rows.iter().for_each(|row| *lengths.entry(row.cells.len()).or_insert(0) += 1);
    let len = lengths.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(len, _)| len);
    let usual = rows.iter().filter(|row| row.cells.len() == len);
    let width = usual.map(|row| row.filled().count()).max().unwrap_or(0);

    let is_title = |row: &Row| {
        let (filled, fits) = (row.filled().count(), row.cells.len() == len);
        let has_unnamed_index = fits && row.cells[0].is_empty() && filled + 1 == width;
        let is_comment = !fits && row.cells[0].starts_with('#');
        is_comment || (filled < width && filled <= (width / 2).max(2) && !has_unnamed_index)
    };
    let n_titles = rows.iter().take_while(|row| is_title(row)).count();
    let Some(header) = rows.get(n_titles) else { return 0 };
    // Above nothing but numbers, a single word is the name of a column with decimal commas.
    let plainly_titles = rows[..n_titles].iter().all(|row| row.filled().count() == 1)
        && header.numbers().len() < header.filled().count();
    if header.numbers().is_empty() || header.after_gap || plainly_titles { n_titles } else { 0 }
}
