//! Deciding whether a column holds numbers or categories, from its distinct spellings.

use foldhash::HashMap;
use ml_core::{Error, Result, error};
use unicode_normalization::UnicodeNormalization;

use super::cells::{Dictionary, MAX_SPELLINGS};
use crate::spelling::{self, DecimalMark, quoted};
use crate::{Categories, Column};

/// At most this many distinct numbers can be grades or labels, beside a word such as `5+`.
const FEW_NUMBERS: usize = 20;
/// More spellings than this are codes or free text, in which letter case may matter.
const MAX_UNIFIED: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Numbers,
    Categories,
}

/// What one spelling can mean.
#[derive(Clone, Copy)]
enum Meaning {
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
        if text.len() > 400
            || text.bytes().any(|byte| byte.is_ascii_alphabetic() && byte | 32 != b'e')
        {
            return Self::Word;
        }
        let [point, comma] =
            [DecimalMark::Point, DecimalMark::Comma].map(|mark| spelling::number(text, mark));
        if point.or(comma).is_some() { Self::Number(point, comma) } else { Self::Word }
    }
}

/// What is known of the whole file.
pub(super) struct Setting<'a> {
    pub(super) lines: &'a [u32],
    pub(super) separator: u8,
    /// The decimal mark that the user gave.
    pub(super) given_mark: Option<DecimalMark>,
    /// The one that the columns show, if they agree.
    pub(super) shown_mark: Option<DecimalMark>,
}

/// A column's spellings, with what each means and how many rows have it.
pub(super) struct Survey<'a> {
    name: &'a str,
    codes: &'a [u32],
    spellings: Vec<&'a str>,
    meanings: Vec<Meaning>,
    counts: Vec<usize>,
    kind: Kind,
    declared: bool,
}

impl<'a> Survey<'a> {
    pub(super) fn new(name: &'a str, cells: &'a Dictionary, declared: Option<Kind>) -> Self {
        let (codes, spellings) = (&cells.codes, cells.spellings());
        let mut counts = vec![0; spellings.len()];
        codes.iter().for_each(|&code| counts[code as usize] += 1);
        let meanings = spellings.iter().map(|text| Meaning::of(text)).collect();
        let mut survey = Self {
            name,
            codes,
            spellings,
            meanings,
            counts,
            kind: Kind::Numbers,
            declared: declared.is_some(),
        };
        survey.kind = declared.unwrap_or_else(|| survey.likely_kind());
        survey
    }

    /// The number of spellings that pass `test`, and of their rows.
    fn tally(&self, test: impl Fn(Meaning) -> bool) -> (usize, usize) {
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

    /// The decimal mark that more of the column's numbers need.
    pub(super) fn mark(&self) -> Option<DecimalMark> {
        let (_, points) = self.tally(|meaning| matches!(meaning, Meaning::Number(_, None)));
        let (_, commas) = self.tally(|meaning| matches!(meaning, Meaning::Number(None, _)));
        (self.kind == Kind::Numbers && points + commas > 0).then_some(if commas > points {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        })
    }

    /// The column, and a note if it is doubtful.
    pub(super) fn finish(&self, setting: &Setting<'_>) -> Result<(Column, Option<String>)> {
        match self.kind {
            Kind::Numbers => Ok((self.numbers(setting)?, None)),
            Kind::Categories => {
                let (categories, note) = self.categories(setting);
                Ok((Column::categories(self.name.into(), categories), note))
            }
        }
    }

    fn numbers(&self, setting: &Setting<'_>) -> Result<Column> {
        let mark = setting.given_mark.or(self.mark()).or(setting.shown_mark);
        let value = |(code, &meaning): (usize, &Meaning)| {
            let value = match (meaning, mark) {
                (Meaning::Missing, _) => Some(f64::NAN),
                (Meaning::Word, _) => None,
                (Meaning::Number(point, _), Some(DecimalMark::Point)) => point,
                (Meaning::Number(_, comma), Some(DecimalMark::Comma)) => comma,
                (Meaning::Number(point, comma), None) => {
                    // Semicolons separate fields where commas are decimal, and commas where points are.
                    let is_plain = setting.separator != b';' && !self.spellings[code].contains(',');
                    if point != comma && setting.separator != b',' && !is_plain {
                        let problem = "could have a decimal mark or grouped thousands; give the \
                                       decimal mark (--decimal point or --decimal comma)";
                        return Err(self.error(code, setting, problem));
                    }
                    point
                }
            };
            value.ok_or_else(|| self.error(code, setting, self.why_not_a_number(code)))
        };
        let numbers: Vec<f64> =
            self.meanings.iter().enumerate().map(value).collect::<Result<_>>()?;
        let spellings = (numbers.iter().zip(&self.spellings))
            .filter(|&(&number, text)| numbers.len() <= MAX_SPELLINGS && text.parse() == Ok(number))
            .map(|(&number, &text)| (number, text.to_owned()));
        let values = self.codes.iter().map(|&code| numbers[code as usize]).collect();
        Ok(Column::spelled_numbers(self.name.into(), values, spellings.collect()))
    }

    fn why_not_a_number(&self, code: usize) -> &'static str {
        match self.meanings[code] {
            Meaning::Number(..) => {
                "has another decimal mark than the rest of the column; correct it"
            }
            _ if self.spellings[code].parse::<f64>().is_ok() => {
                "is infinite; correct it or leave it empty"
            }
            _ if self.declared => {
                "is not a number, as this column must be; correct it or leave it empty"
            }
            _ => {
                "is not a number, unlike the rest of the column; correct it, leave it empty, or \
                 declare the column categorical (--categorical)"
            }
        }
    }

    /// The first line that has a spelling.
    fn line(&self, code: usize, setting: &Setting<'_>) -> u32 {
        setting.lines[self.codes.iter().take_while(|&&other| other as usize != code).count()]
    }

    fn error(&self, code: usize, setting: &Setting<'_>, problem: &str) -> Error {
        let (line, text) = (self.line(code, setting), quoted(self.spellings[code]));
        error!(Data, "line {line}, column {}: {text} {problem}", quoted(self.name))
    }

    /// The categories, and a note if they may not be what the user meant.
    fn categories(&self, setting: &Setting<'_>) -> (Categories, Option<String>) {
        let level = |text: &&str| match text.is_ascii() {
            true => (!spelling::is_missing(text)).then(|| text.to_string()),
            false => Some(text.nfc().collect()),
        };
        let mut levels: Vec<Option<String>> = self.spellings.iter().map(level).collect();
        let note = match self.declared {
            true => None,
            false => self.unify(&mut levels).or_else(|| self.mixture(setting)),
        };
        (Categories::new(self.codes.to_vec(), levels), note)
    }

    fn unify(&self, levels: &mut [Option<String>]) -> Option<String> {
        let twins = unify(levels, &self.counts)?;
        let (name, this, that) = (quoted(self.name), quoted(&twins.rare), quoted(&twins.usual));
        Some(match twins.are_merged {
            true => format!(
                "in column {name}, {this} is read as {that} (--categorical keeps them apart)"
            ),
            false => format!("column {name} has both {that} and {this}, which count as different"),
        })
    }

    /// Says why a column that is mostly numbers is categories.
    fn mixture(&self, setting: &Setting<'_>) -> Option<String> {
        let (_, number_rows) = self.tally(|meaning| matches!(meaning, Meaning::Number(..)));
        let word = self.meanings.iter().position(|meaning| matches!(meaning, Meaning::Word));
        let word = word.filter(|_| number_rows * 2 > self.codes.len())?;
        Some(format!(
            "column {} is read as categories, since its numbers are mixed with text such as {} on line {}",
            quoted(self.name),
            quoted(self.spellings[word]),
            self.line(word, setting)
        ))
    }
}

/// Two spellings that differ only in letter case or a full stop.
pub(super) struct Twins {
    pub(super) rare: String,
    pub(super) usual: String,
    pub(super) are_merged: bool,
}

/// Gives such words their commonest spelling, and returns the first pair. Codes such as `a` and `A`,
/// or `Aa` and `aa`, are too short for that to be safe.
pub(super) fn unify(levels: &mut [Option<String>], counts: &[usize]) -> Option<Twins> {
    if levels.len() > MAX_UNIFIED {
        return None;
    }
    let mut order: Vec<usize> = (0..levels.len()).collect();
    order.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
    let (mut commonest, mut twins) = (HashMap::default(), None);
    for code in order {
        let Some(level) = &mut levels[code] else { continue };
        let key = spelling::folded(level.trim_end_matches('.'));
        let are_merged = key.chars().count() > 2 || key == "no";
        let usual = commonest.entry(key).or_insert_with(|| level.clone());
        if usual != level {
            twins.get_or_insert(Twins { rare: level.clone(), usual: usual.clone(), are_merged });
            if are_merged {
                level.clone_from(usual);
            }
        }
    }
    twins
}
