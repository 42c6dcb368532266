//! One date or time, as people and programs write it.

use jiff::civil::Date;

use super::{DAY, DateOrder, MONTHS, WEEKDAYS};

const FILLERS: [&str; 7] = ["t", "at", "of", "st", "nd", "rd", "th"];

/// Other years are codes, or stand for "never", as 9999 does.
const YEARS: std::ops::RangeInclusive<u32> = 1500..=2500;

/// What one spelling can mean.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    /// Seconds since 1970 in each [`DateOrder`]; at least one exists.
    times: [Option<f64>; 3],
    /// Whether it has a day, a month and a year, and so is unlikely to be anything else.
    #[cfg_attr(not(feature = "csv"), allow(dead_code, reason = "only readers guess types"))]
    pub(crate) is_whole: bool,
    /// Whether its parts are joined by full stops, as only those who put the day first do.
    pub(crate) is_dotted: bool,
}

#[derive(Clone, Copy)]
enum Token {
    /// A number and how many digits it has.
    Digits(u32, usize),
    Month(u32),
}

impl Written {
    pub(crate) fn of(text: &str) -> Option<Self> {
        if text.len() > 64 {
            return None;
        }
        let text = text.replace(['\u{a0}', '\u{202f}'], " ").to_ascii_lowercase();
        let (date, clock) = match text.find(':') {
            Some(colon) => {
                let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
                (date, Some(clock(&text[date.len()..])?))
            }
            None => (text.as_str(), None),
        };
        let (days, is_whole) = match date.is_empty() {
            true => ([clock.map(|_| 0.0); 3], false),
            false => days(date)?,
        };
        let times = days.map(|days| Some(days? * DAY + clock.unwrap_or(0.0)));
        let is_dotted = date.contains('.');
        times.iter().any(Option::is_some).then_some(Self { times, is_whole, is_dotted })
    }

    pub(crate) fn time(&self, order: DateOrder) -> Option<f64> {
        self.times[order as usize]
    }
}

/// Days since 1970 in each order, and whether the date is whole.
fn days(text: &str) -> Option<([Option<f64>; 3], bool)> {
    use Token::{Digits, Month};
    let is_joined = text.contains(['-', '/', '.']);
    let whole = |year, month, day| Some(([day_number(year, month, day); 3], true));
    let partial = |year, month, day| Some(([day_number(year, month, day); 3], false));
    match *tokens(text)? {
        [Digits(year, 4), Digits(month, ..=2), Digits(day, ..=2)] if is_joined => {
            whole(year, month, day)
        }
        [Digits(year, 4), Month(month), Digits(day, ..=2)] => whole(year, month, day),
        [Digits(day, ..=2), Month(month), Digits(year, 2 | 4)]
        | [Month(month), Digits(day, ..=2), Digits(year, 2 | 4)] => {
            whole(with_century(year), month, day)
        }
        // `1.2.10` is a version.
        [Digits(_, a), Digits(_, b), Digits(_, 2)] if text.contains('.') && a + b < 4 => None,
        [Digits(a, n_first @ ..=2), Digits(b, ..=2), Digits(c, n_last @ (2 | 4))] if is_joined => {
            let year = with_century(c);
            let year_first = day_number(with_century(a), b, c).filter(|_| n_first + n_last == 4);
            Some(([day_number(year, b, a), day_number(year, a, b), year_first], true))
        }
        [Digits(year, 4), Digits(month, 2)] | [Digits(month, ..=2), Digits(year, 4)]
            if text.contains(['-', '/']) =>
        {
            partial(year, month, 1)
        }
        [Month(month), Digits(year, 4)] | [Digits(year, 4), Month(month)] => {
            partial(year, month, 1)
        }
        [Digits(all, 8)] => partial(all / 10_000, all / 100 % 100, all % 100),
        _ => None,
    }
}

fn tokens(text: &str) -> Option<Vec<Token>> {
    let alike = |a: &u8, b: &u8| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    };
    let mut tokens = Vec::with_capacity(3);
    for run in text.as_bytes().chunk_by(alike) {
        let run = str::from_utf8(run).ok()?;
        let shortens = |name: &&str| run.len() >= 3 && name.starts_with(run);
        if run.starts_with(|c: char| c.is_ascii_digit()) {
            tokens.push(Token::Digits(run.parse().ok()?, run.len()));
        } else if let Some(month) = MONTHS.iter().position(shortens) {
            tokens.push(Token::Month(month as u32 + 1));
        } else if !(" ,-/.".contains(run)
            || FILLERS.contains(&run)
            || WEEKDAYS.iter().any(shortens))
        {
            return None;
        }
    }
    Some(tokens)
}

/// Two digits are a year from 1950 to 2049.
fn with_century(year: u32) -> u32 {
    match year {
        0..50 => 2000 + year,
        50..100 => 1900 + year,
        _ => year,
    }
}

fn day_number(year: u32, month: u32, day: u32) -> Option<f64> {
    let year = YEARS.contains(&year).then_some(year as i16)?;
    let date = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(date.duration_since(super::EPOCH).as_secs_f64() / DAY)
}

/// The seconds after midnight, in UTC if there is an offset, of a time such as `2:05:30.5 pm +01:00`.
fn clock(text: &str) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(text.len());
    let mut parts = text[..end].splitn(3, ':');
    let (hour, minute) = (parts.next()?, parts.next()?);
    let (hour, minute): (u8, u8) =
        (hour.parse().ok()?, minute.parse().ok().filter(|_| minute.len() == 2)?);
    let second: f64 = parts.next().unwrap_or("0").parse().ok()?;
    let rest = text[end..].trim_start();
    let half = |names: [&str; 2]| names.iter().find_map(|name| rest.strip_prefix(name));
    let (hour, zone) = match (half(["am", "a.m."]), half(["pm", "p.m."])) {
        (Some(zone), _) if hour <= 12 => (hour % 12, zone),
        (_, Some(zone)) if hour <= 12 => (hour % 12 + 12, zone),
        _ => (hour, rest),
    };
    let seconds = f64::from(hour) * 3600.0 + f64::from(minute) * 60.0 + second;
    (minute < 60 && second < 61.0 && seconds < DAY + 1.0).then_some(seconds - offset(zone)?)
}

fn offset(zone: &str) -> Option<f64> {
    let zone = zone.trim().trim_start_matches("utc").trim_start_matches("gmt");
    if matches!(zone, "" | "z") {
        return Some(0.0);
    }
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let number: u16 = digits.parse().ok().filter(|_| digits.len() <= 4)?;
    let minutes = if digits.len() <= 2 { number * 60 } else { number / 100 * 60 + number % 100 };
    Some(f64::from(minutes) * if zone.starts_with('-') { -60.0 } else { 60.0 })
}
