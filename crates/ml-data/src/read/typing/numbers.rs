//! A column of numbers, in the decimal mark that it or its file shows.

use ml_core::{Error, Result};

use super::cells::MAX_SPELLINGS;
use super::survey::{Meaning, Survey};
use super::{Habits, Kind};
use crate::Column;
use crate::spelling::{self, DecimalMark, quoted};

impl Survey<'_> {
    /// The decimal mark that more of the column's numbers need.
    pub(super) fn mark(&self) -> Option<DecimalMark> {
        let (_, points) = self.tally(|meaning| matches!(meaning, Meaning::Number(_, None)));
        let (_, commas) = self.tally(|meaning| matches!(meaning, Meaning::Number(None, _)));
        let mark = if commas > points { DecimalMark::Comma } else { DecimalMark::Point };
        (self.kind == Kind::Numbers && points + commas > 0).then_some(mark)
    }

    pub(super) fn numbers(&self, habits: &Habits) -> Result<Column> {
        let mark = habits.given_mark.or(self.mark()).or(habits.shown_mark);
        let value = |(code, &meaning): (usize, &Meaning)| {
            let value = match (meaning, mark) {
                (Meaning::Missing, _) => Some(f64::NAN),
                (Meaning::Word, _) => None,
                (Meaning::Number(point, _), Some(DecimalMark::Point)) => point,
                (Meaning::Number(_, comma), Some(DecimalMark::Comma)) => comma,
                (Meaning::Number(point, comma), None) => {
                    // Semicolons separate fields where commas are decimal, and commas where points are.
                    let is_plain =
                        habits.separator != Some(b';') && !self.spellings[code].contains(',');
                    if point != comma && habits.separator != Some(b',') && !is_plain {
                        let problem = "could have a decimal mark or grouped thousands; give the \
                                       decimal mark (--decimal point or --decimal comma)";
                        return Err(self.error(code, problem));
                    }
                    point
                }
            };
            value.ok_or_else(|| self.not_a_number(code))
        };
        let numbers: Vec<f64> =
            self.meanings.iter().enumerate().map(value).collect::<Result<_>>()?;
        let spellings = (numbers.iter().zip(&self.spellings))
            .filter(|&(&number, text)| numbers.len() <= MAX_SPELLINGS && text.parse() == Ok(number))
            .map(|(&number, &text)| (number, text.to_owned()));
        let values = self.codes.iter().map(|&code| numbers[code as usize]).collect();
        Ok(Column::spelled_numbers(self.name.into(), values, spellings.collect()))
    }

    fn not_a_number(&self, code: usize) -> Error {
        match self.meanings[code] {
            Meaning::Number(..) => {
                self.error(code, "has another decimal mark than the rest of the column; correct it")
            }
            _ if self.spellings[code].parse::<f64>().is_ok() => {
                self.error(code, "is infinite; correct it, or declare it missing (--missing)")
            }
            _ => self.stray(code, "a number"),
        }
    }

    /// Says so if the column has two currencies, or percentages beside numbers too large to be shares.
    pub(super) fn mixed_units(&self) -> Option<String> {
        let has_percents = self.spellings.iter().any(|text| text.ends_with('%'));
        let unit = |code: usize| match (self.spellings[code], self.meanings[code]) {
            (text, _) if text.ends_with('%') => Some("%"),
            (_, Meaning::Number(point, comma)) if has_percents => {
                point.or(comma).filter(|value| value.abs() > 1.0).map(|_| "")
            }
            (text, _) => spelling::without_currency(text).1,
        };
        let mut units = (0..self.spellings.len()).filter_map(|code| Some((code, unit(code)?)));
        let (first, usual) = units.next()?;
        let (other, _) = units.find(|&(_, unit)| unit != usual)?;
        let (name, first, other) = (quoted(self.name), self.example(first), self.example(other));
        let outcome = if has_percents { "1% is read as 0.01" } else { "nothing is converted" };
        Some(format!("column {name} has both {first} and {other}; {outcome}"))
    }
}
