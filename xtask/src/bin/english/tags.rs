//! The tagger's examples. GUM has universal tags; MASC's Penn tags are mapped to them, and where a
//! Penn tag leaves a choice the example keeps it, for the model to settle from GUM.

use std::collections::BTreeMap;

use anyhow::Result;
use ml_nlp::Example;
use ml_nlp::conll::Column;

use crate::corpora::Training;
use crate::lexicon::{Dictionary, can_be_adjective, capitals};

const BE: &str = "be am is are was were been being 'm 're 's ’m ’re ’s m re s ai";
const HAVE: &str = "have has had having 've 'd ’ve ve";
const DO: &str = "do does did";

pub(crate) fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

pub(crate) fn examples(corpora: &Training, dictionary: &Dictionary) -> Result<Vec<Example>> {
    let (gum, masc) = (corpora.gum.column(Column::Tags)?, &corpora.masc);
    let mut examples = Vec::new();
    for (penn, names) in masc.column(Column::Tags)?.iter().zip(masc.column(Column::Entities)?) {
        // Some documents are cut at each curly apostrophe, which ruined their tags.
        if !penn.words.iter().any(|word| word == "’") {
            let tag = |at: usize| universal(penn, at, names.labels[at] != "O", dictionary);
            examples.push(penn.words.iter().zip((0..penn.words.len()).map(tag)).collect());
        }
    }
    // GUM is a tenth of MASC's size, and its tags are checked.
    examples.extend(gum.iter().chain(&gum).cloned());
    let typed: Vec<_> = examples.iter().step_by(4).filter_map(without_apostrophes).collect();
    examples.extend(typed);
    Ok(examples)
}

/// The sentence as people type it in haste, if that differs.
fn without_apostrophes(example: &Example) -> Option<Example> {
    let bare = |word: &String| {
        if word.len() > 1 && word.len() < 4 { word.replace('\'', "") } else { word.clone() }
    };
    let words: Vec<_> = example.words.iter().map(bare).collect();
    (words != example.words && !words.contains(&String::new()))
        .then(|| Example { words, labels: example.labels.clone() })
}

/// Tells the dictionary of the common words whose usual tag is a closed class.
pub(crate) fn add_grammar_words(dictionary: &mut Dictionary, examples: &[Example]) {
    const CLOSED: [&str; 9] =
        ["ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "PUNCT", "SCONJ"];
    let mut counts = BTreeMap::<String, BTreeMap<&str, usize>>::new();
    for (word, label) in
        examples.iter().flat_map(|example| example.words.iter().zip(&example.labels))
    {
        let first = label.split(' ').next().unwrap_or_default();
        *counts.entry(word.to_lowercase()).or_default().entry(first).or_default() += 1;
    }
    for (word, tags) in counts {
        let (tag, count) = tags.into_iter().max_by_key(|&(_, count)| count).expect("it was seen");
        if let Some(class) = CLOSED.iter().position(|&closed| closed == tag).filter(|_| count >= 8)
        {
            let is_possessive = among(&word, "my your his its our their");
            dictionary
                .set_grammar_word(&word, if is_possessive { CLOSED.len() } else { class } as u8);
        }
    }
}

/// The universal tags that a word with a Penn tag may have.
fn universal(penn: &Example, at: usize, is_in_name: bool, dictionary: &Dictionary) -> &'static str {
    let (word, tag) = (penn.words[at].as_str(), penn.labels[at].as_str());
    let tag_at = |at: usize| penn.labels.get(at).map_or(".", String::as_str);
    let (before, next) = (tag_at(at.wrapping_sub(1)), tag_at(at + 1));
    let is = |list| among(word, list);
    if !word.contains(char::is_alphanumeric) && tag != "POS" {
        return mark(word);
    }
    if word.contains("://") || word.starts_with("www.") || word.contains('@') {
        return "PROPN";
    }
    let facts = dictionary.get(word);
    let has_capital = word.starts_with(char::is_uppercase);
    let is_common = (capitals::NEVER_AND_COMMON..=capitals::SELDOM).contains(&facts.capitals);
    let before_noun = ["NN", "JJ", "CD", "$"].iter().any(|start| next.starts_with(start));
    match tag {
        _ if !word.contains(char::is_alphabetic) && tag != "POS" => "NUM",
        _ if is("not n't n’t") => "PART",
        _ if is(
            "something anything nothing everything someone anyone everyone somebody anybody nobody everybody",
        ) =>
        {
            "PRON"
        }
        _ if is("please") && !among(before, "TO MD") => "INTJ",
        _ if is("i") && next.starts_with(['V', 'M', 'R']) => "PRON",
        _ if is("etc etc.") => "NOUN",
        _ if is("such") => "ADJ DET",
        "NN" | "NNS" if has_capital && !is_common => "NOUN PROPN",
        "NN" | "NNS" => "NOUN",
        "NNP" | "NNPS" if has_capital && is_common && !is_in_name => {
            match can_be_adjective(facts) {
                true => "PROPN NOUN ADJ VERB",
                false => "PROPN NOUN VERB",
            }
        }
        "NNP" | "NNPS" if can_be_adjective(facts) => "PROPN ADJ",
        "NNP" | "NNPS" => "PROPN",
        "JJ" | "JJR" | "JJS" if can_be_adjective(facts) || word.contains('-') || tag != "JJ" => {
            "ADJ"
        }
        "JJ" => "ADJ NOUN VERB PROPN",
        "RB" if is("of at in") => "ADP",
        "RB" if is("course") => "NOUN",
        "RB" if is("least") => "ADJ",
        "RB" | "RBR" | "RBS" | "WRB" => "ADV",
        "VB" | "VBD" | "VBG" | "VBN" | "VBP" | "VBZ" => verb(penn, at),
        "MD" => "AUX",
        "CC" => "CCONJ",
        "CD" if is("one") && !before_noun => "NUM NOUN PRON",
        "CD" if word.ends_with(char::is_alphabetic) && !word.starts_with(char::is_alphabetic) => {
            "NUM ADJ NOUN"
        }
        "CD" if is("first second third") => "ADJ",
        "CD" => "NUM",
        "DT" | "WDT" | "WP" if is("this that these those which what whatever") => match next {
            _ if before_noun && tag == "DT" => "DET",
            _ if before_noun || among(next, "VBG VBN RB ''") && tag == "DT" => "PRON DET",
            _ => "PRON",
        },
        "DT" | "PDT" => "DET",
        "PRP" | "PRP$" | "WP" | "WP$" | "WDT" | "EX" => "PRON",
        "POS" => "PART",
        "RP" if is("up out off down on in over") => "ADP ADV",
        "RP" => "ADV ADP",
        "TO" if next == "VB" => "PART",
        "TO" if next == "VBG" => "SCONJ ADP",
        "TO" if before_noun || among(next, "DT PRP PRP$") => "ADP",
        "TO" => "PART ADP",
        "IN" if is("that if whether although though while unless whereas") => "SCONJ",
        "IN" if is("because") && next != "IN" => "SCONJ",
        "IN" if is("so") => "SCONJ ADV",
        "IN" if next == "VBG" && !tag_at(at + 2).starts_with("NN") => "SCONJ",
        "IN" if is("as after before since until till like than once")
            && starts_clause(penn, at + 1) =>
        {
            "SCONJ"
        }
        "IN" if is("as after before since until till like than once because")
            || among(next, "VBG WRB WP") =>
        {
            "ADP SCONJ"
        }
        "IN" if is("about around over") && among(next, "CD $") => "ADV ADP",
        "IN" => "ADP",
        "UH" if is("now so") => "ADV",
        "UH" => "INTJ",
        _ => "",
    }
}

fn mark(word: &str) -> &'static str {
    match word {
        "&" => "CCONJ",
        "$" | "%" | "£" | "€" | "+" | "#" | ":)" | ":-)" | ":(" | ";)" | ";-)" => "SYM",
        "/" | "-" | "=" | "@" => "PUNCT SYM",
        _ => "PUNCT",
    }
}

/// Whether a pronoun and its verb start at `at`.
fn starts_clause(penn: &Example, at: usize) -> bool {
    matches!(&penn.labels[at..], [subject, verb, ..] if among(subject, "PRP EX") && among(verb, "VBD VBP VBZ MD"))
}

/// `be` is an auxiliary unless something exists, and `have` and `do` are if they have a verb to help.
fn verb(penn: &Example, at: usize) -> &'static str {
    let word = &penn.words[at];
    let onward = || penn.labels[at + 1..].iter().filter(|tag| *tag != "RB");
    let next = onward().next().map_or(".", String::as_str);
    let after_subject = onward()
        .find(|tag| !among(tag, "PRP DT NN NNS NNP JJ PRP$ EX"))
        .map_or(".", String::as_str);
    let has_subject = at > 0 && among(&penn.labels[at - 1], "PRP NN NNS NNP TO MD RB WDT");
    let is_negated = penn.words.get(at + 1).is_some_and(|next| among(next, "not n't"));
    if among(word, BE) {
        let exists = penn.labels[at.saturating_sub(3)..at]
            .iter()
            .chain(penn.labels.get(at + 1))
            .any(|tag| tag == "EX");
        return if exists { "VERB" } else { "AUX" };
    }
    let helped = match word {
        _ if among(word, HAVE) => "VBN VBD",
        _ if among(word, DO) => "VB VBP",
        _ if among(word, "get gets got getting") && next == "VBN" => return "AUX VERB",
        _ => return "VERB",
    };
    match () {
        _ if among(next, helped) || is_negated => "AUX",
        _ if among(after_subject, helped) && !has_subject => "AUX",
        _ if among(next, ". ,") => "VERB AUX",
        _ => "VERB",
    }
}
