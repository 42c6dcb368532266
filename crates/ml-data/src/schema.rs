//! The one step from a table to numbers: which columns, in what order, and each category's code.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use ml_core::{FeatureMatrix, MAX_CATEGORIES, Precision, Real, Result, bail, ensure, error};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::spelling::{self, quoted};
use crate::{Categories, Column, Feature, Table};

/// A column with more levels than this has its rare ones pooled.
const MANY_LEVELS: usize = 100;
/// A level with fewer rows than this is rare.
const RARE: usize = 10;

/// The columns that a model reads, learnt from its training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Schema {
    fields: Vec<Field>,
}

/// One column of a [`Schema`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// The column's name.
    pub name: String,
    /// The categories, or `None` for numbers and free text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Levels>,
    /// Whether all other categories share the code after the last level. If not, they are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pooled: bool,
    /// Whether it is free text. Such columns come last, and are not in the schema's matrix.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub text: bool,
}

/// Known categories or labels, which are recognised in another letter case, with a full stop, or as
/// another spelling of the same number, as long as that fits only one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Levels {
    names: Vec<String>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    exact: HashMap<String, u32>,
    loose: HashMap<String, Option<u32>>,
}

/// One value of a record. It comes from a number, a string, a `bool` or an `Option` of one.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value.
    Missing,
    /// A number.
    Number(f64),
    /// A category, or a number as text.
    Text(Cow<'a, str>),
}

impl Levels {
    /// Levels whose codes are their places in `names`.
    pub fn new(names: Vec<String>) -> Self {
        Self { names, index: OnceLock::new() }
    }

    /// The levels, by code.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The code of `text`, if it is known.
    pub fn code(&self, text: &str) -> Option<u32> {
        let loosely = |text: &str| {
            let text = spelling::folded(text.trim().trim_end_matches('.'));
            // Past 2⁵³ different codes would round to one number.
            let number = text.parse::<f64>().ok().filter(|number| number.abs() < 9e15);
            number.map_or(text, |number| number.to_string())
        };
        let index = self.index.get_or_init(|| {
            let mut index = Index::default();
            for (code, name) in (0..).zip(&self.names) {
                index.exact.insert(name.clone(), code);
                index
                    .loose
                    .entry(loosely(name))
                    .and_modify(|code| *code = None)
                    .or_insert(Some(code));
            }
            index
        });
        index.exact.get(text).copied().or_else(|| *index.loose.get(&loosely(text))?)
    }
}

impl Field {
    fn learn(column: &Column) -> Self {
        let name = column.name().to_owned();
        if column.as_numbers().is_some() {
            return Self { name, levels: None, pooled: false, text: false };
        }
        let categories = column.to_categories();
        let counts = categories.counts();
        let mut kept: Vec<usize> = (0..counts.len()).filter(|&code| counts[code] > 0).collect();
        let n_seen = kept.len();
        if n_seen > MANY_LEVELS {
            // Where levels are small but alike, as pupils' classes are, the usual ones are not rare.
            let mean = counts.iter().sum::<usize>() / n_seen;
            let least = if mean >= 4 { RARE.min(mean / 2) } else { RARE };
            kept.retain(|&code| counts[code] >= least);
            kept.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
            kept.truncate(MAX_CATEGORIES - 1);
            kept.sort_unstable();
        }
        let names = kept.iter().map(|&code| categories.levels()[code].clone()).collect();
        Self { name, levels: Some(Levels::new(names)), pooled: kept.len() < n_seen, text: false }
    }

    fn code(&self, levels: &Levels, text: &str) -> f64 {
        let other = if self.pooled { levels.names.len() as f64 } else { f64::NAN };
        levels.code(text).map_or(other, f64::from)
    }

    fn encode(&self, value: &Value<'_>) -> Result<f64> {
        Ok(match (value, &self.levels) {
            (Value::Missing, _) => f64::NAN,
            (Value::Number(number), Some(levels)) if !number.is_nan() => {
                self.code(levels, &number.to_string())
            }
            (Value::Number(number), _) => *number,
            (Value::Text(text), Some(levels)) => match levels.code(text) {
                Some(code) => code.into(),
                None if spelling::is_missing(text.trim()) => f64::NAN,
                None => self.code(levels, text),
            },
            (Value::Text(text), None) => spelling::plain_number(text.trim()).ok_or_else(|| {
                error!(
                    Data,
                    "column {}: expected a number, got {}",
                    quoted(&self.name),
                    quoted(text)
                )
            })?,
        })
    }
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
        Self { fields: columns.into_iter().map(Field::learn).collect() }
    }

    /// Adds columns of free text, for a vectoriser to read.
    #[must_use]
    pub fn with_text(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let field = |name| Field { name, levels: None, pooled: false, text: true };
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

    /// Each field's column. Asking the table for each would be quadratic in a wide one.
    fn columns<'a>(&self, table: &'a Table) -> Result<Vec<&'a Column>> {
        let named: HashMap<&str, &Column> = table.columns().iter().map(|c| (c.name(), c)).collect();
        let find = |name: &str| named.get(name).copied().map_or_else(|| table.column(name), Ok);
        self.matrix_fields().iter().map(|field| find(&field.name)).collect()
    }

    fn matrix<T: Real>(&self, table: &Table) -> Result<FeatureMatrix> {
        const BLOCK_ROWS: usize = 128;
        let mut sources = Vec::new();
        for (field, column) in self.fields.iter().zip(self.columns(table)?) {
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
        let mut values = vec![T::ZERO; n_rows * width];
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
            if record.get(next).is_none_or(|(name, _)| *name != field.name) {
                next = spelling::find_column(record.iter().map(|(name, _)| *name), &field.name)?;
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
            match field.levels.as_ref().map_or(0, |levels| levels.names.len()) {
                0 => format!(
                    "every value of column {name} is rare, so only whether it is missing counts"
                ),
                kept => format!(
                    "the rare categories of column {name} are pooled, leaving {kept} others"
                ),
            }
        })
    }

    /// One sentence for each column of `table` that holds categories which count as missing because
    /// no training row had them.
    pub fn unseen(&self, table: &Table) -> Result<Vec<String>> {
        let describe = |(field, column): (&Field, &Column)| {
            let levels = field.levels.as_ref().filter(|_| !field.pooled)?;
            let categories = column.to_categories();
            let counted = categories.levels().iter().zip(categories.counts());
            let new: Vec<_> =
                counted.filter(|(text, n)| *n > 0 && levels.code(text).is_none()).collect();
            let (example, n_rows) =
                (quoted(new.first()?.0), new.iter().map(|(_, n)| n).sum::<usize>());
            Some(format!(
                "in {n_rows} of {} rows, column {} has a category not seen in training, such as \
                 {example}; it counts as missing",
                table.n_rows(),
                quoted(&field.name)
            ))
        };
        Ok(self.fields.iter().zip(self.columns(table)?).filter_map(describe).collect())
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

macro_rules! numbers_into_values {
    ($($number:ty),*) => {$(
        impl From<$number> for Value<'_> {
            fn from(number: $number) -> Self {
                Self::Number(number as f64)
            }
        }
    )*};
}

numbers_into_values!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, usize);

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        if flag { "true" } else { "false" }.into()
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}
