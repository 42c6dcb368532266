//! One column's cells, before its type is decided.
//!
//! Cells are stored as codes into their distinct spellings, so that all the care about types is spent
//! once a spelling. A column that turns out to be many plain numbers skips the dictionary.

use foldhash::HashMap;

use crate::spelling::{DecimalMark, plain_number};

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
    Coded(Dictionary),
    Plain(Vec<f64>, Marks),
    /// Many plain numbers and something else, so the column must be read again as `Coded`.
    Irregular,
}

/// What the points and the commas in a column of plain numbers show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub(super) point: Role,
    pub(super) comma: Role,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    #[default]
    Absent,
    /// It could group thousands everywhere, as in `1.234`.
    Ambiguous,
    Decimal,
}

impl Role {
    #[inline]
    fn observe(&mut self, number: &str, mark: u8) {
        if *self == Self::Decimal {
            return;
        }
        let Some(at) = number.bytes().position(|byte| byte == mark) else { return };
        let whole = number[..at].trim_start_matches(['-', '+']);
        let groups =
            number.len() - at == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        *self = if groups { Self::Ambiguous } else { Self::Decimal };
    }
}

impl Marks {
    /// The value of a plain number, taking a point or a comma as its decimal mark.
    #[inline]
    fn read(&mut self, text: &str) -> Option<f64> {
        if self.comma == Role::Absent
            && let Some(value) = plain_number(text)
        {
            if !value.is_nan() {
                self.point.observe(text, b'.');
            }
            return Some(value);
        }
        let mut buffer = [0; 32];
        let digits = buffer.get_mut(..text.len())?;
        for (digit, byte) in digits.iter_mut().zip(text.bytes()) {
            *digit = if byte == b',' { b'.' } else { byte };
        }
        let value = plain_number(str::from_utf8(digits).ok()?)?;
        if value.is_nan() {
            return plain_number(text);
        }
        self.point.observe(text, b'.');
        self.comma.observe(text, b',');
        Some(value)
    }

    /// The mark that the numbers prove to be decimal.
    pub(super) fn shown(self) -> Option<DecimalMark> {
        match (self.point, self.comma) {
            (Role::Decimal, Role::Absent) => Some(DecimalMark::Point),
            (Role::Absent, Role::Decimal) => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Dictionary {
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

    fn to_plain(&self) -> Option<(Vec<f64>, Marks)> {
        let mut marks = Marks::default();
        let numbers: Vec<f64> =
            self.spellings().iter().map(|text| marks.read(text)).collect::<Option<_>>()?;
        Some((self.codes.iter().map(|&code| numbers[code as usize]).collect(), marks))
    }

    fn append(&mut self, below: Self) {
        let mut spellings: Vec<_> = below.known.into_iter().collect();
        spellings.sort_unstable_by_key(|&(_, code)| code);
        let recode = |(text, _)| {
            let next = self.known.len() as u32;
            *self.known.entry(text).or_insert(next)
        };
        let codes: Vec<u32> = spellings.into_iter().map(recode).collect();
        self.may_be_plain &= below.may_be_plain;
        self.codes.extend(below.codes.iter().map(|&code| codes[code as usize]));
    }
}

impl Cells {
    pub(crate) fn new(form: Form) -> Self {
        match form {
            Form::Plain => Self::Plain(Vec::new(), Marks::default()),
            _ => Self::Coded(Dictionary {
                may_be_plain: form == Form::Either,
                ..Dictionary::default()
            }),
        }
    }

    pub(crate) fn missing(n_rows: usize) -> Self {
        let mut cells = Self::new(Form::Either);
        (0..n_rows).for_each(|_| cells.push(""));
        cells
    }

    /// The form that suits the cells below these.
    pub(crate) fn form(&self) -> Form {
        match self {
            Self::Coded(Dictionary { may_be_plain: true, .. }) => Form::Either,
            Self::Coded(_) => Form::Spelled,
            Self::Plain(..) | Self::Irregular => Form::Plain,
        }
    }

    /// Adds a number from a format that has types.
    #[cfg(feature = "parquet")]
    #[inline]
    pub(crate) fn push_number(&mut self, number: f64) {
        if let Self::Coded(dictionary @ Dictionary { may_be_plain: true, .. }) = self
            && let Some((values, marks)) = dictionary.to_plain()
        {
            *self = Self::Plain(values, marks);
        }
        match self {
            Self::Plain(values, _) if !number.is_infinite() => values.push(number),
            _ => self.push(&number.to_string()),
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &str) {
        match self {
            Self::Plain(values, marks) => match marks.read(text) {
                Some(value) => values.push(value),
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
        let number = Marks::default().read(text);
        dictionary.may_be_plain = number.is_some();
        dictionary.has_fractions |= number.is_some_and(|number| number.fract().abs() > 0.0);
        if code >= if dictionary.has_fractions { MAX_FRACTION_SPELLINGS } else { MAX_SPELLINGS }
            && let Some((values, marks)) = dictionary.to_plain()
        {
            *self = Self::Plain(values, marks);
        }
    }

    /// Adds the cells `below` these.
    pub(crate) fn append(&mut self, below: Self) {
        *self = match (std::mem::replace(self, Self::Irregular), below) {
            (Self::Coded(above), below) if above.codes.is_empty() => below,
            (Self::Coded(mut above), Self::Coded(below)) => {
                above.append(below);
                Self::Coded(above)
            }
            (above, below) => {
                let Some((mut values, above)) = above.into_plain() else { return };
                let Some((more, below)) = below.into_plain() else { return };
                values.extend(more);
                let (point, comma) = (above.point.max(below.point), above.comma.max(below.comma));
                Self::Plain(values, Marks { point, comma })
            }
        };
    }

    fn into_plain(self) -> Option<(Vec<f64>, Marks)> {
        match self {
            Self::Plain(values, marks) => Some((values, marks)),
            Self::Coded(dictionary) => dictionary.to_plain(),
            Self::Irregular => None,
        }
    }
}
