//! The rows below the header, parsed a chunk at a time on all threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ml_core::{Result, bail};
use rayon::prelude::*;

use super::layout::Header;
use super::n_lines;
use super::rows::{Dialect, Rows};
use crate::read::formats::{Parsed, Wanted};
use crate::read::limits::line_below;
use crate::read::totals;
use crate::read::typing::{Form, RUN};
use crate::spelling::{quoted, trim};

pub(super) struct Body<'a> {
    pub(super) chunks: Vec<&'a [u8]>,
    pub(super) first_line: u32,
    pub(super) dialect: Dialect,
    pub(super) header: &'a Header,
}

/// A row that does not fit the header.
struct Ragged {
    line: u32,
    len: usize,
    start: String,
}

impl Body<'_> {
    pub(super) fn parse(&self, wanted: &[Wanted]) -> Result<Vec<Parsed>> {
        // One plain chunk makes its whole column plain, so the others may skip their dictionaries.
        let are_plain = Vec::from_iter(wanted.iter().map(|_| AtomicBool::new(false)));
        let parse = |text: &&[u8]| {
            let known = |(&(col, form), is_plain): (&Wanted, &AtomicBool)| {
                (col, if is_plain.load(Relaxed) { Form::Plain } else { form })
            };
            let wanted = Vec::from_iter(wanted.iter().zip(&are_plain).map(known));
            self.parse_chunk(text, &wanted).inspect(|(chunk, _)| {
                for (cells, is_plain) in chunk.columns.iter().zip(&are_plain) {
                    is_plain.fetch_or(cells.form() == Form::Plain, Relaxed);
                }
            })
        };
        let chunks: Vec<_> = self.chunks.par_iter().with_max_len(1).map(parse).collect();
        let (mut all, mut n_above) = (Vec::new(), self.first_line - 1);
        for chunk in chunks {
            let (mut chunk, n_lines) = match chunk {
                Ok(chunk) => chunk,
                Err(Ragged { line, len, start }) => {
                    let (line, expected) =
                        (line_below(n_above, line as usize)?, self.header.cells.len());
                    let fix = match len < expected {
                        true => "complete or remove it",
                        false => "quote any value that holds the separator",
                    };
                    bail!(
                        Data,
                        "line {line}: expected {expected} fields, as in the header, got {len} in \
                         {start}; {fix}"
                    );
                }
            };
            let next = line_below(n_above, n_lines as usize + 1)? - 1;
            chunk.lines.iter_mut().for_each(|line| *line += n_above);
            n_above = next;
            all.push(chunk);
        }
        Ok(all)
    }

    /// The rows, with their lines counted from the start of `text`, and the number of its line ends.
    fn parse_chunk(&self, text: &[u8], wanted: &[Wanted]) -> Result<(Parsed, u32), Ragged> {
        let names = &self.header.cells;
        let n_named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let most_rows = n_lines(text).min(text.len() / n_named.max(1)) + 1;
        let (mut chunk, mut rows) = (Parsed::new(wanted, most_rows), Rows::new(text, self.dialect));
        let store = |rows: &mut Rows<'_>, chunk: &mut Parsed| {
            let cols = wanted.iter().map(|&(col, _)| col);
            rows.take_kept(names.len(), cols, |slot, fields| chunk.columns[slot].push_all(fields));
        };
        let mut last_row = 0..0;
        while let start = rows.end()
            && rows.advance()
        {
            let fields = rows.record();
            // A lone column has no separator to show a missing value, so programs write it as `""`.
            if fields.is_blank() && !(names.len() == 1 && fields.iter().eq([""])) {
                chunk.n_bare_rows += usize::from(fields.len() > 1);
                continue;
            }
            let fits = (n_named..=names.len()).contains(&fields.len())
                // Some programs end each row, but not the header, with a separator.
                || (fields.len() > names.len()
                    && fields.len() == self.header.first_row_len
                    && fields.iter().skip(names.len()).all(|field| trim(field).is_empty()));
            if !fits {
                let separator = char::from(self.dialect.separator).to_string();
                let start = quoted(&fields.iter().take(40).collect::<Vec<_>>().join(&separator));
                return Err(Ragged { line: rows.line(), len: fields.len(), start });
            }
            if self.header.may_repeat
                && fields.iter().zip(names).all(|(field, name)| trim(field) == name)
            {
                chunk.n_repeated_headers += 1;
                continue;
            }
            rows.keep(names.len());
            chunk.lines.push(rows.line());
            last_row = start..rows.end();
            if chunk.lines.len().is_multiple_of(RUN) {
                store(&mut rows, &mut chunk);
            }
        }
        store(&mut rows, &mut chunk);
        let n_lines = rows.n_lines();
        rows.restart(&text[last_row]);
        chunk.ends_in_total =
            rows.advance() && rows.record().iter().map(trim).any(totals::is_label);
        Ok((chunk, n_lines))
    }
}
