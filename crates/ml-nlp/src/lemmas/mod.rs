//! Dictionary forms of English words.

mod rules;

use foldhash::HashMap;
use ml_core::{Result, bail, ensure};

use crate::tokens::{for_each_sentence, is_among};
use crate::{Normalizer, Span, Tagger};

/// The tags of Universal Dependencies, each with the Penn tags whose lemmas are found alike.
const TAGS: [(&str, &str); 17] = [
    ("NOUN", "NN NNS"),
    ("VERB", "VB VBD VBG VBN VBP VBZ"),
    ("PUNCT", ". , :"),
    ("ADP", "IN RP"),
    ("DET", "DT PDT"),
    ("PRON", "PRP PRP$ WP WP$ WDT EX"),
    ("PROPN", "NNP NNPS"),
    ("ADJ", "JJ JJR JJS adjective"),
    ("AUX", "MD"),
    ("ADV", "RB RBR RBS WRB adverb"),
    ("CCONJ", "CC"),
    ("PART", "POS TO"),
    ("NUM", "CD"),
    ("SCONJ", "SCONJ"),
    ("INTJ", "UH"),
    ("SYM", "$"),
    ("X", "FW LS"),
];

/// Finds the dictionary form of an English word: by its entries first, and else by rule.
///
/// Tags are those of Universal Dependencies or of the Penn Treebank. Lemmas are in lower case, but
/// for names, addresses and `I`.
#[derive(Clone, Debug, Default)]
pub struct Lemmatizer {
    /// The tags and lemmas of each normalised word. The last that fits wins, and no tag fits all.
    entries: HashMap<String, Vec<(Option<&'static str>, String)>>,
}

impl Lemmatizer {
    /// The rules alone, which know the grammar words and the regular endings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `lemma` the lemma of `word`, in any case, under one tag or with `None` under all.
    pub fn insert(&mut self, word: &str, tag: Option<&str>, lemma: &str) -> Result<()> {
        let known = tag.map(universal);
        if let (Some(tag), Some("")) = (tag, known) {
            let tags = TAGS.map(|tag| tag.0).join(", ");
            bail!(Data, "{tag:?} is no part of speech; choose from {tags}");
        }
        let word = Normalizer::new().apply(word).into_owned();
        self.entries.entry(word).or_default().push((known, lemma.into()));
        Ok(())
    }

    /// Adds an entry for each line `WORD LEMMA` or `WORD LEMMA TAG`. Tabs, commas or semicolons may
    /// part the fields too, and `#` starts a line of comment.
    pub fn insert_lines(&mut self, text: &str) -> Result<()> {
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let separator = ['\t', ';', ','].into_iter().find(|&mark| line.contains(mark));
            let fields =
                line.split(separator.unwrap_or(' ')).map(|field| field.trim().trim_matches('"'));
            let fields: Vec<_> = fields.filter(|field| !field.is_empty()).collect();
            let is_reversed =
                number == 1 && fields.first().is_some_and(|first| is_among(first, "lemma"));
            ensure!(!is_reversed, Data, "line 1: the word must come before its lemma");
            let is_header =
                fields.get(1).is_some_and(|second| second.eq_ignore_ascii_case("lemma"))
                    && is_among(fields[0], "word form token");
            if is_header || fields.first().is_none_or(|first| first.starts_with('#')) {
                continue;
            }
            ensure!(
                matches!(fields.len(), 2 | 3),
                Data,
                "line {number}: expected WORD LEMMA [TAG]"
            );
            self.insert(fields[0], fields.get(2).copied(), fields[1])
                .map_err(|error| error.at(format_args!("line {number}")))?;
        }
        Ok(())
    }

    /// The lemma of a word whose tag is known. An unknown tag takes no ending off.
    pub fn lemma(&self, word: &str, tag: &str) -> String {
        self.lemma_before(word, universal(tag), "")
    }

    /// The lemmas of one sentence that is already split into tokens, by the tags of `tagger`.
    pub fn lemmas_of_words(&self, words: &[impl AsRef<str>], tagger: &Tagger) -> Vec<String> {
        let tags: Vec<_> = tagger.tag_words(words).into_iter().map(universal).collect();
        let next = tags.iter().skip(1).chain(&[""]);
        let tagged = words.iter().zip(&tags).zip(next);
        let mut lemmas: Vec<_> =
            tagged.map(|((word, tag), next)| self.lemma_before(word.as_ref(), tag, next)).collect();
        for at in (1..words.len()).filter(|&at| tags[at - 1] == "AUX") {
            let verb = (at + usize::from(matches!(tags[at], "ADV" | "PART"))).min(words.len() - 1);
            let is_verb = matches!(tags[verb], "VERB" | "AUX");
            if is_verb
                && rules::is_short_have(words[at - 1].as_ref(), words[verb].as_ref(), &lemmas[verb])
            {
                lemmas[at - 1] = "have".into();
            }
        }
        lemmas
    }

    /// Each token of `text` with its lemma, by the tags of `tagger`.
    pub fn lemmas_with<'a>(&self, text: &'a str, tagger: &Tagger) -> Vec<(Span<'a>, String)> {
        let mut found = Vec::new();
        for_each_sentence(text, |tokens| {
            found.extend(tokens.iter().copied().zip(self.lemmas_of_words(tokens, tagger)));
        });
        found
    }

    fn lemma_before(&self, word: &str, tag: &str, next: &str) -> String {
        let normal = Normalizer::new().apply(word);
        if let Some(lemma) = self.entry(&normal, tag) {
            return lemma.into();
        }
        if matches!(tag, "PROPN" | "SYM" | "X") || word.contains(['/', '@']) || normal.is_empty() {
            return word.into();
        }
        if let Some((start, last)) = normal.rsplit_once('-')
            && matches!(tag, "NOUN" | "VERB")
            && let Some(lemma) = self.entry(last, tag)
        {
            return format!("{start}-{lemma}");
        }
        rules::lemma(&normal, tag, next)
    }

    fn entry(&self, word: &str, tag: &str) -> Option<&str> {
        let fits = |own: &str| own == tag || own == "VERB" && tag == "AUX";
        let found = self.entries.get(word)?.iter().rfind(|(own, _)| own.is_none_or(fits));
        found.map(|(_, lemma)| lemma.as_str())
    }
}

/// The universal form of a tag, or nothing.
fn universal(tag: &str) -> &'static str {
    let own = TAGS.iter().find(|(own, _)| own.eq_ignore_ascii_case(tag));
    own.or_else(|| TAGS.iter().find(|(_, penn)| is_among(tag, penn))).map_or("", |found| found.0)
}
