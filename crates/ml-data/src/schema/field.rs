//! What is learnt of one column.

use ml_core::{MAX_CATEGORIES, Result, error};
use serde::{Deserialize, Serialize};

use super::{Levels, Value};
use crate::Column;
use crate::dates::DatePart;
use crate::spelling::{self, quoted};

/// A column with more levels than this has its rare ones pooled.
const MANY_LEVELS: usize = 100;
/// A level with fewer rows than this is rare.
const RARE: usize = 10;

/// One column of a [`Schema`](super::Schema).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// The column's name; for a part of a date, one like `sold (month)`.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) date: Option<DatePart>,
}

impl Field {
    /// The name of the table's column that it comes from.
    pub fn column(&self) -> &str {
        self.date.as_ref().map_or(&self.name, |date| &date.column)
    }

    /// Whether it is a part of a date.
    pub fn is_date(&self) -> bool {
        self.date.is_some()
    }

    pub(super) fn named(name: String) -> Self {
        Self { name, levels: None, pooled: false, text: false, date: None }
    }

    /// One field, or one for each part of a date.
    pub(super) fn learn_all(column: &Column) -> Vec<Self> {
        let Some(times) = column.as_dates() else { return vec![Self::learn(column)] };
        let of_part = |part: DatePart| {
            let field = Self::learn(&part.values(&times));
            Self { date: Some(part), ..field }
        };
        DatePart::of(column, &times).into_iter().map(of_part).collect()
    }

    fn learn(column: &Column) -> Self {
        let name = column.name().to_owned();
        if column.as_numbers().is_some() {
            return Self::named(name);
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
        Self { levels: Some(Levels::new(names)), pooled: kept.len() < n_seen, ..Self::named(name) }
    }

    pub(super) fn code(&self, levels: &Levels, text: &str) -> f64 {
        let other = if self.pooled { levels.names().len() as f64 } else { f64::NAN };
        levels.code(text).map_or(other, f64::from)
    }

    pub(super) fn encode(&self, value: &Value<'_>) -> Result<f64> {
        let Some(date) = &self.date else { return self.encode_plain(value) };
        let text = match value {
            Value::Text(text) => text.trim().to_owned(),
            Value::Number(number) => number.to_string(),
            Value::Missing => return Ok(f64::NAN),
        };
        let cell = Column::text("", [text]);
        let cell = cell
            .to_dates(date.order)
            .map_err(|(_, problem)| error!(Data, "column {}: {problem}", quoted(&date.column)))?;
        let part = date.values(&cell.as_dates().unwrap_or_default());
        match part.as_numbers() {
            Some(numbers) => Ok(numbers[0]),
            None => self.encode_plain(&part.to_categories().iter().next().flatten().into()),
        }
    }

    fn encode_plain(&self, value: &Value<'_>) -> Result<f64> {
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
