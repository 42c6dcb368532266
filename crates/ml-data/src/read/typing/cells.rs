//! One column's cells, before its type is decided.
//!
//! Cells are stored as codes into their distinct spellings, so that all the care about types is spent
//! once a spelling. A column that turns out to be many plain numbers skips the dictionary.

use ml_core::math;

use super::decimals;
use super::dictionary::Dictionary;
use super::fields::Fields;
use super::marks::{Marks, Role};
use crate::spelling::trim;

/// A dictionary of plain numbers gives way to the numbers at this many spellings.
pub(super) const MAX_SPELLINGS: usize = 128;
/// Or at this many, if some have a fraction and so are unlikely to be labels.
const MAX_FRACTION_SPELLINGS: usize = 24;

/// How to hold a column's cells at first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// In a dictionary, whatever they are.
    Spelled,
    /// In a dictionary, until they prove to be many plain numbers.
    Either,
    /// As numbers.
    Plain,
}

pub(crate) enum Cells {
    Coded(Dictionary, Spellings),
    Plain(Vec<f64>, Marks),
    /// Many plain numbers and something else, so the column must be read again as `Coded`.
    Irregular,
}

/// What all of a dictionary's spellings are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spellings {
    Whole,
    Numbers,
    /// Or they are to be kept, whatever they are.
    Anything,
}

impl Cells {
    /// With room for `n_rows`.
    pub(crate) fn new(form: Form, n_rows: usize) -> Self {
        let mut cells = match form {
            Form::Plain => Self::Plain(Vec::new(), Marks::default()),
            Form::Either => Self::Coded(Dictionary::default(), Spellings::Whole),
            Form::Spelled => Self::Coded(Dictionary::default(), Spellings::Anything),
        };
        cells.make_room(n_rows);
        cells
    }

    /// Makes room for `n_rows` in all.
    pub(crate) fn make_room(&mut self, n_rows: usize) {
        fn grow<T>(items: &mut Vec<T>, len: usize) {
            items.reserve_exact(len.saturating_sub(items.len()));
        }
        match self {
            Self::Coded(dictionary, _) => grow(&mut dictionary.codes, n_rows),
            Self::Plain(values, _) => grow(values, n_rows),
            Self::Irregular => {}
        }
    }

    pub(crate) fn missing(n_rows: usize) -> Self {
        let mut cells = Self::new(Form::Either, n_rows);
        (0..n_rows).for_each(|_| cells.push(""));
        cells
    }

    /// The form that suits the cells below these.
    pub(crate) fn form(&self) -> Form {
        match self {
            Self::Coded(_, Spellings::Anything) => Form::Spelled,
            Self::Coded(..) => Form::Either,
            Self::Plain(..) | Self::Irregular => Form::Plain,
        }
    }

    /// Adds numbers from a format that has types.
    #[cfg(feature = "parquet")]
    pub(crate) fn push_numbers(&mut self, numbers: &[f64]) {
        if self.form() == Form::Either {
            self.make_plain();
        }
        match self {
            Self::Plain(values, _)
                if !numbers.iter().fold(false, |any, n| any | n.is_infinite()) =>
            {
                values.extend_from_slice(numbers)
            }
            _ => numbers.iter().for_each(|number| self.push(&number.to_string())),
        }
    }

    /// Adds a finite number that was written with a decimal point.
    pub(crate) fn push_decimal(&mut self, number: f64) {
        let Self::Plain(values, marks) = self else { return self.push(&format!("{number:?}")) };
        values.push(number);
        marks.point = Role::Decimal;
    }

    /// Adds a run of cells. The usual ones take a path without branches.
    pub(crate) fn push_all(&mut self, fields: Fields<'_>) {
        let mut next = 0;
        while let Self::Coded(dictionary, _) = self {
            next = dictionary.push_known(fields, next);
            if next == fields.len {
                return;
            }
            self.push(trim(fields.get(next)));
            next += 1;
        }
        let Self::Plain(values, marks) = self else { return };
        // Until a point has proved to be decimal, each is looked at.
        let decimals = decimals::read(fields, marks.point == Role::Decimal);
        let decimals = &decimals[next..fields.len];
        if math::all_finite(decimals) {
            return values.extend_from_slice(decimals);
        }
        for (at, &value) in (next..).zip(decimals) {
            match if value.is_nan() { marks.read(trim(fields.get(at))) } else { Some(value) } {
                Some(value) => values.push(value),
                None => return *self = Self::Irregular,
            }
        }
    }

    pub(crate) fn push(&mut self, text: &str) {
        match self {
            Self::Plain(values, marks) => match marks.read(text) {
                Some(value) => values.push(value),
                None => *self = Self::Irregular,
            },
            Self::Coded(dictionary, spellings) => {
                if !dictionary.push(text) || *spellings == Spellings::Anything {
                    return;
                }
                *spellings = (*spellings).max(match Marks::default().read(text) {
                    Some(number) if number.fract().abs() > 0.0 => Spellings::Numbers,
                    Some(_) => Spellings::Whole,
                    None => Spellings::Anything,
                });
                match spellings {
                    Spellings::Whole if dictionary.len() > MAX_SPELLINGS => self.make_plain(),
                    Spellings::Numbers if dictionary.len() > MAX_FRACTION_SPELLINGS => {
                        self.make_plain()
                    }
                    _ => {}
                }
            }
            Self::Irregular => {}
        }
    }

    /// Adds the cells `below` these.
    pub(crate) fn append(&mut self, mut below: Self) {
        match (&mut *self, below) {
            (Self::Coded(above, _), first) if above.codes.is_empty() => return *self = first,
            (Self::Coded(above, spellings), Self::Coded(below, more)) => {
                *spellings = (*spellings).max(more);
                return above.append(below);
            }
            (_, other) => below = other,
        }
        self.make_plain();
        below.make_plain();
        let (Self::Plain(values, marks), Self::Plain(more, others)) = (&mut *self, below) else {
            return *self = Self::Irregular;
        };
        values.extend(more);
        (marks.point, marks.comma) = (marks.point.max(others.point), marks.comma.max(others.comma));
    }

    /// Turns a dictionary of plain numbers into the numbers.
    fn make_plain(&mut self) {
        let Self::Coded(dictionary, _) = self else { return };
        let mut marks = Marks::default();
        let numbers = dictionary.spellings().into_iter().map(|text| marks.read(text));
        if let Some(numbers) = numbers.collect::<Option<Vec<f64>>>() {
            let mut values = Vec::with_capacity(dictionary.codes.capacity());
            values.extend(dictionary.codes.iter().map(|&code| numbers[code as usize]));
            *self = Self::Plain(values, marks);
        }
    }
}
