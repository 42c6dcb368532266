//! A column of dates, in the order of day and month that it or its file shows.

use ml_core::Result;

use super::survey::{Meaning, Survey};
use super::{Habits, Kind};
use crate::Column;
use crate::dates::{AMBIGUOUS, DateOrder, Evidence, Written};
use crate::spelling::quoted;

impl Survey<'_> {
    /// Makes the column one of dates, if it is mostly that. Each other word is then an error.
    pub(super) fn find_dates(&mut self) {
        let must_be = matches!(self.kind, Kind::Dates(_));
        if !must_be && (self.is_declared || self.kind == Kind::Numbers) {
            return;
        }
        let most_strays = (self.spellings.len() / 10).max(3);
        let (mut dates, mut n_strays, mut stray_rows, mut whole_rows) = (Vec::new(), 0, 0, 0);
        for (code, text) in self.spellings.iter().enumerate() {
            let date = Written::of(text);
            match (date, self.meanings[code]) {
                (None, Meaning::Missing) => {}
                (None, _) => {
                    (n_strays, stray_rows) = (n_strays + 1, stray_rows + self.counts[code])
                }
                (Some(date), _) => whole_rows += usize::from(date.is_whole) * self.counts[code],
            }
            if !must_be && n_strays > most_strays {
                return;
            }
            dates.push(date);
        }
        if must_be || n_strays == 0 || whole_rows > stray_rows {
            self.dates = dates;
            self.kind = if must_be { self.kind } else { Kind::Dates(None) };
        }
    }

    /// The order that the column's own dates prove.
    pub(super) fn order(&self) -> Option<DateOrder> {
        if let Evidence::Shown(order) = Evidence::of(&self.dates, None) {
            Some(order)
        } else {
            None
        }
    }

    pub(super) fn dates(
        &self,
        habits: &Habits,
        trained: Option<DateOrder>,
    ) -> Result<(Column, Option<String>)> {
        let of_file = habits.given_order.or(habits.shown_order);
        let (order, is_shown) = match Evidence::of(&self.dates, of_file.or(trained)) {
            Evidence::Indifferent(order) => (order, false),
            Evidence::Shown(order) => (habits.given_order.unwrap_or(order), true),
            Evidence::Ambiguous(code) => return Err(self.error(code, AMBIGUOUS)),
        };
        let time = |(code, date): (usize, &Option<Written>)| match (date, self.meanings[code]) {
            (None, Meaning::Missing) => Ok(f64::NAN),
            (None, _) => Err(self.stray(code, "a date")),
            (Some(date), _) => date.time(order).ok_or_else(|| {
                self.error(
                    code,
                    &format!("is not a date with the {order}, as the others are; correct it"),
                )
            }),
        };
        let times: Vec<f64> = self.dates.iter().enumerate().map(time).collect::<Result<_>>()?;
        let needed_training = of_file.is_none()
            && trained.is_some()
            && matches!(Evidence::of(&self.dates, None), Evidence::Ambiguous(_));
        let note = needed_training.then(|| {
            format!(
                "column {} is read with the {order}, as in training (--dates changes that)",
                quoted(self.name)
            )
        });
        let order = is_shown.then_some(order);
        Ok((
            Column::spelled_dates(self.name, self.codes.to_vec(), &self.spellings, &times, order),
            note,
        ))
    }
}
