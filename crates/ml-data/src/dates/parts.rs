//! The features that a column of dates gives: the time that has passed, and its place in each cycle.

use serde::{Deserialize, Serialize};

use super::{DAY, DateOrder, MONTHS, WEEKDAYS, civil, written};
use crate::{Categories, Column};

const HOUR: f64 = 3600.0;
/// A cycle needs this many rows for each of its steps.
const ROWS_A_STEP: usize = 10;

/// One feature of a column of dates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DatePart {
    pub(crate) column: String,
    /// The order of day and month in training, if it mattered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) order: Option<DateOrder>,
    part: Part,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    /// Since this many seconds after 1970.
    DaysSince(f64),
    HoursSince(f64),
    Month,
    Weekday,
    Hour,
}

impl DatePart {
    /// The parts that `times` can teach: a cycle only if they go round it, and have the rows for it.
    pub(crate) fn of(column: &Column, times: &[f64]) -> Vec<Self> {
        let present = || times.iter().copied().filter(|time| !time.is_nan());
        let first = present().reduce(f64::min).unwrap_or(0.0);
        let (span, n_rows) = (present().fold(first, f64::max) - first, present().count());
        let midnight = (first / DAY).floor() * DAY;
        // The weekday on which a month starts or ends means nothing.
        let is_monthly = || {
            let mut days = present().filter_map(civil).map(|moment| moment.date());
            days.all(|day| day.day() == 1 || day == day.last_of_month())
        };
        let has_times = span < 2.0 * DAY && present().any(|time| time % DAY != 0.0);
        let mut parts =
            vec![if has_times { Part::HoursSince(midnight) } else { Part::DaysSince(midnight) }];
        for (part, n_steps, least_days) in
            [(Part::Month, 12, 330.0), (Part::Weekday, 7, 14.0), (Part::Hour, 24, 2.0)]
        {
            let is_taught = span >= least_days * DAY
                && n_rows >= n_steps * ROWS_A_STEP
                && present().any(|time| part.step(time) != part.step(first))
                && !(matches!(part, Part::Weekday) && is_monthly());
            parts.extend(is_taught.then_some(part));
        }
        let (column, order) = (column.name(), column.date_order());
        parts.into_iter().map(|part| Self { column: column.into(), order, part }).collect()
    }

    pub(crate) fn is_cycle(&self) -> bool {
        matches!(self.part, Part::Month | Part::Weekday | Part::Hour)
    }

    /// The feature at each of `times`, as a column named like `sold (month)`.
    pub(crate) fn values(&self, times: &[f64]) -> Column {
        let name = |what: &str| format!("{} ({what})", self.column);
        let elapsed = |unit: &str, since: f64, seconds: f64| {
            // Times without a date are on the first day of 1970.
            let what = if since == 0.0 && seconds == HOUR {
                unit.into()
            } else {
                format!("{unit} since {}", written(since))
            };
            Column::numbers(
                name(&what),
                Vec::from_iter(times.iter().map(|time| (time - since) / seconds)),
            )
        };
        let short = |names: &[&str]| {
            names.iter().map(|name| name[..1].to_uppercase() + &name[1..3]).collect()
        };
        let (what, levels): (_, Vec<String>) = match self.part {
            Part::DaysSince(since) => return elapsed("days", since, DAY),
            Part::HoursSince(since) => return elapsed("hours", since, HOUR),
            Part::Month => ("month", short(&MONTHS)),
            Part::Weekday => ("weekday", short(&WEEKDAYS)),
            Part::Hour => ("hour", (0..24).map(|hour| format!("{hour:02}")).collect()),
        };
        let codes = times.iter().map(|&time| self.part.step(time).unwrap_or(Categories::MISSING));
        Column::categories(name(what), Categories::in_order(codes.collect(), levels))
    }
}

impl Part {
    /// The place of a time in this cycle, from 0.
    fn step(self, time: f64) -> Option<u32> {
        let moment = civil(time)?;
        Some(match self {
            Self::Month => moment.month() - 1,
            Self::Weekday => moment.weekday().to_monday_zero_offset(),
            _ => moment.hour(),
        } as u32)
    }
}
