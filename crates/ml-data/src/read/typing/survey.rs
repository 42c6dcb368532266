//! Deciding whether a column holds numbers, dates or categories, from its distinct spellings.

use ml_core::{Error, Result, error};

use super::dictionary::Dictionary;
use super::{Habits, Kind};
use crate::Column;
use crate::dates::Written;
use crate::read::plan::Planned;
use crate::spelling::{self, DecimalMark, quoted};

/// At most this many distinct numbers can be grades or labels, beside a word such as `5+`.
const FEW_NUMBERS: usize = 20;

/// What one spelling can mean.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Missing,
    Word,
    /// The value with a decimal point and with a decimal comma; at least one exists.
    Number(Option<f64>, Option<f64>),
}

impl Meaning {
    fn of(text: &str) -> Self {
        if spelling::is_missing_number(text) {
            return Self::Missing;
        }
        let is_letter = |byte: u8| byte.is_ascii_alphabetic() && byte | 32 != b'e';
        if text.len() > 400 || spelling::without_currency(text).0.bytes().any(is_letter) {
            return Self::Word;
        }
        let [point, comma] =
            [DecimalMark::Point, DecimalMark::Comma].map(|mark| spelling::number(text, mark));
        if point.or(comma).is_some() { Self::Number(point, comma) } else { Self::Word }
    }
}

/// A column's spellings, with what each means and how many rows have it.
pub(super) struct Survey<'a> {
    pub(super) name: &'a str,
    pub(super) codes: &'a [u32],
    lines: &'a [u32],
    pub(super) spellings: Vec<&'a str>,
    pub(super) meanings: Vec<Meaning>,
    /// Each spelling as a date, if the column holds dates.
    pub(super) dates: Vec<Option<Written>>,
    pub(super) counts: Vec<usize>,
    pub(super) kind: Kind,
    pub(super) is_declared: bool,
}

impl<'a> Survey<'a> {
    /// The spellings in `missing` count as empty cells.
    pub(super) fn new(
        planned: &'a Planned,
        cells: &'a Dictionary,
        lines: &'a [u32],
        missing: &[String],
    ) -> Self {
        let (codes, mut spellings) = (&cells.codes, cells.spellings());
        for text in &mut spellings {
            if missing.iter().any(|word| word.eq_ignore_ascii_case(text)) {
                *text = "";
            }
        }
        let mut counts = vec![0; spellings.len()];
        codes.iter().for_each(|&code| counts[code as usize] += 1);
        let meanings = match planned.declared {
            Some(Kind::Categories) => Vec::new(),
            _ => spellings.iter().map(|text| Meaning::of(text)).collect(),
        };
        let mut survey = Self {
            name: &planned.name,
            codes,
            lines,
            spellings,
            meanings,
            dates: Vec::new(),
            counts,
            kind: Kind::Categories,
            is_declared: planned.declared.is_some(),
        };
        survey.kind = planned.declared.unwrap_or_else(|| survey.likely_kind());
        survey.find_dates();
        survey
    }

    /// The number of spellings that pass `test`, and of their rows.
    pub(super) fn tally(&self, test: impl Fn(Meaning) -> bool) -> (usize, usize) {
        let passing = self.meanings.iter().zip(&self.counts).filter(|(meaning, _)| test(**meaning));
        passing.fold((0, 0), |(spellings, rows), (_, count)| (spellings + 1, rows + count))
    }

    /// Numbers with a few words among them are still numbers, and each word is then an error.
    fn likely_kind(&self) -> Kind {
        let (n_numbers, number_rows) = self.tally(|meaning| matches!(meaning, Meaning::Number(..)));
        let (n_words, word_rows) = self.tally(|meaning| matches!(meaning, Meaning::Word));
        let few_words = n_words <= (n_numbers / 10).max(3);
        let words_are_grades =
            n_numbers <= FEW_NUMBERS && word_rows >= n_words * (self.codes.len() / 100).max(3);
        let mostly_numbers = number_rows > word_rows || n_numbers > FEW_NUMBERS;
        if n_words == 0 || (few_words && mostly_numbers && !words_are_grades) {
            Kind::Numbers
        } else {
            Kind::Categories
        }
    }

    /// The column, and a note if it is doubtful.
    pub(super) fn finish(&self, habits: &Habits) -> Result<(Column, Option<String>)> {
        match self.kind {
            Kind::Numbers => Ok((self.numbers(habits)?, self.mixed_units())),
            Kind::Categories => Ok(self.categories()),
            Kind::Dates(trained) => self.dates(habits, trained),
        }
    }

    /// A spelling and the first line that has it, for a message.
    pub(super) fn example(&self, code: usize) -> String {
        format!("{} on line {}", quoted(self.spellings[code]), self.line(code))
    }

    fn line(&self, code: usize) -> u32 {
        self.lines[self.codes.iter().take_while(|&&other| other as usize != code).count()]
    }

    pub(super) fn error(&self, code: usize, problem: &str) -> Error {
        let (line, text) = (self.line(code), quoted(self.spellings[code]));
        error!(Data, "line {line}, column {}: {text} {problem}", quoted(self.name))
    }

    /// The error for a spelling that is not `what` the column holds.
    pub(super) fn stray(&self, code: usize, what: &str) -> Error {
        let problem = match self.is_declared {
            true => format!(
                "is not {what}, as this column must be; correct it, or declare it missing (--missing)"
            ),
            false => format!(
                "is not {what}, unlike the rest of the column; correct it, declare it missing \
                 (--missing), or declare the column categorical (--categorical)"
            ),
        };
        self.error(code, &problem)
    }
}
