//! Numbers and users' labels, as they stand in a sentence, a table or a picture.

use ml_core::math::rounded;

/// The most characters of a label within a sentence.
const MAX_NAME: usize = 48;

/// A number with at least `digits` significant ones, grouped in thousands: `12,346`, `−0.25`.
/// What is not finite is a dash.
pub fn number(value: f64, digits: usize) -> String {
    if value.is_finite() { typeset(&rounded(value, digits), 4) } else { "–".into() }
}

/// A number with a fixed count of decimals, as `0.870`.
pub fn fixed(value: f64, decimals: usize) -> String {
    if value.abs() < 1e6 { typeset(&format!("{value:.decimals$}"), 4) } else { number(value, 3) }
}

/// A share as `86.4%`. Only none is `0%` and only all is `100%`, however near another share comes.
pub fn percent(share: f64) -> String {
    let gap = share.abs().min((1.0 - share).abs());
    match gap {
        _ if !share.is_finite() => "–".into(),
        ..1e-12 => fixed(100.0 * share, 0) + "%",
        ..1e-6 => if share < 0.5 { "<0.0001%" } else { ">99.9999%" }.into(),
        ..0.01 if share < 0.5 => number(100.0 * share, 2) + "%",
        _ => fixed(100.0 * share, (-(100.0 * gap).log10() - 1e-6).ceil().max(1.0) as usize) + "%",
    }
}

/// A count with its noun: `1 row`, `32,561 rows`, `2 classes`.
pub fn count(n: usize, noun: &str) -> String {
    let plural = match (n, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{} {noun}{plural}", typeset(&n.to_string(), 4))
}

/// A label within a sentence: in quotes, and without its middle if it is long.
pub fn quoted(label: &str) -> String {
    format!("“{}”", shortened(label, MAX_NAME))
}

/// Items as `a, b and c`; past `most` of them, as `a, b and 7 more`.
pub fn listed(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    let n_hidden = items.count();
    shown.extend((n_hidden > 0).then(|| format!("{} more", number(n_hidden as f64, 1))));
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

/// At most `most` characters of `text`. Both ends stay, since long labels often begin alike.
/// Characters that XML forbids, and those that reverse the text around them, become spaces.
pub fn shortened(text: &str, most: usize) -> String {
    let is_unfit = |c: char| {
        c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if text.chars().nth(most).is_none() {
        return text.replace(is_unfit, " ");
    }
    let n_last = most / 3;
    let first: String = text.chars().take(most.saturating_sub(n_last + 1)).collect();
    let last = text.char_indices().rev().take(n_last).last().map_or("", |(at, _)| &text[at..]);
    format!("{}…{}", first.trim_end(), last.trim_start()).replace(is_unfit, " ")
}

/// Gives a printed number a true minus sign, none on zero, and commas from `least` whole digits up.
pub(crate) fn typeset(printed: &str, least: usize) -> String {
    let size = printed.trim_start_matches('-');
    let is_negative = size != printed && size.contains(|c| !"0.".contains(c));
    let (whole, rest) = size.split_at(size.find(['.', 'e']).unwrap_or(size.len()));
    let mut text = String::from(if is_negative { "−" } else { "" });
    for (at, digit) in whole.char_indices() {
        if at > 0 && whole.len() >= least && (whole.len() - at) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text + &rest.replace('-', "−")
}
