//! Plain numbers, and what they show of the file's decimal mark.

use crate::spelling::{DecimalMark, plain_number};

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
    pub(super) fn read(&mut self, text: &str) -> Option<f64> {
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
