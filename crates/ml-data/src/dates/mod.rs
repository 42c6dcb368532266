//! Dates and times: how a column's spellings are read, how one is written, and the features that they give.

mod parse;
mod parts;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};
pub(crate) use parse::Written;
pub(crate) use parts::DatePart;
use serde::{Deserialize, Serialize};

const DAY: f64 = 86_400.0;
const EPOCH: Date = date(1970, 1, 1);
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// What follows a spelling that could be either of two dates, in an error.
pub(crate) const AMBIGUOUS: &str = "could have the day or the month first; give the order \
                                    (--dates day-first, month-first or year-first)";

/// The order of the parts of a date such as `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
    /// Year, month, day.
    YearFirst,
}

impl std::fmt::Display for DateOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["day first", "month first", "year first"][*self as usize])
    }
}

/// What some dates show of their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// Every order that fits gives the same dates, and this is one.
    Indifferent(DateOrder),
    /// This order fits better than the others.
    Shown(DateOrder),
    /// The spelling at this place differs between orders that fit equally well.
    Ambiguous(usize),
}

impl Evidence {
    /// Weighs the orders. `usual` settles a tie.
    pub(crate) fn of(dates: &[Option<Written>], usual: Option<DateOrder>) -> Self {
        use DateOrder::{DayFirst, MonthFirst, YearFirst};
        let times = |order| dates.iter().flatten().filter_map(move |date| date.time(order));
        let counted = [DayFirst, MonthFirst, YearFirst].map(|order| (order, times(order).count()));
        let most = counted.iter().map(|&(_, count)| count).max();
        let mut fitting: Vec<DateOrder> =
            counted.iter().filter(|&&(_, count)| Some(count) == most).map(|fit| fit.0).collect();
        if let Some(usual) = usual.filter(|usual| fitting.contains(usual)) {
            fitting = vec![usual];
        }
        // `31/01/24` could be in 2031, but then the column's days would spread over decades.
        let span =
            |order| times(order).fold(f64::MIN, f64::max) - times(order).fold(f64::MAX, f64::min);
        if fitting.len() > 1 && span(YearFirst) >= span(fitting[0]) {
            fitting.retain(|&order| order != YearFirst);
        }
        let first_that_differs = |orders: &[DateOrder]| {
            let differs =
                |date: Written| orders.iter().any(|&o| date.time(o) != date.time(orders[0]));
            dates.iter().position(|date| date.is_some_and(differs))
        };
        let order = fitting[0];
        match first_that_differs(&fitting) {
            Some(place) if dates[place].is_some_and(|date| date.is_dotted) => Self::Shown(order),
            Some(place) => Self::Ambiguous(place),
            None if order == YearFirst || first_that_differs(&[DayFirst, MonthFirst]).is_some() => {
                Self::Shown(order)
            }
            None => Self::Indifferent(order),
        }
    }
}

/// The date and time, `seconds` after the start of 1970.
fn civil(seconds: f64) -> Option<DateTime> {
    let millis = SignedDuration::from_millis((seconds * 1e3).round() as i64);
    DateTime::from(EPOCH).checked_add(millis).ok().filter(|_| seconds.is_finite())
}

/// `seconds` since 1970 as `2024-01-31`, with the time if it is not midnight.
pub fn written(seconds: f64) -> String {
    match civil(seconds) {
        Some(moment) if seconds % DAY == 0.0 => moment.date().to_string(),
        Some(moment) => format!("{} {}", moment.date(), moment.time()),
        None => format!("{seconds} s after 1970"),
    }
}
