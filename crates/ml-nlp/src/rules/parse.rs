//! Reading rules: `CONDITION => OUTCOME`, one a line.

use aho_corasick::AhoCorasick;
use ml_core::{Result, bail, ensure, error};
use regex::RegexBuilder;

use super::{Piece, Rule, Rules, Sought, Test, first_pattern, plain};

const ARROW: &str = "=>";
const SHAPE: &str = "expected a rule such as `refund, money back => billing`";

pub(super) fn rules(text: &str) -> Result<Rules> {
    let (mut rules, mut keywords) = (Vec::new(), Vec::new());
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
        if !text.is_empty() && !text.starts_with('#') {
            let parser = Parser { rest: text, keywords: &mut keywords };
            rules.push(parser.rule(line).map_err(|error| error.at(format!("line {line}")))?);
        }
    }
    ensure!(!rules.is_empty(), Data, "there are no rules; {SHAPE}");
    let (keywords, is_prefix): (Vec<String>, Vec<bool>) = keywords.into_iter().unzip();
    let keywords =
        AhoCorasick::new(keywords).map_err(|cause| error!(Limit, "too many keywords: {cause}"))?;
    Ok(Rules { rules, keywords, is_prefix })
}

struct Parser<'a> {
    rest: &'a str,
    /// Those of all the rules so far, each with whether it is a prefix.
    keywords: &'a mut Vec<(String, bool)>,
}

impl<'a> Parser<'a> {
    fn rule(mut self, line: usize) -> Result<Rule> {
        let (whole, mut alternatives, mut tests) = (self.rest, Vec::new(), Vec::new());
        ensure!(whole.contains(ARROW), Data, "there is no {ARROW}; {SHAPE}");
        let condition = loop {
            tests.push(Test { is_negated: self.takes("!"), sought: self.sought()? });
            let so_far = whole[..whole.len() - self.rest.len()].trim_end();
            if !self.takes("&") {
                alternatives.push(std::mem::take(&mut tests));
                if self.takes(ARROW) {
                    break so_far.to_owned();
                }
                ensure!(self.takes(","), Data, "expected a comma, & or {ARROW} after {so_far}");
            }
        };
        ensure!(!self.rest.is_empty(), Data, "no label or reply follows {ARROW}");
        let outcome = pieces(self.rest);
        for piece in &outcome {
            let Piece::Group(number) = *piece else { continue };
            let has_it = |tests: &Vec<Test>| {
                first_pattern(tests).is_some_and(|pattern| number < pattern.captures_len())
            };
            ensure!(
                alternatives.iter().all(has_it),
                Data,
                "{{{number}}} needs a pattern with that group, as /order (\\d+)/, in each alternative"
            );
        }
        Ok(Rule { line, condition, alternatives, outcome })
    }

    /// Passes over `sign` and the space after it, if that comes next.
    fn takes(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// Passes over `len` bytes and the space after them.
    fn advance(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest.trim_start();
        taken
    }

    fn sought(&mut self) -> Result<Sought> {
        if self.rest.starts_with('/') {
            return self.pattern();
        }
        if let Some(inside) = self.rest.strip_prefix('"') {
            let len = inside.find('"').ok_or_else(|| error!(Data, "a quote is not closed"))?;
            let quoted = self.advance(len + 2);
            return self.keyword(&quoted[1..=len], false);
        }
        let ends =
            |&(at, c): &(usize, char)| ",&".contains(c) || self.rest[at..].starts_with(ARROW);
        let len = self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at);
        let bare = self.advance(len).trim_end();
        let stem = bare.strip_suffix('*');
        match stem.unwrap_or(bare) {
            "" if stem.is_some() => Ok(Sought::Anything),
            keyword if keyword.contains(['*', '|']) => bail!(
                Data,
                "{bare} has a | or an inner *; separate keywords with commas, write a /pattern/, \
                 or quote it"
            ),
            keyword => self.keyword(keyword, stem.is_some()),
        }
    }

    fn keyword(&mut self, text: &str, is_prefix: bool) -> Result<Sought> {
        let keyword = plain(text);
        ensure!(!keyword.is_empty(), Data, "a keyword is empty; {SHAPE}");
        self.keywords.push((keyword, is_prefix));
        Ok(Sought::Keyword(self.keywords.len() - 1))
    }

    fn pattern(&mut self) -> Result<Sought> {
        let mut is_escaped = false;
        let closes = |byte: u8| {
            let closes = byte == b'/' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            closes
        };
        let len = self.rest.bytes().skip(1).position(closes);
        let len = len.ok_or_else(|| error!(Data, "a pattern has no closing /"))?;
        let written = self.advance(len + 2);
        let built = RegexBuilder::new(&written[1..=len]).case_insensitive(true).build();
        built.map(Sought::Pattern).map_err(|cause| {
            // The lines above the last draw the pattern with an arrow under it.
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            error!(Data, "the pattern {written} cannot be used: {cause}")
        })
    }
}

/// Splits an outcome at each `{NUMBER}`. Any other brace is text.
fn pieces(outcome: &str) -> Vec<Piece> {
    let mut parts = outcome.split('{');
    let (mut pieces, mut text) = (Vec::new(), String::from(parts.next().unwrap_or_default()));
    for part in parts {
        match part.split_once('}').and_then(|(number, rest)| Some((number.parse().ok()?, rest))) {
            Some((number, rest)) => {
                pieces.push(Piece::Text(std::mem::replace(&mut text, rest.into())));
                pieces.push(Piece::Group(number));
            }
            None => text.extend(["{", part]),
        }
    }
    pieces.push(Piece::Text(text));
    pieces
}
