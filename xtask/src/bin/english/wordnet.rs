//! WordNet's database files, as the manual page wndb(5) describes them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Noun,
    Verb,
    Adjective,
    Adverb,
}

/// The lexicographers' files that matter for names.
pub(crate) mod topic {
    pub(crate) const ANIMAL: u8 = 5;
    pub(crate) const ARTIFACT: u8 = 6;
    pub(crate) const GROUP: u8 = 14;
    pub(crate) const LOCATION: u8 = 15;
    pub(crate) const OBJECT: u8 = 17;
    pub(crate) const PERSON: u8 = 18;
    pub(crate) const PLANT: u8 = 20;
}

/// One meaning of a word.
pub(crate) struct Sense {
    /// The word with its capitals, and with spaces if it is a phrase.
    pub(crate) written: String,
    pub(crate) topic: u8,
    /// Whether it is one thing, as Paris is, and not a kind of thing.
    pub(crate) is_instance: bool,
}

#[derive(Default)]
pub(crate) struct Entry {
    /// The commonest first.
    pub(crate) senses: Vec<Sense>,
    /// How often it occurs in the texts that were tagged with senses.
    pub(crate) count: u32,
    pub(crate) irregular_forms: Vec<String>,
}

#[derive(Default)]
pub(crate) struct WordNet {
    /// By lemma, in lower case.
    pub(crate) entries: BTreeMap<(String, Class), Entry>,
    /// The definitions and their examples.
    pub(crate) glosses: Vec<String>,
}

impl Sense {
    pub(crate) fn has_capital(&self) -> bool {
        self.written.starts_with(char::is_uppercase)
    }

    /// Whether it is a genus or the like.
    pub(crate) fn is_taxon(&self) -> bool {
        self.has_capital() && matches!(self.topic, topic::ANIMAL | topic::PLANT)
    }

    /// Whether it is a member of a nation, a faith or a party.
    pub(crate) fn is_people(&self) -> bool {
        self.has_capital() && self.topic == topic::PERSON && !self.is_instance
    }
}

impl Entry {
    /// In proportion to how common it is.
    pub(crate) fn weight(&self) -> f64 {
        f64::from(self.count) + 0.3 * self.senses.len() as f64
    }
}

impl WordNet {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let read = |name: &str| {
            std::fs::read_to_string(folder.join(name)).with_context(|| {
                format!("cannot read {name} in {}; install wordnet-base", folder.display())
            })
        };
        let mut wordnet = Self::default();
        let classes = [Class::Noun, Class::Verb, Class::Adjective, Class::Adverb];
        for (class, name) in classes.into_iter().zip(["noun", "verb", "adj", "adv"]) {
            let (data, index) = (read(&format!("data.{name}"))?, read(&format!("index.{name}"))?);
            wordnet
                .add_class(class, &data, &index)
                .with_context(|| format!("data.{name} is damaged"))?;
            for line in read(&format!("{name}.exc"))?.lines().filter(|line| !line.contains('_')) {
                let (form, lemmas) =
                    line.split_once(' ').context("an exception lacks its lemma")?;
                for lemma in lemmas.split(' ') {
                    if let Some(entry) = wordnet.entries.get_mut(&(lemma.into(), class)) {
                        entry.irregular_forms.push(form.into());
                    }
                }
            }
        }
        for line in read("cntlist.rev")?.lines() {
            let (lemma, rest) = line.split_once('%').context("a count lacks its sense")?;
            // The fifth kind is an adjective that depends on another.
            let class = classes.get(rest[..1].parse::<usize>()? - 1).unwrap_or(&Class::Adjective);
            if let Some(entry) = wordnet.entries.get_mut(&(lemma.into(), *class)) {
                entry.count += rest.rsplit(' ').next().unwrap_or_default().parse::<u32>()?;
            }
        }
        Ok(wordnet)
    }

    fn add_class(&mut self, class: Class, data: &str, index: &str) -> Option<()> {
        let is_record = |line: &&str| !line.starts_with(' ');
        let mut synsets = HashMap::new();
        for line in data.lines().filter(is_record) {
            let (fields, gloss) = line.split_once(" | ")?;
            let fields: Vec<_> = fields.split(' ').collect();
            self.glosses.push(gloss.into());
            synsets.insert(fields[0], fields);
        }
        for line in index.lines().filter(is_record) {
            let fields: Vec<_> = line.split_whitespace().collect();
            let (lemma, n_senses) = (fields[0], fields.get(2)?.parse::<usize>().ok()?);
            let sense = |offset| {
                let synset = synsets.get(offset)?;
                let mut words =
                    synset.iter().skip(4).step_by(2).filter_map(|word| word.split('(').next());
                let written =
                    words.find(|word| word.eq_ignore_ascii_case(lemma))?.replace('_', " ");
                Some(Sense {
                    written,
                    topic: synset[1].parse().ok()?,
                    is_instance: synset.contains(&"@i"),
                })
            };
            let senses =
                fields[fields.len() - n_senses..].iter().map(sense).collect::<Option<_>>()?;
            self.entries
                .insert((lemma.replace('_', " "), class), Entry { senses, ..Entry::default() });
        }
        Some(())
    }
}
