//! Giving columns their types. A column is held as `cells`, and its distinct spellings are then
//! looked over (`survey`), in the light of what the other columns show of the file's habits.

mod categories;
mod cells;
mod dates;
mod decimals;
mod dictionary;
mod fields;
mod marks;
mod numbers;
mod survey;

use ml_core::Result;
use rayon::prelude::*;

pub(super) use self::categories::unify;
pub(super) use self::cells::{Cells, Form};
pub(super) use self::fields::{Fields, RUN, SHORT};
use self::marks::{Marks, Role};
use self::survey::Survey;
use super::Reader;
use super::plan::Plan;
use crate::Column;
use crate::dates::DateOrder;
use crate::spelling::{self, DecimalMark};

/// A column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Numbers,
    Categories,
    /// With the order that they had in training, if they showed one.
    Dates(Option<DateOrder>),
}

/// How a file writes its values: what the user said, and what its columns show if they agree.
pub(super) struct Habits {
    separator: Option<u8>,
    missing: Vec<String>,
    given_mark: Option<DecimalMark>,
    shown_mark: Option<DecimalMark>,
    given_order: Option<DateOrder>,
    shown_order: Option<DateOrder>,
}

impl Habits {
    pub(super) fn new(reader: &Reader, separator: Option<u8>) -> Self {
        Self {
            separator,
            missing: reader.missing.clone(),
            // A format with types has its numbers written out with points.
            given_mark: separator.and(reader.decimal),
            shown_mark: separator.is_none().then_some(DecimalMark::Point),
            given_order: reader.dates,
            shown_order: None,
        }
    }

    /// The places of the columns whose cells must be read again, as they are spelled.
    pub(super) fn doubtful(&self, columns: &[Cells]) -> Vec<usize> {
        let is_comma_number = |text: &&str| {
            text.contains(',') && spelling::number(text, DecimalMark::Comma).is_some()
        };
        let has_commas = |cells: &Cells| match cells {
            Cells::Plain(_, marks) => marks.comma != Role::Absent,
            Cells::Coded(dictionary, _) => dictionary.spellings().iter().any(is_comma_number),
            Cells::Irregular => true,
        };
        let points_may_group =
            std::cell::LazyCell::new(|| match (self.given_mark, self.separator) {
                (Some(given), _) => given == DecimalMark::Comma,
                (None, None) => false,
                (None, Some(separator)) => {
                    separator == b';'
                        || self.shown_mark == Some(DecimalMark::Comma)
                        || columns.iter().any(has_commas)
                }
            });
        let is_doubtful = |cells: &Cells| match *cells {
            Cells::Irregular => true,
            Cells::Coded(..)
            | Cells::Plain(_, Marks { point: Role::Absent, comma: Role::Absent }) => false,
            Cells::Plain(_, Marks { point: Role::Ambiguous, comma: Role::Absent }) => {
                *points_may_group
            }
            Cells::Plain(_, marks) => marks
                .shown()
                .is_none_or(|shown| self.given_mark.is_some_and(|given| given != shown)),
        };
        (0..columns.len()).filter(|&slot| is_doubtful(&columns[slot])).collect()
    }

    /// Types the columns, none of which is doubtful, and adds to `notes`.
    pub(super) fn columns(
        &mut self,
        mut cells: Vec<Cells>,
        plan: &Plan,
        lines: &[u32],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Column>> {
        enum Pending<'a> {
            Done(Column, Marks),
            Surveyed(Survey<'a>),
        }
        let pending: Vec<Pending<'_>> = (cells.par_iter_mut().zip(&plan.columns))
            .map(|(cells, planned)| match cells {
                Cells::Coded(dictionary, _) => {
                    Pending::Surveyed(Survey::new(planned, dictionary, lines, &self.missing))
                }
                Cells::Plain(values, marks) => {
                    // Its room was a guess.
                    values.shrink_to_fit();
                    Pending::Done(Column::numbers(&planned.name, std::mem::take(values)), *marks)
                }
                Cells::Irregular => unreachable!("irregular columns were read again"),
            })
            .collect();
        let marks = pending.iter().filter_map(|column| match column {
            Pending::Done(_, marks) => marks.shown(),
            Pending::Surveyed(survey) => survey.mark(),
        });
        if self.separator.is_some() {
            self.shown_mark = agreed(self.shown_mark.into_iter().chain(marks));
        }
        let orders = pending.iter().filter_map(|column| match column {
            Pending::Done(..) => None,
            Pending::Surveyed(survey) => survey.order(),
        });
        self.shown_order = agreed(self.shown_order.into_iter().chain(orders));

        let finish = |column| match column {
            Pending::Done(column, _) => Ok((column, None)),
            Pending::Surveyed(survey) => survey.finish(self),
        };
        // Collected in two steps, so that the error is the first column's on any number of threads.
        let typed: Vec<Result<_>> = pending.into_par_iter().map(finish).collect();
        let (columns, remarks): (Vec<_>, Vec<_>) = typed.into_iter().collect::<Result<_>>()?;
        notes.extend(remarks.into_iter().flatten());
        Ok(columns)
    }
}

fn agreed<T: Copy + PartialEq>(mut opinions: impl Iterator<Item = T>) -> Option<T> {
    opinions.next().filter(|&first| opinions.all(|opinion| opinion == first))
}
