//! CSV and TSV files, as people and programs really save them.
//!
//! The text is decoded, its header found (`layout`), and the rest cut between rows (`quotes`). Chunks
//! are parsed in parallel (`body`) into `cells`, and each column is then typed as a whole (`typing`).

pub mod baskets;
mod body;
mod cells;
mod layout;
mod quotes;
mod rows;
mod typing;

use std::io::Read;
use std::path::Path;

use foldhash::HashMap;
use ml_core::{Result, ensure, file};
use rayon::prelude::*;

use self::body::{Body, Wanted};
use self::cells::{Cells, Marks, Role};
use self::layout::Header;
use self::rows::Dialect;
use self::typing::{Kind, Setting, Survey};
use crate::spelling::{self, DecimalMark};
use crate::table::Origin;
use crate::{Column, Schema, Table};

/// The most columns that a file may have.
pub const MAX_COLUMNS: usize = 1_000_000;

/// Reads CSV and TSV files. [`Table::read`] uses one with nothing set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    separator: Option<u8>,
    decimal: Option<DecimalMark>,
    rules: Vec<(String, Rule)>,
    only_named: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Drop,
    Numbers,
    Categories,
    Optional,
}

impl Table {
    /// Reads a CSV or TSV file, gzipped or not. [`Reader`] has the options.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new().read(path)
    }
}

impl Reader {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the ASCII character between fields, in place of finding it among `,` `;` `|` and tab.
    pub fn separator(self, separator: impl Into<Option<u8>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// Sets the decimal mark, for a file whose numbers do not show it.
    pub fn decimal(self, mark: impl Into<Option<DecimalMark>>) -> Self {
        Self { decimal: mark.into(), ..self }
    }

    /// Leaves columns out, without looking at their values.
    pub fn drop(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Drop)
    }

    /// Reads columns as categories, spelled as in the file, even if they look like numbers.
    pub fn categorical(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Categories)
    }

    /// Reads columns as numbers, whatever they look like: any other text is an error.
    pub fn numeric(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Numbers)
    }

    /// Reads the columns of `schema` with its types, and no others unless they are named too.
    pub fn schema(mut self, schema: &Schema) -> Self {
        for field in schema.fields() {
            let rule = if field.levels.is_some() { Rule::Categories } else { Rule::Numbers };
            self.rules.push((field.name.clone(), rule));
        }
        Self { only_named: true, ..self }
    }

    /// Reads columns beside those of the [`schema`](Self::schema), if the file has them.
    pub fn optional(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Optional)
    }

    fn with(mut self, columns: impl IntoIterator<Item: Into<String>>, rule: Rule) -> Self {
        self.rules.extend(columns.into_iter().map(|name| (name.into(), rule)));
        self
    }

    /// Reads a file, gzipped or not.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        self.parse(file::read(path)?, &path.display().to_string())
    }

    /// Reads from anything, such as standard input or bytes; `name` stands for it in messages.
    pub fn read_from(&self, input: impl Read, name: &str) -> Result<Table> {
        self.parse(file::read_all(input, Path::new(name))?, name)
    }

    fn parse(&self, bytes: Vec<u8>, name: &str) -> Result<Table> {
        let table = decode(bytes).and_then(|text| self.table(text, name));
        without_totals(table.map_err(|error| error.at(name))?)
    }

    fn table(&self, mut text: Vec<u8>, name: &str) -> Result<Table> {
        let (separator, skipped) =
            self.separator.map_or_else(|| layout::separator(&text), |given| (given, 0));
        ensure!(separator.is_ascii(), Setting, "the separator must be an ASCII character");
        // The line stays, empty, so that the others keep their numbers.
        text[..skipped].fill(b' ');
        // A wide table needs longer chunks, to have many rows in each.
        let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let chunk_len =
            (first_line.iter().filter(|&&byte| byte == separator).count() << 13).max(1 << 19);
        let mut cuts = quotes::cut(&mut text, separator, chunk_len)?;
        let dialect = Dialect { separator, quoting: cuts.quoting };
        let header = Header::find(&text, dialect)?;
        cuts.starts.retain(|&start| start > header.end);
        let bounds = [&[header.end], &*cuts.starts, &[text.len()]].concat();
        let chunks = bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect();
        let body =
            Body { chunks, first_line: line_at(&text, header.end), dialect, header: &header };

        let names = header.names();
        let plan = self.plan(&names)?;
        let wanted: Vec<Wanted> =
            plan.iter().map(|&(col, kind)| (col, kind != Some(Kind::Categories))).collect();
        let mut parsed = body.parse(&wanted)?;
        ensure!(
            !parsed.lines.is_empty(),
            Data,
            "there are no rows below the column names on line {}",
            header.line
        );
        self.reread_doubtful(&body, &wanted, &mut parsed.columns)?;
        drop(text);

        let mut notes = Vec::new();
        if header.n_titles > 0 {
            notes.push(format!("skipped the text above the column names on line {}", header.line));
        }
        notes.extend(header.has_dashes.then(|| "skipped the dashes below the column names".into()));
        for (count, what) in [
            (parsed.n_bare_rows, "empty rows"),
            (parsed.n_repeated_headers, "repeats of the column names"),
        ] {
            notes.extend((count > 0).then(|| format!("skipped {what}: {count}")));
        }
        let setting =
            Setting { lines: &parsed.lines, separator, given_mark: self.decimal, shown_mark: None };
        let mut columns = Vec::new();
        for ((column, note), (col, _)) in
            type_columns(parsed.columns, &plan, &names, setting)?.into_iter().zip(plan)
        {
            let is_padding = header.cells[col].is_empty()
                && (0..column.n_rows()).all(|row| column.is_missing(row));
            columns.extend((!is_padding).then_some(column));
            notes.extend(note);
        }
        Table::from_file(columns, Origin { name: name.into(), lines: parsed.lines, notes })
    }

    /// The places of the columns to read, with the types that were declared.
    fn plan(&self, names: &[String]) -> Result<Vec<(usize, Option<Kind>)>> {
        let mut places: HashMap<&str, Vec<usize>> = HashMap::default();
        names.iter().enumerate().for_each(|(col, name)| places.entry(name).or_default().push(col));
        let mut rules = vec![(!self.only_named).then_some(Rule::Optional); names.len()];
        for (name, rule) in &self.rules {
            let find = || spelling::find_column(names.iter().map(String::as_str), name);
            let cols = match places
                .get(name.as_str())
                .map_or_else(|| find().map(|col| &places[&*names[col]]), Ok)
            {
                Err(_) if *rule == Rule::Optional => continue,
                cols => cols?,
            };
            for &col in cols {
                // The first thing said of a column holds.
                if rules[col].is_none_or(|earlier| earlier == Rule::Optional) {
                    rules[col] = Some(*rule);
                }
            }
        }
        let planned = |(col, rule): (usize, Option<Rule>)| match rule? {
            Rule::Drop => None,
            Rule::Numbers => Some((col, Some(Kind::Numbers))),
            Rule::Categories => Some((col, Some(Kind::Categories))),
            Rule::Optional => Some((col, None)),
        };
        Ok(rules.into_iter().enumerate().filter_map(planned).collect())
    }

    /// Reads again, keeping their spellings, the columns that were taken for plain numbers too soon.
    fn reread_doubtful(
        &self,
        body: &Body<'_>,
        wanted: &[Wanted],
        columns: &mut [Cells],
    ) -> Result<()> {
        let commas_may_be_decimal = body.dialect.separator != b',' || body.dialect.quoting;
        let is_doubtful = |cells: &Cells| match *cells {
            Cells::Irregular => true,
            Cells::Coded(_)
            | Cells::Plain(_, Marks { point: Role::Absent, comma: Role::Absent }) => false,
            Cells::Plain(_, Marks { point: Role::Ambiguous, comma: Role::Absent }) => {
                self.decimal.map_or(commas_may_be_decimal, |given| given == DecimalMark::Comma)
            }
            Cells::Plain(_, marks) => {
                marks.shown().is_none_or(|shown| self.decimal.is_some_and(|given| given != shown))
            }
        };
        let (again, doubtful): (Vec<Wanted>, Vec<&mut Cells>) = (wanted.iter().zip(columns))
            .filter(|(_, cells)| is_doubtful(cells))
            .map(|(&(col, _), cells)| ((col, false), cells))
            .unzip();
        if !again.is_empty() {
            doubtful.into_iter().zip(body.parse(&again)?.columns).for_each(|(old, new)| *old = new);
        }
        Ok(())
    }
}

/// UTF-8 without a byte-order mark, in which every line ends with a line feed.
fn decode(mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    let is_binary = [&b"PK\x03\x04"[..], b"PAR1", b"\xd0\xcf\x11\xe0"]
        .iter()
        .any(|magic| bytes.starts_with(magic));
    ensure!(
        !is_binary,
        Data,
        "this is a workbook, an archive or a Parquet file; save the table as CSV"
    );
    let found = csv_nose::detect_encoding(&bytes);
    if found.has_bom || !found.is_utf8 {
        let encoding =
            encoding_rs::Encoding::for_label(found.name.as_bytes()).unwrap_or(encoding_rs::UTF_8);
        bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
    }
    if memchr::memchr(b'\n', &bytes).is_none() {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(bytes)
}

fn line_at(text: &[u8], byte: usize) -> u32 {
    1 + memchr::memchr_iter(b'\n', &text[..byte]).count() as u32
}

fn type_columns(
    mut cells: Vec<Cells>,
    plan: &[(usize, Option<Kind>)],
    names: &[String],
    mut setting: Setting<'_>,
) -> Result<Vec<(Column, Option<String>)>> {
    enum Pending<'a> {
        Done(Column, Marks),
        Surveyed(Survey<'a>),
    }
    let pending: Vec<Pending<'_>> = (cells.par_iter_mut().zip(plan))
        .map(|(cells, &(col, kind))| match cells {
            Cells::Coded(dictionary) => {
                Pending::Surveyed(Survey::new(&names[col], dictionary, kind))
            }
            Cells::Plain(values, marks) => {
                Pending::Done(Column::numbers(&names[col], std::mem::take(values)), *marks)
            }
            Cells::Irregular => unreachable!("irregular columns were read again"),
        })
        .collect();
    let mut marks = pending.iter().filter_map(|column| match column {
        Pending::Done(_, marks) => marks.shown(),
        Pending::Surveyed(survey) => survey.mark(),
    });
    setting.shown_mark = marks.next().filter(|&first| marks.all(|mark| mark == first));
    let finish = |column| match column {
        Pending::Done(column, _) => Ok((column, None)),
        Pending::Surveyed(survey) => survey.finish(&setting),
    };
    // Collected in two steps, so that the error is the first column's on any number of threads.
    pending.into_par_iter().map(finish).collect::<Vec<_>>().into_iter().collect()
}

/// Drops a last row that is called a total and holds the sum of the numbers above it.
fn without_totals(table: Table) -> Result<Table> {
    let last = table.n_rows() - 1;
    let says_total = |column: &Column| {
        let Some(categories) = column.as_numbers().is_none().then(|| column.to_categories()) else {
            return false;
        };
        let text = categories.levels().get(categories.codes()[last] as usize);
        text.map(|text| text.to_lowercase())
            .is_some_and(|text| text.contains("total") || text.starts_with("sum"))
    };
    let holds_sum = |values: &[f64]| {
        let sum: f64 = values[..last].iter().filter(|value| !value.is_nan()).sum();
        let terms = values[..last].iter().filter(|value| value.abs() > 0.0).count();
        terms >= 3 && (values[last] - sum).abs() < 1e-4 * sum.abs()
    };
    let columns = table.columns();
    if !(columns.iter().any(says_total)
        && columns.iter().filter_map(Column::as_numbers).any(holds_sum))
    {
        return Ok(table);
    }
    Ok(table
        .select_rows(&(0..last).collect::<Vec<_>>())?
        .noting("skipped the last row, which holds totals"))
}
