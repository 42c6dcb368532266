//! Every inflected form of WordNet's words, and the table of lemmas that follows from them.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use ml_nlp::Lemmatizer;

use crate::wordnet::{Class, Entry, Sense, WordNet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    None,
    S,
    Past,
    Ing,
    Degree,
}

/// One way to read a word.
pub(crate) struct Reading<'a> {
    pub(crate) lemma: &'a str,
    pub(crate) class: Class,
    pub(crate) ending: Ending,
    pub(crate) entry: &'a Entry,
}

pub(crate) type Forms<'a> = BTreeMap<String, Vec<Reading<'a>>>;

impl Reading<'_> {
    /// In proportion to how common it is: the lemma's weight, times a rough share for the ending.
    pub(crate) fn weight(&self) -> f64 {
        let share = match (self.class, self.ending) {
            (Class::Verb, Ending::None | Ending::Past) => 0.38,
            (Class::Verb, _) => 0.12,
            (_, Ending::S) => 0.3,
            (_, Ending::Degree) => 0.1,
            _ => 0.8,
        };
        share * self.entry.weight()
    }
}

pub(crate) fn inflect(wordnet: &WordNet) -> Forms<'_> {
    let mut forms = Forms::new();
    for ((lemma, class), entry) in
        wordnet.entries.iter().filter(|((lemma, _), _)| !lemma.contains(' '))
    {
        let ending_of = |form: &str| match class {
            Class::Noun => Ending::S,
            Class::Verb if form.ends_with("ing") => Ending::Ing,
            Class::Verb if form.ends_with('s') => Ending::S,
            Class::Verb => Ending::Past,
            _ => Ending::Degree,
        };
        let mut add = |form: String, ending| {
            forms.entry(form).or_default().push(Reading { lemma, class: *class, ending, entry });
        };
        add(lemma.clone(), Ending::None);
        let irregular = || entry.irregular_forms.iter().filter(|form| *form != lemma);
        irregular().for_each(|form| add(form.clone(), ending_of(form)));
        for form in regular_forms(lemma, *class, entry) {
            // A verb that doubles its last letter has no `hoping` beside its `hopping`.
            let is_doubled = |other: &String| {
                other.len() == form.len() + 1 && other.ends_with(&form[form.len() - 2..])
            };
            let is_replaced =
                irregular().any(|other| *other == form || lemma.len() < 5 && is_doubled(other));
            // `seed` and `bed` are verbs of their own, and not the pasts of `see` and `be`.
            let is_taken = ending_of(&form) == Ending::Past
                && irregular().any(|other| ending_of(other) == Ending::Past)
                && wordnet.entries.contains_key(&(form.clone(), *class));
            if !is_replaced && !is_taken {
                let ending = ending_of(&form);
                add(form, ending);
            }
        }
    }
    forms
}

fn regular_forms(lemma: &str, class: Class, entry: &Entry) -> Vec<String> {
    if lemma.len() < 2 || !lemma.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return Vec::new();
    }
    let before_y =
        lemma.strip_suffix('y').filter(|root| !root.ends_with(['a', 'e', 'i', 'o', 'u']));
    let with_e = |ending| match before_y {
        Some(root) => format!("{root}ie{ending}"),
        None => format!("{}e{ending}", lemma.strip_suffix('e').unwrap_or(lemma)),
    };
    let hisses = lemma.ends_with(['s', 'x', 'z']) || lemma.ends_with("ch") || lemma.ends_with("sh");
    let with_s = if hisses || before_y.is_some() { with_e("s") } else { format!("{lemma}s") };
    match class {
        Class::Noun if entry.senses.iter().all(|sense| sense.is_instance || sense.is_taxon()) => {
            Vec::new()
        }
        Class::Noun if lemma.ends_with("is") && !entry.irregular_forms.is_empty() => Vec::new(),
        Class::Noun => match lemma.strip_suffix("man") {
            Some(root) => vec![with_s, format!("{root}men")],
            None => vec![with_s],
        },
        Class::Verb => {
            let keeps_e =
                lemma.len() == 2 || ["ee", "oe", "ye"].iter().any(|end| lemma.ends_with(end));
            let root = lemma.strip_suffix('e').filter(|_| !keeps_e).unwrap_or(lemma);
            let with_es = lemma.ends_with('o').then(|| with_e("s"));
            [with_s, with_e("d"), format!("{root}ing")].into_iter().chain(with_es).collect()
        }
        Class::Adjective | Class::Adverb => {
            let is_short =
                (3..=6).contains(&lemma.len()) || before_y.is_some() && class == Class::Adjective;
            if is_short && entry.count > 0 { vec![with_e("r"), with_e("st")] } else { Vec::new() }
        }
    }
}

/// The lines `WORD LEMMA TAG` for the forms whose likeliest lemma the rules do not give.
pub(crate) fn lemma_table(forms: &Forms) -> Result<String> {
    let tags = [
        (Class::Noun, "NOUN"),
        (Class::Verb, "VERB"),
        (Class::Adjective, "ADJ"),
        (Class::Adverb, "ADV"),
    ];
    let (rules, mut table) =
        (Lemmatizer::new(), "# Written by `cargo xtask codegen` from WordNet 3.0.\n".to_owned());
    for (form, readings) in forms {
        if readings.iter().all(|reading| reading.entry.senses.iter().all(Sense::is_taxon)) {
            continue;
        }
        // The tagger takes `Americans` for a name, and names otherwise stay as they are.
        if let [Reading { ending: Ending::S, entry, .. }] = &readings[..]
            && let Some(people) = entry.senses.iter().find(|sense| sense.is_people())
            && entry.senses.iter().all(|sense| !sense.is_instance)
        {
            writeln!(table, "{form}\t{}\tPROPN", people.written)?;
        }
        for (class, tag) in tags {
            let Some(lemma) = likeliest_lemma(readings, class) else { continue };
            let is_grammar = ["be", "have"].contains(&rules.lemma(form, tag).as_str());
            if rules.lemma(form, tag) != lemma && !is_grammar && !form.contains(['/', '\'', '.']) {
                writeln!(table, "{form}\t{lemma}\t{tag}")?;
            }
        }
    }
    Ok(table)
}

fn likeliest_lemma<'a>(readings: &[Reading<'a>], class: Class) -> Option<&'a str> {
    // `years` and `larger` have entries of their own, but are mostly forms of a commoner word.
    let weight = |reading: &Reading| match reading.ending {
        Ending::Degree => 10.0 * reading.weight(),
        Ending::S => 3.0 * reading.weight(),
        _ => reading.weight(),
    };
    let readings = readings.iter().filter(|reading| reading.class == class);
    readings.max_by(|a, b| weight(a).total_cmp(&weight(b))).map(|reading| reading.lemma)
}
