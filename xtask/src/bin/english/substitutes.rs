//! More examples for the recogniser: the same sentences with other names of the same kinds, so that
//! contexts and spellings are learned apart.

use std::collections::{BTreeMap, BTreeSet};

use ml_core::rand::RngExt;
use ml_core::rand::seq::IndexedRandom;
use ml_core::seed::{self, Random};
use ml_nlp::tokens;

use crate::lexicon::{self, name};
use crate::names::{LOCATION, ORGANIZATION, PERSON, Sentence};
use crate::wordnet::{Class, WordNet};

type Name = Vec<String>;

/// The names of one kind.
struct Pool {
    from_corpora: Vec<Name>,
    from_wordnet: Vec<Name>,
}

struct Names {
    pools: BTreeMap<&'static str, Pool>,
    /// Words that end several organisations' names, such as `Inc.` and `Bank`, each as often as that.
    endings: Vec<String>,
    /// Common nouns, with a capital.
    nouns: Vec<String>,
}

/// A copy of each sentence that has names. Some names also stand alone, as they do around a letter.
pub(crate) fn with_other_names(sentences: &[Sentence], wordnet: &WordNet) -> Vec<Sentence> {
    let (names, mut random, mut copies) =
        (Names::new(sentences, wordnet), seed::stream(0, 0), Vec::new());
    for sentence in sentences.iter().filter(|sentence| !sentence.names.is_empty()) {
        copies.push(sentence.rewrite(|at| {
            match sentence.names.iter().find(|name| name.0.contains(&at)) {
                None => vec![sentence.words[at].clone()],
                Some((words, kind)) if words.start == at => names.invent(kind, &mut random),
                Some(_) => Vec::new(),
            }
        }));
        for (at, kind) in &sentence.names {
            if random.random_bool(0.18) {
                let mut words = sentence.words[at.clone()].to_vec();
                words.extend(
                    [",", ":", "-", "."].get(random.random_range(0..6)).map(|&mark| mark.into()),
                );
                copies.push(Sentence {
                    words,
                    names: vec![(0..at.len(), *kind)],
                    doubtful: Vec::new(),
                });
            }
        }
    }
    copies
}

impl Names {
    fn new(sentences: &[Sentence], wordnet: &WordNet) -> Self {
        let kinds = [
            (PERSON, name::PERSON),
            (LOCATION, name::LOCATION),
            (ORGANIZATION, name::ORGANIZATION),
        ];
        let pools = BTreeMap::from(kinds.map(|(kind, bit)| {
            let marked = sentences.iter().flat_map(|sentence| {
                let names = sentence.names.iter().filter(move |name| name.1 == kind);
                names.map(|name| sentence.words[name.0.clone()].to_vec())
            });
            // WordNet's groups of one word are often peoples and faiths.
            let from_wordnet = lexicon::names(wordnet)
                .filter(|sense| {
                    lexicon::kind(sense) == bit
                        && (kind != ORGANIZATION || sense.written.contains(' '))
                })
                .map(|sense| tokens(&sense.written).map(|token| token.text.to_owned()).collect())
                .collect();
            (
                kind,
                Pool {
                    from_corpora: marked.collect::<BTreeSet<_>>().into_iter().collect(),
                    from_wordnet,
                },
            )
        }));
        let mut endings: Vec<_> =
            pools[ORGANIZATION].from_corpora.iter().filter_map(|name| name[1..].last()).collect();
        endings.sort();
        let endings = endings.chunk_by(|a, b| a == b).filter(|same| same.len() >= 3).flatten();
        let endings = endings.map(|&word| word.clone()).collect();
        let nouns = wordnet.entries.iter().filter(|((word, class), entry)| {
            *class == Class::Noun
                && entry.count > 0
                && word.bytes().all(|byte| byte.is_ascii_lowercase())
        });
        let nouns = nouns.map(|((word, _), _)| word[..1].to_uppercase() + &word[1..]).collect();
        Self { pools, endings, nouns }
    }

    fn invent(&self, kind: &str, random: &mut Random) -> Name {
        let last_word = |kind, random: &mut Random| self.known(kind, random).pop();
        let parts = match (kind, random.random_range(0..20)) {
            // Firms are named after anything, and mostly known by their last word.
            (ORGANIZATION, 0..3) => {
                [last_word(PERSON, random), self.endings.choose(random).cloned()]
            }
            (ORGANIZATION, 3) => [self.nouns.choose(random).cloned(), None],
            (PERSON, 0..5) => {
                [self.known(PERSON, random).into_iter().next(), last_word(PERSON, random)]
            }
            _ => return self.known(kind, random),
        };
        parts.into_iter().flatten().collect()
    }

    fn known(&self, kind: &str, random: &mut Random) -> Name {
        let pool = &self.pools[kind];
        let names = if random.random_bool(0.3) { &pool.from_wordnet } else { &pool.from_corpora };
        names.choose(random).cloned().unwrap_or_default()
    }
}
