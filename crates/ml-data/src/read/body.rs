//! The rows below the header, parsed a chunk at a time on all threads.

use ml_core::{Result, bail};
use rayon::prelude::*;

use super::cells::Cells;
use super::layout::Header;
use super::rows::{Dialect, Rows, trim};
use crate::spelling::quoted;

pub(super) struct Body<'a> {
    pub(super) chunks: Vec<&'a [u8]>,
    pub(super) first_line: u32,
    pub(super) dialect: Dialect,
    pub(super) header: &'a Header,
}

/// A column to read: its place in a row, and whether it may skip the dictionary.
pub(super) type Wanted = (usize, bool);

#[derive(Default)]
pub(super) struct Parsed {
    pub(super) columns: Vec<Cells>,
    pub(super) lines: Vec<u32>,
    pub(super) n_bare_rows: usize,
    pub(super) n_repeated_headers: usize,
    n_lines: u32,
    /// The line, length and text of a row that does not fit, at which parsing stopped.
    ragged: Option<(u32, usize, String)>,
}

impl Body<'_> {
    /// The cells of `wanted`, which are in rising order.
    pub(super) fn parse(&self, wanted: &[Wanted]) -> Result<Parsed> {
        let chunks: Vec<Parsed> =
            self.chunks.par_iter().map(|text| self.parse_chunk(text, wanted)).collect();
        let mut parts: Vec<Vec<Cells>> = wanted.iter().map(|_| Vec::new()).collect();
        let mut all = Parsed { n_lines: self.first_line - 1, ..Parsed::default() };
        for chunk in chunks {
            if let Some((line, len, text)) = chunk.ragged {
                let (line, expected) = (all.n_lines + line, self.header.cells.len());
                let fix = if len < expected {
                    "complete or remove it"
                } else {
                    "quote any value that holds the separator"
                };
                bail!(
                    Data,
                    "line {line}: expected {expected} fields, as in the header, got {len} in {text}; {fix}"
                );
            }
            all.lines.extend(chunk.lines.iter().map(|line| all.n_lines + line));
            all.n_lines += chunk.n_lines;
            all.n_bare_rows += chunk.n_bare_rows;
            all.n_repeated_headers += chunk.n_repeated_headers;
            parts.iter_mut().zip(chunk.columns).for_each(|(parts, part)| parts.push(part));
        }
        all.columns =
            parts.into_par_iter().map(|parts| Cells::join(parts, all.lines.len())).collect();
        Ok(all)
    }

    fn parse_chunk(&self, text: &[u8], wanted: &[Wanted]) -> Parsed {
        let names = &self.header.cells;
        let n_named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let columns = wanted.iter().map(|&(_, may_be_plain)| Cells::new(may_be_plain)).collect();
        let mut chunk = Parsed { columns, ..Parsed::default() };
        let mut rows = Rows::new(text, self.dialect);
        while rows.advance() {
            let fields = rows.fields();
            // A lone column has no separator to show a missing value, so programs write it as `""`.
            if rows.is_empty() && !(names.len() == 1 && fields.len() == 1 && fields[0].is_empty()) {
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
                let start = fields.iter().take(40).collect::<Vec<_>>().join(&separator);
                chunk.ragged = Some((rows.line(), fields.len(), quoted(&start)));
                break;
            }
            if self.header.may_repeat
                && fields.iter().zip(names).all(|(field, name)| trim(field) == name)
            {
                chunk.n_repeated_headers += 1;
                continue;
            }
            for (cells, &(col, _)) in chunk.columns.iter_mut().zip(wanted) {
                cells.push(fields.get(col).map_or("", trim));
            }
            chunk.lines.push(rows.line());
        }
        chunk.n_lines = rows.n_lines();
        chunk
    }
}
