//! The one step from a table to numbers: which columns, in what order, and each category's code.

mod field;
mod levels;
mod unseen;
mod value;

use std::borrow::Cow;

pub use field::Field;
use foldhash::HashMap;
pub use levels::Levels;
use ml_core::{FeatureMatrix, Precision, Real, Result, bail, ensure, error, memory};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use unseen::Unseen;
pub use value::Value;

use crate::spelling::{self, quoted};
use crate::{Categories, Column, Feature, Table};

/// The columns that a model reads, learnt from its training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Schema {
    fields: Vec<Field>,
}

/// A column of a table, ready to be copied into a matrix.
enum Source<'a> {
    Numbers(Cow<'a, [f64]>),
    Codes(Cow<'a, Categories>, Vec<f64>),
}

impl Schema {
    /// Learns the types and categories of `columns`. In a column of over 100 categories, those with
    /// fewer than 10 rows are pooled; if the average has 4 to 20, those with under half of that.
    pub fn learn<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Self {
        Self { fields: columns.into_iter().flat_map(Field::learn_all).collect() }
    }

    /// Keeps of each date only the time that has passed, and not its month, weekday or hour.
    #[must_use]
    pub fn without_cycles(mut self) -> Self {
        self.fields.retain(|field| !field.date.as_ref().is_some_and(|date| date.is_cycle()));
        self
    }

    /// The names of the table's columns that it reads.
    pub fn column_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.fields.iter().map(Field::column).collect();
        names.dedup();
        names
    }

    /// Adds columns of free text, for a vectoriser to read.
    #[must_use]
    pub fn with_text(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let field = |name| Field { text: true, ..Field::named(name) };
        self.fields.extend(names.into_iter().map(Into::into).map(field));
        self
    }

    /// The columns: those of the matrix in its order, and then those of free text.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The columns of numbers and categories.
    pub fn matrix_fields(&self) -> &[Field] {
        let n_texts = self.fields.iter().rev().take_while(|field| field.text).count();
        &self.fields[..self.fields.len() - n_texts]
    }

    /// The columns of free text.
    pub fn text_fields(&self) -> &[Field] {
        &self.fields[self.matrix_fields().len()..]
    }

    /// The values of each of the [`text_fields`](Self::text_fields) in a table.
    pub fn texts<'a>(&self, table: &'a Table) -> Result<Vec<Cow<'a, Categories>>> {
        let values = |field: &Field| table.column(&field.name).map(Column::to_categories);
        self.text_fields().iter().map(values).collect()
    }

    /// The same in one record. What is missing is empty.
    pub fn record_texts<'a>(&self, record: &'a [(&str, Value<'_>)]) -> Result<Vec<Cow<'a, str>>> {
        let text = |field: &Field| {
            let place = spelling::find_column(record.iter().map(|(name, _)| *name), &field.name)?;
            Ok(match &record[place].1 {
                Value::Text(text) if !spelling::is_missing(text.trim()) => Cow::Borrowed(&**text),
                Value::Number(number) if !number.is_nan() => number.to_string().into(),
                _ => "".into(),
            })
        };
        self.text_fields().iter().map(text).collect()
    }

    /// The places of the categorical columns.
    pub fn categorical(&self) -> Vec<usize> {
        (0..self.fields.len()).filter(|&col| self.fields[col].levels.is_some()).collect()
    }

    /// The names of the matrix's columns and categories.
    pub fn features(&self) -> Vec<Feature> {
        let describe = |(col, field): (usize, &Field)| {
            let mut feature = Feature::new(&field.name, col);
            feature.levels.extend(field.levels.iter().flat_map(Levels::names).cloned());
            feature.levels.extend(field.pooled.then(|| Feature::OTHER.to_owned()));
            feature
        };
        self.matrix_fields().iter().enumerate().map(describe).collect()
    }

    /// The table as a matrix of numbers and category codes, with its columns matched by name.
    pub fn encode(&self, table: &Table, precision: Precision) -> Result<FeatureMatrix> {
        let matrix = match precision {
            Precision::F32 => self.matrix::<f32>(table),
            Precision::F64 => self.matrix::<f64>(table),
        };
        Ok(matrix?.with_categorical(self.categorical()))
    }

    /// The values in `table` of each of the [`matrix_fields`](Self::matrix_fields).
    pub fn columns<'a>(&self, table: &'a Table) -> Result<Vec<Cow<'a, Column>>> {
        // Asking the table for each would be quadratic in a wide one.
        let named: HashMap<&str, &Column> = table.columns().iter().map(|c| (c.name(), c)).collect();
        let mut columns = Vec::new();
        for fields in self
            .matrix_fields()
            .chunk_by(|a, b| a.is_date() && b.is_date() && a.column() == b.column())
        {
            let name = fields[0].column();
            let column = named.get(name).copied().map_or_else(|| table.column(name), Ok)?;
            let Some(date) = &fields[0].date else {
                columns.push(Cow::Borrowed(column));
                continue;
            };
            let dates = column
                .to_dates(date.order)
                .map_err(|(row, problem)| error!(Data, "{}: {problem}", table.place(row, name)))?;
            let times = dates.as_dates().unwrap_or_default();
            columns.extend(
                fields
                    .iter()
                    .flat_map(|field| &field.date)
                    .map(|part| Cow::Owned(part.values(&times))),
            );
        }
        Ok(columns)
    }

    fn matrix<T: Real>(&self, table: &Table) -> Result<FeatureMatrix> {
        const BLOCK_ROWS: usize = 128;
        let (columns, mut sources) = (self.columns(table)?, Vec::new());
        for (field, column) in self.fields.iter().zip(&columns) {
            sources.push(match &field.levels {
                None => Source::Numbers(table.numbers_in(column)?),
                Some(levels) => {
                    let categories = column.to_categories();
                    let codes =
                        categories.levels().iter().map(|text| field.code(levels, text)).collect();
                    Source::Codes(categories, codes)
                }
            });
        }
        let (n_rows, width) = (table.n_rows(), sources.len());
        let mut values = memory::zeros::<T>(n_rows * width);
        let fill = |(block, out): (usize, &mut [T])| {
            let first = block * BLOCK_ROWS;
            for (col, source) in sources.iter().enumerate() {
                let cells = out.chunks_exact_mut(width).map(|row| &mut row[col]);
                match source {
                    Source::Numbers(numbers) => {
                        cells
                            .zip(&numbers[first..])
                            .for_each(|(cell, &value)| *cell = T::from_f64(value));
                    }
                    Source::Codes(categories, codes) => {
                        for (cell, &code) in cells.zip(&categories.codes()[first..]) {
                            *cell =
                                T::from_f64(codes.get(code as usize).copied().unwrap_or(f64::NAN));
                        }
                    }
                }
            }
            let any = out.iter().fold(false, |any, &value| any | is_infinite(value));
            any.then(|| {
                first * width + out.iter().take_while(|&&value| !is_infinite(value)).count()
            })
        };
        let blocks = values.par_chunks_mut(BLOCK_ROWS * width.max(1)).enumerate();
        // Threads that share a huge page would each wait for it, or clear one in vain.
        let blocks = blocks.with_min_len((1 << 17) / (BLOCK_ROWS * width.max(1)));
        if let Some(at) = blocks.filter_map(fill).min() {
            bail!(
                Data,
                "{}: {}",
                table.place(at / width, &self.fields[at % width].name),
                too_large::<T>()
            );
        }
        FeatureMatrix::row_major(values, n_rows, width)
    }

    /// Writes one record as a row of the matrix. It must name every column, and may name others.
    pub fn encode_record<T: Real>(
        &self,
        record: &[(&str, Value<'_>)],
        row: &mut [T],
    ) -> Result<()> {
        let (width, room) = (self.matrix_fields().len(), row.len());
        ensure!(room == width, Shape, "expected room for {width} values, got {room}");
        let mut next = 0;
        for (field, cell) in self.fields.iter().zip(row) {
            if record.get(next).is_none_or(|(name, _)| *name != field.column()) {
                next = spelling::find_column(record.iter().map(|(name, _)| *name), field.column())?;
            }
            *cell = T::from_f64(field.encode(&record[next].1)?);
            ensure!(
                !is_infinite(*cell),
                Data,
                "column {}: {}",
                quoted(&field.name),
                too_large::<T>()
            );
            next += 1;
        }
        Ok(())
    }

    /// One sentence for each column whose rare categories are pooled.
    pub fn pooled(&self) -> impl Iterator<Item = String> {
        self.fields.iter().filter(|field| field.pooled).map(|field| {
            let name = quoted(&field.name);
            match field.levels.as_ref().map_or(0, |levels| levels.names().len()) {
                0 => format!(
                    "every value of column {name} is rare, so only whether it is missing counts"
                ),
                kept => format!(
                    "the rare categories of column {name} are pooled, leaving {kept} others"
                ),
            }
        })
    }
}

fn is_infinite<T: Real>(value: T) -> bool {
    !value.is_finite() & !value.is_nan()
}

fn too_large<T: Real>() -> &'static str {
    match T::PRECISION {
        Precision::F32 => "the value is too large for f32; correct it or use f64",
        Precision::F64 => "the value is infinite; correct it or mark it as missing",
    }
}
