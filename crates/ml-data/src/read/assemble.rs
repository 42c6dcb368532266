//! From windows of untyped cells to a table: the whole file, or a batch at a time.

use foldhash::HashSet;
use ml_core::{Result, ensure};
use rayon::prelude::*;

use super::Reader;
use super::formats::{self, Parsed, Source, Wanted};
use super::input::Input;
use super::limits::check_cells;
use super::plan::Plan;
use super::totals::Totals;
use super::typing::{Cells, Form, Habits};
use crate::table::Origin;
use crate::{Column, Table};

/// The most rows in a batch, so that what is made of one stays small too.
const BATCH_ROWS: usize = 1 << 16;
/// The most cells to make room for on the strength of a guess.
const MAX_RESERVED_CELLS: usize = 1 << 27;
/// Fewer cells do not pay for waking a thread.
const MIN_CELLS: usize = 1 << 14;

impl Parsed {
    /// Appends the rows of `chunks`, which may have columns that these rows lack. If they are the
    /// first, and a `share` of all, it makes room for all, so that no column is moved as it grows.
    fn extend(&mut self, chunks: Vec<Self>, share: f64) -> Result<()> {
        let n_above = self.lines.len();
        let mut parts: Vec<Vec<Cells>> = Vec::new();
        for chunk in chunks {
            parts.resize_with(chunk.columns.len(), Vec::new);
            parts.iter_mut().zip(chunk.columns).for_each(|(parts, part)| parts.push(part));
            if !chunk.lines.is_empty() {
                self.ends_in_total = chunk.ends_in_total;
            }
            self.lines.extend(chunk.lines);
            self.n_bare_rows += chunk.n_bare_rows;
            self.n_repeated_headers += chunk.n_repeated_headers;
        }
        check_cells(self.lines.len(), parts.len())?;
        let n_cols = parts.len().max(self.columns.len());
        self.columns.resize_with(n_cols, || Cells::missing(n_above));
        let n_rows = self.lines.len();
        let expected = if share < 1.0 { (1.02 * n_rows as f64 / share) as usize } else { n_rows };
        let room = if n_above == 0 { expected.min(MAX_RESERVED_CELLS / n_cols.max(1)) } else { 0 };
        let append = |(cells, parts): (&mut Cells, Vec<Cells>)| {
            for part in parts {
                cells.append(part);
                cells.make_room(room);
            }
        };
        self.columns
            .par_iter_mut()
            .zip(parts)
            .with_min_len(MIN_CELLS / n_rows.max(1))
            .for_each(append);
        Ok(())
    }

    fn of(source: &dyn Source, wanted: &[Wanted]) -> Result<Self> {
        let mut rows = Self::default();
        rows.extend(source.parse(wanted)?, 1.0)?;
        Ok(rows)
    }
}

/// Reads all the rows. Only one window of the file's text is held at a time.
pub(super) fn whole(reader: &Reader, mut input: Input<'_>, name: &str) -> Result<Table> {
    let mut source = formats::open(reader, &mut input, false)?;
    let (mut rows, mut n_windows, file_len) = (Parsed::default(), 0, input.n_bytes());
    source.advance()?;
    let plan = loop {
        n_windows += 1;
        let plan = Plan::new(reader, source.names())?;
        let chunks = source.parse(&plan.wanted(&rows))?;
        if source.has_ended() {
            rows.extend(chunks, 1.0)?;
            break plan;
        }
        // Only one thread can read, so the others store the last window meanwhile.
        let (mut stored, share) = (Ok(()), source.share(file_len));
        let advanced = rayon::in_place_scope(|scope| {
            scope.spawn(|_| stored = rows.extend(chunks, share));
            source.advance()
        });
        stored.and(advanced)?;
    };
    let mut assembler = Assembler::new(reader, &*source, name);
    assembler.respell(&mut rows, &plan, |wanted| {
        if n_windows == 1 {
            return Parsed::of(&*source, wanted);
        }
        let (mut source, mut rows) = (formats::open(reader, &mut input, false)?, Parsed::default());
        for _ in 0..n_windows {
            source.advance()?;
            let n_known = wanted.partition_point(|&(col, _)| col < source.names().len());
            rows.extend(source.parse(&wanted[..n_known])?, 1.0)?;
        }
        Ok(rows)
    })?;
    assembler.table(rows, &plan, &mut *source)
}

/// The rows of a file, as tables of at most 65,536 rows. [`Reader::batches`] makes it.
pub struct Batches<'a> {
    reader: Reader,
    source: Box<dyn Source + 'a>,
    assembler: Assembler,
    /// The current window, and how many of its rows have been given out.
    window: Option<(Table, usize)>,
    is_done: bool,
}

impl<'a> Batches<'a> {
    pub(super) fn new(reader: &Reader, mut input: Input<'a>, name: &str) -> Result<Self> {
        let source = formats::open(reader, &mut input, true).map_err(|error| error.at(name))?;
        let assembler = Assembler::new(reader, &*source, name);
        Ok(Self { reader: reader.clone(), source, assembler, window: None, is_done: false })
    }

    /// What the reader has skipped or found doubtful so far, in sentences to pass on to the user.
    pub fn notes(&self) -> &[String] {
        &self.assembler.notes
    }

    fn next_window(&mut self) -> Result<Table> {
        self.source.advance()?;
        let (source, plan) = (&*self.source, Plan::new(&self.reader, self.source.names())?);
        let mut rows = Parsed::of(source, &plan.wanted(&Parsed::default()))?;
        self.assembler.respell(&mut rows, &plan, |wanted| Parsed::of(source, wanted))?;
        self.assembler.table(rows, &plan, &mut *self.source)
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Result<Table>> {
        loop {
            match self.window.take() {
                Some((table, 0)) if (1..=BATCH_ROWS).contains(&table.n_rows()) => {
                    return Some(Ok(table));
                }
                Some((table, start)) if start < table.n_rows() => {
                    let end = table.n_rows().min(start + BATCH_ROWS);
                    let batch = table.select_rows(&Vec::from_iter(start..end));
                    self.window = Some((table, end));
                    return Some(batch);
                }
                _ if self.is_done => return None,
                _ => {}
            }
            let window = self.next_window();
            self.is_done = window.is_err() || self.source.has_ended();
            match window {
                Ok(table) => self.window = Some((table, 0)),
                Err(error) => return Some(Err(error.at(&self.assembler.name))),
            }
        }
    }
}

/// Types the cells, and remembers what one batch shows that the next may not.
struct Assembler {
    name: String,
    habits: Habits,
    totals: Totals,
    notes: Vec<String>,
    noted: HashSet<String>,
    /// The numbers of rows kept, of empty ones and of repeated headers.
    counts: [usize; 3],
}

impl Assembler {
    fn new(reader: &Reader, source: &dyn Source, name: &str) -> Self {
        Self {
            name: name.into(),
            habits: Habits::new(reader, source.separator()),
            totals: Totals::default(),
            notes: Vec::new(),
            noted: HashSet::default(),
            counts: [0; 3],
        }
    }

    /// Reads again, keeping their spellings, the columns that were taken for plain numbers too soon.
    fn respell(
        &self,
        rows: &mut Parsed,
        plan: &Plan,
        reread: impl FnOnce(&[Wanted]) -> Result<Parsed>,
    ) -> Result<()> {
        let doubtful = self.habits.doubtful(&rows.columns);
        if doubtful.is_empty() {
            return Ok(());
        }
        let wanted = doubtful.iter().map(|&slot| (plan.columns[slot].col, Form::Spelled));
        let again = reread(&Vec::from_iter(wanted))?;
        let is_unchanged = again.lines == rows.lines && again.columns.len() == doubtful.len();
        ensure!(is_unchanged, Io, "the file changed while it was being read");
        doubtful.into_iter().zip(again.columns).for_each(|(slot, new)| rows.columns[slot] = new);
        Ok(())
    }

    fn table(&mut self, rows: Parsed, plan: &Plan, source: &mut dyn Source) -> Result<Table> {
        let added = [rows.lines.len(), rows.n_bare_rows, rows.n_repeated_headers];
        self.counts.iter_mut().zip(added).for_each(|(count, added)| *count += added);
        let ([n_rows, n_bare, n_repeats], is_last) = (self.counts, source.has_ended());
        ensure!(n_rows > 0 || !is_last, Data, "there are no rows below the column names");

        let mut notes = source.take_notes();
        notes.extend(plan.note.clone());
        for (count, what) in [(n_bare, "empty rows"), (n_repeats, "repeats of the column names")] {
            notes.extend((is_last && count > 0).then(|| format!("skipped {what}: {count}")));
        }
        let mut columns = self.habits.columns(rows.columns, plan, &rows.lines, &mut notes)?;
        let mut lines = rows.lines;
        if self.totals.end(&columns, is_last, rows.ends_in_total) {
            lines.pop();
            let above = Vec::from_iter(0..lines.len());
            columns = columns.iter().map(|column| column.select(&above)).collect();
            notes.push("skipped the last row, which holds totals".into());
        }
        let is_empty = |column: &Column| (0..column.n_rows()).all(|row| column.is_missing(row));
        let mut planned = plan.columns.iter();
        columns.retain(|column| {
            !planned
                .next()
                .is_some_and(|p| p.is_unnamed && p.declared.is_none() && is_empty(column))
        });
        notes.retain(|note| self.noted.insert(note.clone()));
        self.notes.extend(notes.iter().cloned());
        Table::from_file(columns, Origin { name: self.name.clone(), lines, notes })
    }
}
