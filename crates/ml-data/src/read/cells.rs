//! One column's cells, before its type is decided.
//!
//! Cells are stored as codes into their distinct spellings, so that all the care about types is spent
//! once a spelling. A column that turns out to be many plain numbers skips the dictionary.

use foldhash::HashMap;

use crate::spelling::plain_number;

/// A dictionary of plain numbers gives way to the numbers at this many spellings.
pub(super) const MAX_SPELLINGS: usize = 128;
/// Or at this many, if some have a fraction and so are unlikely to be labels.
const MAX_FRACTION_SPELLINGS: usize = 24;

pub(super) enum Cells {
    Coded(Dictionary),
    Plain(Vec<f64>, Points),
    /// Many plain numbers and something else, so the column must be read again as `Coded`.
    Irregular,
}

/// What the points in plain numbers show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Points {
    None,
    /// All could group thousands, as in `1.234`.
    Ambiguous,
    Decimal,
}

impl Points {
    fn of(number: &str) -> Self {
        match number.trim_start_matches(['-', '+']).split_once('.') {
            None => Self::None,
            Some(_) if !number.ends_with(|c: char| c.is_ascii_digit()) => Self::None,
            Some((whole, fraction))
                if fraction.len() == 3
                    && (1..=3).contains(&whole.len())
                    && !whole.starts_with('0') =>
            {
                Self::Ambiguous
            }
            Some(_) => Self::Decimal,
        }
    }
}

#[derive(Default)]
pub(super) struct Dictionary {
    pub(super) codes: Vec<u32>,
    known: HashMap<Box<str>, u32>,
    may_be_plain: bool,
    has_fractions: bool,
}

impl Dictionary {
    /// The distinct spellings, by code.
    pub(super) fn spellings(&self) -> Vec<&str> {
        let mut spellings = vec![""; self.known.len()];
        self.known.iter().for_each(|(text, &code)| spellings[code as usize] = text);
        spellings
    }

    fn to_plain(&self) -> Option<(Vec<f64>, Points)> {
        let spellings = self.spellings();
        let numbers: Vec<f64> =
            spellings.iter().map(|text| plain_number(text)).collect::<Option<_>>()?;
        let points = spellings.into_iter().map(Points::of).max().unwrap_or(Points::None);
        Some((self.codes.iter().map(|&code| numbers[code as usize]).collect(), points))
    }

    fn append(&mut self, below: Self) {
        let mut spellings: Vec<_> = below.known.into_iter().collect();
        spellings.sort_unstable_by_key(|&(_, code)| code);
        let recode = |(text, _)| {
            let next = self.known.len() as u32;
            *self.known.entry(text).or_insert(next)
        };
        let codes: Vec<u32> = spellings.into_iter().map(recode).collect();
        self.codes.extend(below.codes.iter().map(|&code| codes[code as usize]));
    }
}

impl Cells {
    pub(super) fn new(may_be_plain: bool) -> Self {
        Self::Coded(Dictionary { may_be_plain, ..Dictionary::default() })
    }

    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        match self {
            Self::Plain(values, points) => match plain_number(text) {
                Some(value) => {
                    values.push(value);
                    if *points != Points::Decimal && text.as_bytes().contains(&b'.') {
                        *points = Points::of(text).max(*points);
                    }
                }
                None => *self = Self::Irregular,
            },
            Self::Coded(dictionary) => match dictionary.known.get(text) {
                Some(&code) => dictionary.codes.push(code),
                None => self.push_new(text),
            },
            Self::Irregular => {}
        }
    }

    fn push_new(&mut self, text: &str) {
        let Self::Coded(dictionary) = self else { return };
        let code = dictionary.known.len();
        dictionary.known.insert(text.into(), code as u32);
        dictionary.codes.push(code as u32);
        if !dictionary.may_be_plain {
            return;
        }
        let number = plain_number(text);
        dictionary.may_be_plain = number.is_some();
        dictionary.has_fractions |= number.is_some_and(|number| number.fract().abs() > 0.0);
        if code >= if dictionary.has_fractions { MAX_FRACTION_SPELLINGS } else { MAX_SPELLINGS }
            && let Some((values, points)) = dictionary.to_plain()
        {
            *self = Self::Plain(values, points);
        }
    }

    /// One column from its parts in each chunk, which have `n_rows` rows in all.
    pub(super) fn join(parts: Vec<Self>, n_rows: usize) -> Self {
        if parts.iter().all(|part| matches!(part, Self::Coded(_))) {
            let mut all = Dictionary { codes: Vec::with_capacity(n_rows), ..Dictionary::default() };
            for part in parts {
                if let Self::Coded(part) = part {
                    all.append(part);
                }
            }
            return Self::Coded(all);
        }
        let (mut all, mut all_points) = (Vec::with_capacity(n_rows), Points::None);
        for part in parts {
            let plain = match part {
                Self::Plain(values, points) => Some((values, points)),
                Self::Coded(dictionary) => dictionary.to_plain(),
                Self::Irregular => None,
            };
            let Some((values, points)) = plain else { return Self::Irregular };
            all.extend(values);
            all_points = all_points.max(points);
        }
        Self::Plain(all, all_points)
    }
}
