//! Excel and OpenDocument workbooks. A sheet becomes CSV, since people lay out both in the same ways.

use std::io::Cursor;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use ml_core::{Result, ensure, error, file};

use super::csv::{Csv, Writer, n_lines};
use super::guarded;
use crate::read::limits::check_density;
use crate::spelling::{self, listed, quoted};

const KIND: &str = "a workbook";

/// A cell's row and column, from 0, and its text.
type Cell = ((u32, u32), String);

pub(super) struct Sheet {
    pub(super) csv: Vec<u8>,
    /// The row of the sheet that each line belongs to, from 1.
    rows: Vec<u32>,
    pub(super) note: Option<String>,
}

pub(super) fn open(bytes: &[u8], name: Option<&str>) -> Result<Csv<'static>> {
    let Sheet { csv, rows, note } = Sheet::read(bytes, name)?;
    Csv::of_sheet(csv, rows, note)
}

impl Sheet {
    /// The sheet called `name`, or else the first visible one that holds a table.
    pub(super) fn read(bytes: &[u8], name: Option<&str>) -> Result<Self> {
        let archive = zip::ZipArchive::new(Cursor::new(bytes)).ok();
        let unpacked = archive.and_then(|archive| archive.decompressed_size()).unwrap_or(0);
        file::check_unpacked(bytes.len() as u64, unpacked.try_into().unwrap_or(u64::MAX))?;
        let mut book = guarded(KIND, || calamine::open_workbook_auto_from_rs(Cursor::new(bytes)))?;
        let sheets = book.sheets_metadata().iter().filter(|sheet| {
            sheet.typ == SheetType::WorkSheet
                && (name.is_some() || sheet.visible == SheetVisible::Visible)
        });
        let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
        let all = listed(names.iter().map(String::as_str));
        let candidates = match name {
            None => &names[..],
            Some(name) => {
                let place =
                    spelling::find(names.iter().map(String::as_str), name).ok_or_else(|| {
                        error!(Data, "there is no sheet {}; the sheets are {all}", quoted(name))
                    })?;
                &names[place..=place]
            }
        };
        let mut chosen = None;
        for candidate in candidates {
            let cells = guarded(KIND, || cells(&mut book, candidate))?;
            // A cover has a few lines of one cell each.
            let is_table =
                cells.chunk_by(|a, b| a.0.0 == b.0.0).filter(|row| row.len() > 1).count() > 1
                    || cells.len() > 20;
            if is_table || (chosen.is_none() && !cells.is_empty()) {
                chosen = Some((candidate, cells));
            }
            if is_table {
                break;
            }
        }
        let (name, cells) = chosen.ok_or_else(|| error!(Data, "the sheet is empty"))?;
        let note = format!("read sheet {} of {all} (--sheet chooses)", quoted(name));
        Self::of(cells, (candidates.len() > 1).then_some(note))
    }

    fn of(mut cells: Vec<Cell>, note: Option<String>) -> Result<Self> {
        cells.sort_by_key(|&(place, _)| place);
        let cols = || cells.iter().map(|&((_, col), _)| col as usize);
        let left = cols().min().unwrap_or(0);
        let width = cols().max().unwrap_or(0) - left + 1;
        let filled_rows = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
        check_density(filled_rows().count(), width, cells.len())?;
        let (mut csv, mut rows) = (Writer::default(), Vec::new());
        for cells in filled_rows() {
            let number = cells[0].0.0.saturating_add(1);
            ensure!(number <= 1 << 24, Data, "this is not {KIND} that can be read: it is damaged");
            for blank in rows.last().map_or(1, |last| last + 1)..number {
                csv.row([" "]);
                rows.push(blank);
            }
            let mut row = vec![""; width];
            cells.iter().for_each(|((_, col), text)| row[*col as usize - left] = text);
            let n_breaks: usize = row.iter().map(|text| n_lines(text.as_bytes())).sum();
            rows.extend(std::iter::repeat_n(number, 1 + n_breaks));
            csv.row(row);
        }
        Ok(Self { csv: csv.finish(), rows, note })
    }
}

/// The cells that hold something.
fn cells(book: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Vec<Cell>, calamine::Error> {
    let mut cells = Vec::new();
    // A range has room for every cell between its corners, however far apart they are.
    if let Sheets::Xlsx(book) = book {
        let mut reader = book.worksheet_cells_reader(name)?;
        while let Some(cell) = reader.next_cell()? {
            let text = text(&cell.get_value().clone().into());
            cells.extend(text.map(|text| (cell.get_position(), text)));
        }
        return Ok(cells);
    }
    let range = book.worksheet_range(name)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, col, value) in range.used_cells() {
        cells.extend(text(value).map(|text| ((top + row as u32, left + col as u32), text)));
    }
    Ok(cells)
}

fn text(value: &Data) -> Option<String> {
    let text = match value {
        Data::DateTime(time) if time.is_duration() => time.as_f64().to_string(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let mut clock = format!("{hour:02}:{minute:02}:{second:02}");
            clock.extend((milli > 0).then(|| format!(".{milli:03}")));
            match time.as_f64() {
                0.0..1.0 => clock,
                _ if clock == "00:00:00" => date,
                _ => format!("{date} {clock}"),
            }
        }
        other => other.to_string(),
    };
    (!text.is_empty()).then_some(text)
}
