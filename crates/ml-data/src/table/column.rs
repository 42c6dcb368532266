//! One column: numbers, categories or dates.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use ml_core::{Result, bail};

use super::Categories;
use crate::dates::{AMBIGUOUS, DateOrder, Evidence, Written};
use crate::spelling;

/// A named column of numbers, in which NaN is missing, or of categories. Dates are categories that
/// also know their times.
#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    values: Values,
    dates: Option<Arc<Dates>>,
}

#[derive(Debug)]
pub(crate) struct Dates {
    /// The seconds since 1970 of each level.
    pub(crate) times: Vec<f64>,
    /// The order in which they were read, if it mattered.
    pub(crate) order: Option<DateOrder>,
}

#[derive(Clone, Debug)]
enum Values {
    /// A column of few values keeps how they were written, so that a label `01` stays `01`.
    Numbers {
        values: Vec<f64>,
        spellings: Arc<[(f64, String)]>,
    },
    Categories(Categories),
}

impl Column {
    /// A column of numbers; NaN is missing.
    pub fn numbers(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self::spelled_numbers(name.into(), values.into(), Vec::new())
    }

    /// A column of categories; the empty string is missing.
    pub fn text(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (mut levels, mut known) = (Vec::new(), HashMap::<String, u32>::default());
        let mut encode = |text: &str| {
            known.get(text).copied().unwrap_or_else(|| {
                known.insert(text.into(), levels.len() as u32);
                levels.push((!text.is_empty()).then(|| text.to_owned()));
                levels.len() as u32 - 1
            })
        };
        let codes = values.into_iter().map(|text| encode(text.as_ref())).collect();
        Self::categories(name.into(), Categories::new(codes, levels))
    }

    pub(crate) fn spelled_numbers(
        name: String,
        values: Vec<f64>,
        as_written: Vec<(f64, String)>,
    ) -> Self {
        Self { name, values: Values::Numbers { values, spellings: as_written.into() }, dates: None }
    }

    pub(crate) fn categories(name: String, categories: Categories) -> Self {
        Self { name, values: Values::Categories(categories), dates: None }
    }

    /// A column of dates, written in any form that a file may have; the empty string is missing.
    pub fn dates(
        name: impl Into<String>,
        values: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self> {
        let column = Self::text(name, values);
        match column.to_dates(None) {
            Ok(dates) => Ok(dates.into_owned()),
            Err((row, problem)) => {
                bail!(Data, "row {row}, column {}: {problem}", spelling::quoted(&column.name))
            }
        }
    }

    /// `codes` index `spellings` and their `times`, of which NaN is missing.
    pub(crate) fn spelled_dates(
        name: &str,
        codes: Vec<u32>,
        spellings: &[impl AsRef<str>],
        times: &[f64],
        order: Option<DateOrder>,
    ) -> Self {
        let named = (times.iter().zip(spellings).enumerate())
            .filter(|(_, (time, _))| !time.is_nan())
            .map(|(code, (&time, text))| (time, text.as_ref().to_owned(), code));
        let (categories, times) = Categories::sorted(codes, named.collect(), times.len());
        Self {
            dates: Some(Arc::new(Dates { times, order })),
            ..Self::categories(name.into(), categories)
        }
    }

    /// Whether it holds dates or times.
    pub fn is_dates(&self) -> bool {
        self.dates.is_some()
    }

    /// The seconds since 1970 of each row, NaN where missing, if it holds dates.
    pub fn as_dates(&self) -> Option<Vec<f64>> {
        let (times, categories) = (&self.dates.as_ref()?.times, self.to_categories());
        let time = |&code: &u32| times.get(code as usize).copied().unwrap_or(f64::NAN);
        Some(categories.codes.iter().map(time).collect())
    }

    pub(crate) fn date_order(&self) -> Option<DateOrder> {
        self.dates.as_ref()?.order
    }

    /// The column as dates, with `usual` to settle their order; or the first row that is none, and why.
    pub(crate) fn to_dates(
        &self,
        usual: Option<DateOrder>,
    ) -> Result<Cow<'_, Self>, (usize, String)> {
        if self.is_dates() {
            return Ok(Cow::Borrowed(self));
        }
        let categories = self.to_categories();
        let (levels, counts) = (&categories.levels, categories.counts());
        let is_used = |code: usize| counts[code] > 0 && !spelling::is_missing_number(&levels[code]);
        let problem = |code: usize, problem: &str| {
            let row = categories.codes.iter().take_while(|&&other| other as usize != code).count();
            (row, format!("{} {problem}", spelling::quoted(&levels[code])))
        };
        let read = |code: usize| Written::of(&levels[code]).filter(|_| is_used(code));
        let written: Vec<Option<Written>> = (0..levels.len()).map(read).collect();
        let (order, shown) = match Evidence::of(&written, usual) {
            Evidence::Indifferent(order) => (order, None),
            Evidence::Shown(order) => (order, Some(order)),
            Evidence::Ambiguous(code) => return Err(problem(code, AMBIGUOUS)),
        };
        let time = |code: usize| match written[code].and_then(|date| date.time(order)) {
            None if is_used(code) => Err(problem(code, "is not a date")),
            time => Ok(time.unwrap_or(f64::NAN)),
        };
        let times: Vec<f64> = (0..levels.len()).map(time).collect::<Result<_, _>>()?;
        Ok(Cow::Owned(Self::spelled_dates(
            &self.name,
            categories.codes.clone(),
            levels,
            &times,
            shown,
        )))
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match &self.values {
            Values::Numbers { values, .. } => values.len(),
            Values::Categories(categories) => categories.codes.len(),
        }
    }

    /// Whether a row has no value.
    pub fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numbers { values, .. } => values[row].is_nan(),
            Values::Categories(categories) => categories.codes[row] == Categories::MISSING,
        }
    }

    /// The values, if they are numbers.
    pub fn as_numbers(&self) -> Option<&[f64]> {
        match &self.values {
            Values::Numbers { values, .. } => Some(values),
            Values::Categories(_) => None,
        }
    }

    /// The values as categories. Numbers become one category each, named as they were written.
    pub fn to_categories(&self) -> Cow<'_, Categories> {
        let (values, spellings) = match &self.values {
            Values::Categories(categories) => return Cow::Borrowed(categories),
            Values::Numbers { values, spellings } => (values, spellings),
        };
        let (mut levels, mut known) = (Vec::new(), HashMap::default());
        let encode = |&value: &f64| {
            // Adding zero makes -0 and 0 one value.
            *known.entry((value + 0.0).to_bits()).or_insert_with(|| {
                let written = spellings.iter().find(|(spelled, _)| *spelled == value);
                let name = written.map_or_else(|| value.to_string(), |(_, text)| text.clone());
                levels.push((!value.is_nan()).then_some(name));
                levels.len() as u32 - 1
            })
        };
        let codes = values.iter().map(encode).collect();
        Cow::Owned(Categories::new(codes, levels))
    }

    /// The values as numbers, or the first row that holds something else, with its text.
    pub(super) fn to_numbers(&self) -> Result<Cow<'_, [f64]>, (usize, &str)> {
        let categories = match &self.values {
            Values::Numbers { values, .. } => return Ok(Cow::Borrowed(values)),
            Values::Categories(categories) => categories,
        };
        let numbers: Vec<_> =
            categories.levels.iter().map(|level| spelling::plain_number(level)).collect();
        let number = |(row, &code): (usize, &u32)| match numbers.get(code as usize) {
            Some(number) => number.ok_or((row, categories.levels[code as usize].as_str())),
            None => Ok(f64::NAN),
        };
        categories.codes.iter().enumerate().map(number).collect()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let values = match &self.values {
            Values::Numbers { values, spellings } => Values::Numbers {
                values: rows.iter().map(|&row| values[row]).collect(),
                spellings: spellings.clone(),
            },
            Values::Categories(Categories { codes, levels }) => Values::Categories(Categories {
                codes: rows.iter().map(|&row| codes[row]).collect(),
                levels: levels.clone(),
            }),
        };
        Self { name: self.name.clone(), values, dates: self.dates.clone() }
    }

    /// Keeps only `rows`, which rise.
    pub(super) fn keep(&mut self, rows: &[usize]) {
        match &mut self.values {
            Values::Numbers { values, .. } => super::split::keep(values, rows),
            Values::Categories(categories) => super::split::keep(&mut categories.codes, rows),
        }
    }

    /// These rows and then those of `below`: as numbers if these are and those can be.
    pub(super) fn stack(&self, below: &Self) -> Self {
        let name = self.name.clone();
        if let Values::Numbers { values, spellings } = &self.values
            && let Ok(more) = below.to_numbers()
        {
            return Self::spelled_numbers(name, [values, &*more].concat(), spellings.to_vec());
        }
        let (top, bottom) = (self.to_categories(), below.to_categories());
        if let Some(dates) = &self.dates
            && let Ok(below) = below.to_dates(dates.order)
            && let Some(more) = &below.dates
        {
            // The same spelling may be another day in each file.
            let times = [&*dates.times, &more.times].concat();
            let spellings: Vec<String> =
                times.iter().map(|&time| crate::dates::written(time)).collect();
            let (bottom, n_above) = (below.to_categories(), dates.times.len() as u32);
            let moved = bottom.codes.iter().map(|code| code.saturating_add(n_above));
            let codes = top.codes.iter().copied().chain(moved).collect();
            return Self::spelled_dates(&name, codes, &spellings, &times, dates.order);
        }
        Self::text(name, top.iter().chain(bottom.iter()).map(Option::unwrap_or_default))
    }
}
