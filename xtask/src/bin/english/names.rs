//! The recogniser's examples: four corpora brought to one idea of a name, which is a proper name
//! without its article, title or possessive ending.

use std::ops::Range;

use anyhow::Result;
use ml_nlp::conll::Column;
use ml_nlp::{Example, tokens};

use crate::corpora::Training;
use crate::lexicon::{Dictionary, capitals, is_title, name};
use crate::substitutes::with_other_names;
use crate::tags::among;
use crate::wordnet::WordNet;

pub(crate) const PERSON: &str = "PERSON";
pub(crate) const LOCATION: &str = "LOCATION";
pub(crate) const ORGANIZATION: &str = "ORGANIZATION";

/// A sentence and its names.
#[derive(Clone)]
pub(crate) struct Sentence {
    pub(crate) words: Vec<String>,
    pub(crate) names: Vec<(Range<usize>, &'static str)>,
    /// Words that the corpus may have overlooked.
    pub(crate) doubtful: Vec<usize>,
}

fn our_kind(kind: &str) -> Option<&'static str> {
    match kind {
        "PER" | "person" => Some(PERSON),
        "LOC" | "location" | "place" => Some(LOCATION),
        "ORG" | "organization" | "corporation" | "group" => Some(ORGANIZATION),
        _ => None,
    }
}

impl Sentence {
    pub(crate) fn new(example: &Example) -> Self {
        let names =
            example.entities().into_iter().filter_map(|(at, kind)| Some((at, our_kind(kind)?)));
        Self { words: example.words.clone(), names: names.collect(), doubtful: Vec::new() }
    }

    pub(crate) fn to_example(&self) -> Example {
        let mut labels = vec!["O".to_owned(); self.words.len()];
        self.doubtful.iter().for_each(|&at| labels[at].clear());
        for (words, kind) in &self.names {
            labels[words.clone()].fill(format!("I-{kind}"));
            labels[words.start] = format!("B-{kind}");
        }
        Example { words: self.words.clone(), labels }
    }

    /// Puts `pieces(at)` in the place of each word.
    pub(crate) fn rewrite(&self, mut pieces: impl FnMut(usize) -> Vec<String>) -> Self {
        let (mut words, mut starts) = (Vec::new(), vec![0]);
        for at in 0..self.words.len() {
            words.extend(pieces(at));
            starts.push(words.len());
        }
        let names = self.names.iter().map(|(at, kind)| (starts[at.start]..starts[at.end], *kind));
        let doubtful = self.doubtful.iter().flat_map(|&at| starts[at]..starts[at + 1]).collect();
        Self { words, names: names.filter(|name| !name.0.is_empty()).collect(), doubtful }
    }

    fn with_our_tokens(&self) -> Self {
        let takes_stop = |at: usize| {
            matches!(&self.words[at..], [word, stop, next, ..]
                if stop == "." && tokens(&format!("{word}. {next}")).any(|token| token.end() == word.len() + 1 && token.start == 0))
        };
        self.rewrite(|at| match at {
            _ if takes_stop(at) => vec![format!("{}.", self.words[at])],
            1.. if takes_stop(at - 1) => Vec::new(),
            _ if self.words[at].ends_with('.') => vec![self.words[at].clone()],
            _ => tokens(&self.words[at]).map(|token| token.text.into()).collect(),
        })
    }

    fn trim_names(mut self, wordnet: &WordNet) -> Self {
        for (at, kind) in &mut self.names {
            let is_outside = |word: &str| {
                among(word, "the a an") && (word != "The" || *kind == PERSON)
                    || !word.contains(char::is_alphanumeric)
                    || *kind == PERSON
                        && (among(word, "mr mr. mrs mrs. ms ms. dr dr.") || is_title(wordnet, word))
            };
            while at.len() > 1 && is_outside(&self.words[at.start]) {
                at.start += 1;
            }
            while at.len() > 1 && among(&self.words[at.end - 1], "'s ’s ' , .") {
                at.end -= 1;
            }
        }
        self
    }
}

pub(crate) fn examples(
    corpora: &Training,
    wordnet: &WordNet,
    dictionary: &Dictionary,
) -> Result<Vec<Example>> {
    let mut sentences = Vec::new();
    let (tags, names) =
        (corpora.masc.column(Column::Tags)?, corpora.masc.column(Column::Entities)?);
    sentences
        .extend(names.iter().zip(&tags).map(|(names, tags)| from_masc(names, tags, dictionary)));
    let (tags, mentions) =
        (corpora.gum.column(Column::Number(5))?, corpora.gum.column(Column::Number(10))?);
    sentences.extend(mentions.iter().zip(&tags).map(|(mentions, tags)| from_gum(mentions, tags)));
    for corpus in [&corpora.wikigold, &corpora.wnut] {
        for example in corpus.column(Column::Entities)? {
            let mut sentence = Sentence::new(&example);
            // Handles and hashtags are marked in some splits and not in others.
            let is_handle = |at: usize| {
                example.words[at.saturating_sub(1)..=at]
                    .iter()
                    .any(|word| word.starts_with(['@', '#']))
            };
            sentence.names.retain(|name| !is_handle(name.0.start));
            sentences.push(sentence);
        }
    }
    let mut sentences: Vec<_> = sentences
        .into_iter()
        .map(|sentence| sentence.with_our_tokens().trim_names(wordnet))
        .collect();
    sentences.extend(with_other_names(&sentences, wordnet));
    Ok(sentences.iter().map(Sentence::to_example).collect())
}

/// MASC also marks pronouns and phrases such as `the government`, and misses some names.
fn from_masc(names: &Example, tags: &Example, dictionary: &Dictionary) -> Sentence {
    let mut sentence = Sentence::new(names);
    let is_proper = |at: usize| tags.labels[at].starts_with("NNP");
    let is_common = |at: usize| {
        (capitals::NEVER_AND_COMMON..=capitals::SELDOM)
            .contains(&dictionary.get(&names.words[at]).capitals)
    };
    let mut doubtful = Vec::new();
    sentence.names.retain(|(at, kind)| {
        let last = at.end - 1;
        let ends_small = names.words[last].starts_with(char::is_lowercase) && is_common(last);
        let content = || at.clone().filter(|&at| tags.labels[at] != "DT");
        let is_noun_alone = *kind != PERSON && content().count() == 1 && is_common(last);
        if ends_small || is_noun_alone {
            doubtful.extend(content().filter(|&at| is_proper(at)));
        }
        !ends_small && !is_noun_alone
    });
    let is_missed = |&at: &usize| {
        let is_other_name = dictionary.get(&names.words[at]).name & name::OTHER != 0;
        names.labels[at] == "O" && is_proper(at) && !is_common(at) && !is_other_name
    };
    doubtful.extend((0..names.words.len()).filter(is_missed));
    Sentence { doubtful, ..sentence }
}

/// GUM marks every mention, nested, as `Entity=(6-person-...` on its first word and `6)` on its last.
/// A name is the run of proper nouns around the mention's head.
fn from_gum(mentions: &Example, tags: &Example) -> Sentence {
    let is_proper = |at: usize| tags.labels[at].starts_with("NNP");
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (at, misc) in mentions.labels.iter().enumerate() {
        let marks =
            misc.split('|').find_map(|pair| pair.strip_prefix("Entity=")).unwrap_or_default();
        for mark in marks.split_inclusive(')').flat_map(|marks| marks.split('(')) {
            let fields: Vec<_> = mark.split('-').collect();
            if let [_, kind, _, _, _, heads, ..] = fields[..] {
                let head = heads.split(',').next().and_then(|head| head.parse::<usize>().ok());
                open.push((at, at + head.unwrap_or(1) - 1, our_kind(kind)));
            }
            if mark.ends_with(')')
                && let Some((start, head, Some(kind))) = open.pop()
                && head <= at
                && is_proper(head)
            {
                let links = if kind == PERSON { "-" } else { "- of for & and" };
                let is_link = |word: usize| {
                    among(&tags.words[word], links)
                        && word > start
                        && word < at
                        && is_proper(word - 1)
                        && is_proper(word + 1)
                };
                let is_inside = |word: &usize| is_proper(*word) || is_link(*word);
                let first = (start..head).rev().take_while(is_inside).last().unwrap_or(head);
                let last = (head..=at).take_while(is_inside).last().unwrap_or(head);
                let is_people = kind == PERSON && tags.labels[last] == "NNPS";
                found.extend((!is_people).then_some((first..last + 1, kind)));
            }
        }
    }
    found.sort_by_key(|(at, _)| (at.start, std::cmp::Reverse(at.end)));
    found.dedup_by(|inner, outer| inner.0.start < outer.0.end);
    Sentence { words: tags.words.clone(), names: found, doubtful: Vec::new() }
}
