//! Dates and times, by rule: one automaton finds the forms, and the words around each confirm it.

mod rules;

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, Match};
use rules::{PARTS, RULES};

use super::Entity;
use crate::tokens::is_among;

pub(super) const DATE: &str = "DATE";
pub(super) const TIME: &str = "TIME";

/// After one of these, a number is an amount.
const UNITS: &str = "people men women years days hours times dollars euros pounds usd eur gbp miles \
    km m kg g mg lb lbs feet ft meters metres units items words pages points calories percent rpm mhz am pm";
/// Before one of these, a number is a name.
const NUMBERED: &str = "room suite flight page number no ext box code pin model version port";

/// What a form needs around it to count.
#[derive(Clone, Copy)]
enum Need {
    Nothing,
    /// No sign that its number counts or names something.
    NoUnit,
    /// No sign that it is a person, as `April` can be.
    NoName,
    /// A date just before it.
    Day,
    /// One of these words before it, and no unit after it.
    After(&'static str),
    /// One of these words before it, and nothing after it that it could count.
    EndAfter(&'static str),
}

static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    let expand = |pattern: &str| {
        PARTS
            .iter()
            .fold(format!(r"\b(?:{pattern})\b"), |text, (name, part)| text.replace(name, part))
    };
    let patterns: Vec<_> = RULES.iter().map(|rule| expand(rule.2)).collect();
    let engines = Regex::config().auto_prefilter(false).onepass(false).backtrack(false).dfa(false);
    Regex::builder()
        .configure(engines.hybrid_cache_capacity(8 << 20))
        .syntax(syntax::Config::new().unicode(false).case_insensitive(true))
        .build_many(&patterns)
        .expect("the rules are sound")
});

/// The dates and times of an English text, labelled `DATE` and `TIME`.
///
/// ```
/// let found = ml_nlp::dates("You may come on May 5th, 2027 at half past two.");
/// let found: Vec<_> = found.iter().map(|entity| (entity.text, entity.label)).collect();
/// assert_eq!(found, [("May 5th, 2027", "DATE"), ("half past two", "TIME")]);
/// ```
pub fn dates(text: &str) -> Vec<Entity<'_>> {
    let (mut found, mut at) = (Vec::<Entity>::new(), 0);
    while let Some(longest) = FORMS.search(&Input::new(text).range(at..)) {
        let start = longest.start();
        let follows_day =
            found.last().is_some_and(|last| last.label == DATE && last.end + 1 == start);
        // `1 May 10` is no date in `1 May 10:30`, but `1 May` is.
        let shorter = |form: &Match| {
            FORMS.search(&Input::new(text).range(start..form.end() - 1).anchored(Anchored::Yes))
        };
        let confirmed = std::iter::successors(Some(longest), shorter).find(|form| {
            let (before, after, need) =
                (&text[..start], &text[form.end()..], RULES[form.pattern()].1);
            stands_apart(before, after)
                && need.is_met(before, &text[form.range()], after, follows_day)
        });
        at = start + 1;
        if let Some(form) = confirmed {
            let (words, after) = text.as_bytes().split_at(form.end());
            let ends_in_initial = matches!(words, [.., b'.', last] if last.is_ascii_alphabetic());
            at = form.end() + usize::from(ends_in_initial && after.starts_with(b"."));
            found.push(Entity {
                text: &text[start..at],
                label: RULES[form.pattern()].0,
                start,
                end: at,
            });
        }
    }
    found
}

/// Whether a form is not a part of a longer word, number or address, nor a price.
fn stands_apart(before: &str, after: &str) -> bool {
    let is_glued = |near: Option<char>, far: Option<char>| match (near, far) {
        (Some('.' | ',' | ':' | '-'), Some('0'..='9')) | (Some('%' | '€' | '_'), _) => true,
        (Some('/' | '@' | '='), Some(far)) => far.is_alphanumeric(),
        (near, _) => near.is_some_and(|c| c.is_lowercase() || c.is_uppercase()),
    };
    let (mut left, mut right) = (before.chars().rev(), after.chars());
    !before.ends_with(['$', '£', '#', '@'])
        && !is_glued(left.next(), left.next())
        && !is_glued(right.next(), right.next())
}

impl Need {
    fn is_met(self, before: &str, form: &str, after: &str, follows_day: bool) -> bool {
        let (previous, next) = (last_word(before), first_word(after));
        let is_amount = || {
            let is_plural =
                next.len() > 3 && next.ends_with('s') && next.starts_with(char::is_lowercase);
            is_among(next, UNITS) || form.ends_with("00") && is_plural
        };
        match self {
            Self::Nothing => true,
            Self::NoUnit => !is_amount() && !is_among(previous, NUMBERED),
            Self::NoName => {
                let is_also_a_word = matches!(form, "May" | "March" | "Jan" | "august");
                let has_cue =
                    is_among(previous, "in of since until by for from during before after");
                let is_addressed =
                    is_among(previous, "dear hi hello hey thanks mr mrs ms named with");
                let is_name = next.starts_with(char::is_uppercase) && next != "I"
                    || is_among(next, "said says who told asked");
                !is_addressed && !is_name && (has_cue || !is_also_a_word)
            }
            Self::Day => follows_day,
            Self::After(cues) => is_among(previous, cues) && !is_amount() && next != "of",
            Self::EndAfter(cues) => {
                let ends = "on at in and or but so then if for with to sharp today tomorrow tonight \
                    yesterday this next last every";
                is_among(previous, cues) && (next.is_empty() || is_among(next, ends))
            }
        }
    }
}

/// The word that ends `text` or, if there is none, its last character.
fn last_word(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '.']);
    let start = match text.trim_end_matches(char::is_alphabetic).len() {
        end if end == text.len() => text.floor_char_boundary(end.saturating_sub(1)),
        start => start,
    };
    &text[start..]
}

/// The word that starts `text`, which is empty if punctuation comes first.
fn first_word(text: &str) -> &str {
    let text = text.trim_start_matches(' ');
    &text[..text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())]
}
