//! Handwritten rules, for when there is nothing to train on.
//!
//! One Aho-Corasick pass finds the keywords of all the rules; a pattern runs only when its rule is
//! reached. Both take time in proportion to the text.

mod parse;

use std::borrow::Cow;
use std::str::FromStr;

use aho_corasick::AhoCorasick;
use ml_core::{Error, Result};
use regex::Regex;

use crate::Normalizer;
use crate::terms::is_inside_word;

/// Ordered rules of keywords and patterns. The first that fits a text gives its label or reply.
///
/// ```
/// let rules: ml_nlp::Rules = "
///     refund*, money back => billing
///     /order #?(\\d+)/    => Order {1} is on its way.
/// ".parse()?;
/// let fired = rules.apply("Where is ORDER 1234?").unwrap();
/// assert_eq!((&*fired.outcome, fired.rule.line()), ("Order 1234 is on its way.", 3));
/// # Ok::<(), ml_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rules {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    /// For each keyword, whether it may end inside a word.
    is_prefix: Vec<bool>,
}

/// One line of [`Rules`].
#[derive(Clone, Debug)]
pub struct Rule {
    line: usize,
    condition: String,
    /// The rule fits if all the tests of any one list hold.
    alternatives: Vec<Vec<Test>>,
    outcome: Vec<Piece>,
}

#[derive(Clone, Debug)]
struct Test {
    sought: Sought,
    is_negated: bool,
}

#[derive(Clone, Debug)]
enum Sought {
    Anything,
    Keyword(usize),
    Pattern(Regex),
}

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Group(usize),
}

/// The rule that fitted a text, and what it gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fired<'a> {
    /// The rule.
    pub rule: &'a Rule,
    /// Its label or reply, with the groups of its pattern filled in.
    pub outcome: Cow<'a, str>,
}

impl FromStr for Rules {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse::rules(text)
    }
}

impl Rules {
    /// The first rule that fits `text`.
    pub fn apply(&self, text: &str) -> Option<Fired<'_>> {
        self.matches(text).next()
    }

    /// Every rule that fits `text`, in their order.
    pub fn matches<'a>(&'a self, text: &str) -> impl Iterator<Item = Fired<'a>> {
        let found = self.keywords_in(&plain(text));
        let holds = move |test: &Test| {
            let is_there = match &test.sought {
                Sought::Anything => true,
                Sought::Keyword(number) => found[*number],
                Sought::Pattern(pattern) => pattern.is_match(text),
            };
            is_there != test.is_negated
        };
        self.rules.iter().filter_map(move |rule| {
            let tests = rule.alternatives.iter().find(|tests| tests.iter().all(&holds))?;
            Some(Fired { rule, outcome: rule.outcome(tests, text) })
        })
    }

    fn keywords_in(&self, text: &str) -> Vec<bool> {
        let mut found = vec![false; self.is_prefix.len()];
        for hit in self.keywords.find_overlapping_iter(text) {
            let number = hit.pattern().as_usize();
            found[number] |= !is_inside_word(text, hit.start())
                && (self.is_prefix[number] || !is_inside_word(text, hit.end()));
        }
        found
    }
}

impl Rule {
    /// Its line in the text of the rules, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// What stands before its `=>`.
    pub fn condition(&self) -> &str {
        &self.condition
    }

    fn outcome(&self, tests: &[Test], text: &str) -> Cow<'_, str> {
        if let [Piece::Text(only)] = &self.outcome[..] {
            return only.into();
        }
        let groups = first_pattern(tests).and_then(|pattern| pattern.captures(text));
        let mut outcome = String::new();
        for piece in &self.outcome {
            outcome.push_str(match piece {
                Piece::Text(text) => text,
                Piece::Group(number) => {
                    groups.as_ref().and_then(|all| all.get(*number)).map_or("", |one| one.as_str())
                }
            });
        }
        outcome.into()
    }
}

/// The pattern whose groups an outcome can quote.
fn first_pattern(tests: &[Test]) -> Option<&Regex> {
    tests.iter().find_map(|test| match &test.sought {
        Sought::Pattern(pattern) if !test.is_negated => Some(pattern),
        _ => None,
    })
}

/// The form in which keywords and texts are compared.
fn plain(text: &str) -> String {
    Normalizer::new().apply(text).split_whitespace().collect::<Vec<_>>().join(" ")
}
