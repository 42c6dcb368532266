//! Parquet files. A nested field is the column `a.b`; lists cannot be read.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use ml_core::{Result, bail, ensure, file};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use super::{Parsed, Source, Wanted, guarded};
use crate::dates;
use crate::read::limits::{check_cells, check_columns, line_below};
use crate::read::typing::{Cells, Form};
use crate::spelling::{quoted, trim};

const KIND: &str = "a Parquet file";
/// The size of a streamed window.
const WINDOW_CELLS: usize = 1 << 22;

pub(super) struct Parquet {
    file: Box<dyn FileReader>,
    is_streamed: bool,
    names: Vec<String>,
    group_lens: Vec<usize>,
    /// The window: a row group, some of its rows, and the number of rows in the groups above it.
    group: usize,
    rows: Range<usize>,
    n_above: usize,
}

/// A file that is opened anew for each read: copies of one handle would share a position between threads.
struct OnDisk {
    path: PathBuf,
    len: u64,
}

impl Length for OnDisk {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for OnDisk {
    type T = <File as ChunkReader>::T;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        File::open(&self.path)?.get_read(start)
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        File::open(&self.path)?.get_bytes(start, len)
    }
}

/// One value, after its logical type is applied.
enum Value<'a> {
    Whole(i128),
    Number(f64),
    Text(&'a str),
    Written(String),
}

/// Whether the file is Parquet as it lies on the disk, and not once it is decompressed.
pub(super) fn is_unpacked(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"PAR1"
}

impl Parquet {
    pub(super) fn on_disk(path: &Path, is_streamed: bool) -> Result<Self> {
        let file = OnDisk { path: path.into(), len: path.metadata().map_err(file::failure)?.len() };
        Self::new(Box::new(guarded(KIND, || SerializedFileReader::new(file))?), is_streamed)
    }

    pub(super) fn in_memory(bytes: Vec<u8>, is_streamed: bool) -> Result<Self> {
        let file = guarded(KIND, || SerializedFileReader::new(Bytes::from(bytes)))?;
        Self::new(Box::new(file), is_streamed)
    }

    fn new(file: Box<dyn FileReader>, is_streamed: bool) -> Result<Self> {
        let schema = file.metadata().file_metadata().schema_descr();
        check_columns(schema.num_columns())?;
        let name = |(col, column): (usize, &std::sync::Arc<ColumnDescriptor>)| match column
            .max_rep_level()
        {
            0 => column.path().string(),
            _ => schema.get_column_root(col).name().into(),
        };
        let names = schema.columns().iter().enumerate().map(name).collect();
        let groups = file.metadata().row_groups().iter();
        let group_lens = groups.map(|group| group.num_rows().max(0) as usize).collect();
        Ok(Self { file, is_streamed, names, group_lens, group: 0, rows: 0..0, n_above: 0 })
    }

    fn group_len(&self) -> usize {
        self.group_lens.get(self.group).copied().unwrap_or(0)
    }

    fn column(&self, (col, form): Wanted) -> Result<Cells> {
        let column = self.file.metadata().file_metadata().schema_descr().column(col);
        let name = quoted(&self.names[col]);
        let is_half = column.logical_type_ref() == Some(&LogicalType::Float16);
        if column.max_rep_level() > 0 || is_half {
            let what = if is_half { "16-bit floats" } else { "lists" };
            bail!(Unsupported, "column {name} holds {what}; leave it out (--drop)");
        }
        // The length that a damaged file claims may be far too large.
        let mut cells = Cells::new(form, self.rows.len().min(WINDOW_CELLS));
        let (rows, column) = (self.rows.clone(), &*column);
        let n_read = guarded(KIND, || {
            macro_rules! visit {
                ($reader:expr, |$stored:ident| $value:expr) => {
                    push_all($reader, column, rows, &mut cells, |$stored| $value)
                };
            }
            match self.file.get_row_group(self.group)?.get_column_reader(col)? {
                ColumnReader::BoolColumnReader(reader) => {
                    visit!(reader, |flag| Value::Text(if *flag { "true" } else { "false" }))
                }
                ColumnReader::Int32ColumnReader(reader) => {
                    visit!(reader, |stored| integer((*stored).into(), column))
                }
                ColumnReader::Int64ColumnReader(reader) => {
                    visit!(reader, |stored| integer((*stored).into(), column))
                }
                ColumnReader::Int96ColumnReader(reader) => {
                    visit!(reader, |time| Value::Written(dates::written(
                        time.to_millis() as f64 / 1e3
                    )))
                }
                ColumnReader::FloatColumnReader(reader) => {
                    visit!(reader, |number| Value::Number((*number).into()))
                }
                ColumnReader::DoubleColumnReader(reader) => {
                    visit!(reader, |number| Value::Number(*number))
                }
                ColumnReader::ByteArrayColumnReader(reader) => {
                    visit!(reader, |stored| bytes(stored.data(), column))
                }
                ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                    visit!(reader, |stored| bytes(stored.data(), column))
                }
            }
        })?;
        ensure!(n_read == self.rows.len(), Data, "the file is damaged: column {name} ends early");
        Ok(cells)
    }
}

impl Source for Parquet {
    fn advance(&mut self) -> Result<()> {
        if self.rows.end == self.group_len() && self.group + 1 < self.group_lens.len() {
            (self.n_above, self.group, self.rows) =
                (self.n_above + self.rows.end, self.group + 1, 0..0);
        }
        let len =
            if self.is_streamed { WINDOW_CELLS / self.names.len().max(1) } else { usize::MAX };
        self.rows = self.rows.end..self.group_len().min(self.rows.end.saturating_add(len));
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.rows.end == self.group_len() && self.group + 1 >= self.group_lens.len()
    }

    fn share(&self, _: u64) -> f64 {
        self.rows.len() as f64 / self.group_lens.iter().map(|&len| len as f64).sum::<f64>()
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn parse(&self, wanted: &[Wanted]) -> Result<Vec<Parsed>> {
        if !self.is_streamed {
            let n_rows = self.group_lens.iter().fold(0, |sum: usize, &len| sum.saturating_add(len));
            check_cells(n_rows, wanted.len())?;
        }
        if self.rows.is_empty() {
            return Ok(vec![Parsed::new(wanted, 0)]);
        }
        let columns: Vec<Result<Cells>> =
            wanted.par_iter().map(|&wanted| self.column(wanted)).collect();
        let columns = columns.into_iter().collect::<Result<_>>()?;
        let first = line_below(1, self.n_above + self.rows.start)?;
        let lines = (first..line_below(first, self.rows.len())?).collect();
        Ok(vec![Parsed { columns, lines, ..Parsed::default() }])
    }

    fn take_notes(&mut self) -> Vec<String> {
        Vec::new()
    }
}

impl Value<'_> {
    #[inline]
    fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => {
                Some(i64::try_from(whole).map_or_else(|_| whole as f64, |w| w as f64))
            }
            Self::Number(number) => Some(number),
            Self::Text(_) | Self::Written(_) => None,
        }
    }

    fn push_to(self, cells: &mut Cells) {
        match self {
            Self::Whole(whole) => cells.push(&whole.to_string()),
            Self::Number(number) => cells.push(&number.to_string()),
            Self::Text(text) => cells.push(trim(text)),
            Self::Written(text) => cells.push(&text),
        }
    }
}

/// Adds the value of each of `rows` to `cells`, and says how many there were.
fn push_all<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    rows: Range<usize>,
    cells: &mut Cells,
    value: impl Fn(&T::T) -> Value<'_>,
) -> Result<usize, ParquetError> {
    reader.skip_records(rows.start)?;
    let (mut depths, mut values, mut numbers, mut n_read) = (Vec::new(), Vec::new(), Vec::new(), 0);
    loop {
        let most = (rows.len() - n_read).min(4096);
        let (n_rows, ..) = reader.read_records(most, Some(&mut depths), None, &mut values)?;
        if n_rows == 0 {
            return Ok(n_read);
        }
        // A column that is never null stores no depths.
        depths.resize(n_rows, 0);
        let mut present = values.iter();
        let stored = depths
            .drain(..)
            .map(|depth| (depth == column.max_def_level()).then(|| present.next())?);
        let is_numeric = values.first().is_some_and(|first| value(first).as_number().is_some());
        if is_numeric && cells.form() != Form::Spelled {
            let number = |stored: Option<&T::T>| value(stored?).as_number();
            numbers.clear();
            match values.len() == n_rows {
                true => numbers.extend(values.iter().map(|v| number(Some(v)).unwrap_or(f64::NAN))),
                false => numbers.extend(stored.map(|v| number(v).unwrap_or(f64::NAN))),
            }
            cells.push_numbers(&numbers);
        } else {
            stored.for_each(|stored| stored.map_or(Value::Text(""), &value).push_to(cells));
        }
        values.clear();
        n_read += n_rows;
    }
}

fn integer(stored: i128, column: &ColumnDescriptor) -> Value<'static> {
    use ConvertedType as C;
    let moment = |per_second: f64| dates::written(stored as f64 / per_second);
    let clock = |per_second: f64| {
        let text = dates::written(stored as f64 / per_second);
        text.split_once(' ').map_or("00:00:00", |(_, clock)| clock).to_owned()
    };
    match (column.converted_type(), column.logical_type_ref()) {
        (C::DECIMAL, _) => Value::Written(format!("{stored}e-{}", column.type_scale())),
        (C::UINT_32, _) => Value::Whole((stored as u32).into()),
        (C::UINT_64, _) => Value::Whole((stored as u64).into()),
        (C::DATE, _) => Value::Written(dates::written(stored as f64 * 86_400.0)),
        (_, Some(LogicalType::Timestamp(time))) => Value::Written(moment(per_second(&time.unit))),
        (_, Some(LogicalType::Time(time))) => Value::Written(clock(per_second(&time.unit))),
        (C::TIMESTAMP_MILLIS, _) => Value::Written(moment(1e3)),
        (C::TIMESTAMP_MICROS, _) => Value::Written(moment(1e6)),
        _ => Value::Whole(stored),
    }
}

fn per_second(unit: &TimeUnit) -> f64 {
    match unit {
        TimeUnit::MILLIS => 1e3,
        TimeUnit::MICROS => 1e6,
        TimeUnit::NANOS => 1e9,
    }
}

fn bytes<'a>(stored: &'a [u8], column: &ColumnDescriptor) -> Value<'a> {
    if column.converted_type() == ConvertedType::DECIMAL {
        let sign = stored.first().map_or(0, |&first| -i128::from(first >> 7));
        return integer(stored.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte)), column);
    }
    let hex = |_| Value::Written(stored.iter().map(|byte| format!("{byte:02x}")).collect());
    str::from_utf8(stored).map_or_else(hex, Value::Text)
}
