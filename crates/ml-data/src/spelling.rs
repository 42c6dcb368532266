//! How people write numbers, names and missing values.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Missing in any column, exactly as written: `Na` and `None` can be categories.
const MISSING: &[&str] =
    &["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?", "\\N"];
/// Missing among numbers, in any letter case.
const MISSING_NUMBER: &[&str] = &["none", "nil", "n.a.", "-", "--", "–", "—", "."];

/// A sign that ends another comes after it.
const CURRENCIES: &[&str] = &[
    "US$", "R$", "A$", "C$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "zł", "Kč", "kr.", "kr",
    "Rs.", "USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "CNY", "SEK", "NOK", "DKK",
    "PLN",
];

/// A field without its padding.
#[cfg(feature = "csv")]
#[inline]
pub(crate) fn trim(field: &str) -> &str {
    let bytes = field.as_bytes();
    if bytes.first().is_some_and(u8::is_ascii_graphic)
        && bytes.last().is_some_and(u8::is_ascii_graphic)
    {
        return field;
    }
    field.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'))
}

/// Whether `text` stands for a missing value in any column.
pub fn is_missing(text: &str) -> bool {
    MISSING.contains(&text)
}

/// Whether `text` stands for a missing value in a column of numbers.
pub(crate) fn is_missing_number(text: &str) -> bool {
    MISSING.iter().chain(MISSING_NUMBER).any(|spelling| spelling.eq_ignore_ascii_case(text))
}

/// What a word for yes or no means, in any letter case.
pub fn truth(text: &str) -> Option<bool> {
    let is = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let yes = is(["true", "yes", "y"]);
    (yes || is(["false", "no", "n"])).then_some(yes)
}

/// `text` without a currency sign at either end, inside any sign or brackets, and that currency.
pub(crate) fn without_currency(text: &str) -> (Cow<'_, str>, Option<&'static str>) {
    let inside = text.trim_matches(['(', ')', '-', '+', ' ']);
    let is_digit = |c: char| c.is_ascii_digit();
    if inside.starts_with(is_digit) && inside.ends_with(is_digit) {
        return (text.into(), None);
    }
    match CURRENCIES.iter().find(|&&sign| inside.starts_with(sign) || inside.ends_with(sign)) {
        Some(sign) => (text.replacen(sign, "", 1).into(), Some(sign)),
        None => (text.into(), None),
    }
}

/// A finite number as a program writes it, or NaN for a missing one.
#[inline]
pub(crate) fn plain_number(text: &str) -> Option<f64> {
    match text.parse::<f64>() {
        Ok(value) => (!value.is_infinite()).then_some(value),
        Err(_) => is_missing_number(text).then_some(f64::NAN),
    }
}

/// A finite number as a person or a spreadsheet writes it: with grouped thousands, a currency or
/// percent sign, or a minus sign in any of its forms. `12%` is 0.12.
pub fn number(text: &str, mark: DecimalMark) -> Option<f64> {
    let text: Cow<'_, str> = match text.is_ascii() {
        true => text.into(),
        false => text.nfkc().map(|c| if matches!(c, '−' | '–') { '-' } else { c }).collect(),
    };
    let (text, _) = without_currency(&text);
    let text = text.trim();
    let negated = (text.strip_prefix('(').and_then(|text| text.strip_suffix(')')))
        .or_else(|| text.strip_prefix('-'))
        .or_else(|| text.strip_suffix('-'));
    let text = negated.or_else(|| text.strip_prefix('+')).unwrap_or(text).trim();
    let percent = text.strip_suffix('%').map(str::trim_end);
    let text = percent.unwrap_or(text);

    let (decimal, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let separators = [grouping, ' ', '\'', '’'];
    if !is_digits(fraction) || !(is_digits(whole) || is_grouped(whole, &separators)) {
        return None;
    }
    // Moving the exponent rounds once; dividing by 100 would round twice.
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(2 * i32::from(percent.is_some()))?;
    let size: f64 =
        format!("{}.{fraction}e{exponent}", whole.replace(separators, "")).parse().ok()?;
    size.is_finite().then_some(if negated.is_some() { -size } else { size })
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether digits are grouped in threes, or with commas in twos before the last three, as in India.
fn is_grouped(whole: &str, separators: &[char]) -> bool {
    let groups: Vec<&str> = whole.split(separators).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return false };
    groups.iter().all(|group| is_digits(group))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| group.len() == 3 || (group.len() == 2 && whole.contains(',')))
        && last.len() == 3
}

/// `text` in Unicode's composed form.
#[cfg(feature = "csv")]
pub(crate) fn composed(text: &str) -> String {
    use unicode_normalization::{IsNormalized, is_nfc_quick};

    let is_composed = text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes;
    if is_composed { text.into() } else { text.nfc().collect() }
}

/// What is left of a name without its letter case, padding and Unicode form.
pub fn folded(text: &str) -> String {
    text.trim().nfkc().flat_map(char::to_lowercase).collect()
}

/// The place of `name` among `names`: as written or else, if only one fits, in another letter case.
pub fn find<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<usize> {
    names.clone().position(|other| other == name).or_else(|| {
        let name = folded(name);
        let mut alike = names.enumerate().filter(|(_, other)| folded(other) == name);
        alike.next().filter(|_| alike.next().is_none()).map(|(place, _)| place)
    })
}

/// `text` in quotes for a message: on one line, without control characters, and cut if long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("{:?}", format!("{}…", &text[..cut])),
        None => format!("{text:?}"),
    }
}

/// The first few of `names`, quoted, for a message.
pub fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let hidden = names.len().saturating_sub(SHOWN);
    let list = names.take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    if hidden > 0 { format!("{list} and {hidden} more") } else { list }
}

/// As [`find`], for a column that must exist.
pub(crate) fn find_column<'a>(
    names: impl ExactSizeIterator<Item = &'a str> + Clone,
    name: &str,
) -> ml_core::Result<usize> {
    find(names.clone(), name).ok_or_else(|| {
        ml_core::error!(
            Data,
            "there is no column {}; the columns are {}",
            quoted(name),
            listed(names)
        )
    })
}
