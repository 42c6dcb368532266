//! English lemmas without a dictionary: the grammar words, and the regular endings.

/// The lemma of a word in lower case. `next` is the tag of the word after it.
pub(super) fn lemma(word: &str, tag: &str, next: &str) -> String {
    if let Some(lemma) = grammar_word(word, tag, next) {
        return lemma.into();
    }
    let regular = match tag {
        "NOUN" => without_s(word),
        "VERB" | "AUX" => without_s(word).or_else(|| without_ed_or_ing(word)),
        _ => None,
    };
    regular.unwrap_or_else(|| word.into())
}

/// These follow the English treebanks of Universal Dependencies.
fn grammar_word(word: &str, tag: &str, next: &str) -> Option<&'static str> {
    Some(match (tag, word) {
        (_, "am" | "is" | "are" | "was" | "were" | "been" | "'m" | "'re") if tag != "NOUN" => "be",
        ("AUX" | "VERB", "being" | "'s" | "s" | "m" | "re" | "r" | "ai") => "be",
        ("AUX" | "VERB", "has" | "had" | "having" | "'ve" | "ve") => "have",
        ("AUX" | "VERB", "does" | "did" | "done") => "do",
        ("AUX" | "VERB", "'ll" | "ll" | "wo") => "will",
        ("AUX" | "VERB", "'d" | "d") => "would",
        ("AUX", "ca") => "can",
        ("AUX", "sha") => "shall",
        ("VERB", "gon") => "go",
        ("VERB", "wan") => "want",
        (_, "n't") | ("PART", "nt") => "not",
        ("PART", "na" | "ta") => "to",
        ("PART", "'" | "s") => "'s",
        ("DET", "an") => "a",
        (_, "these") => "this",
        (_, "those") => "that",
        ("PRON", "i" | "me") => "I",
        ("PRON", "us" | "'s") => "we",
        ("PRON", "him") => "he",
        ("PRON", "her") if !matches!(next, "NOUN" | "ADJ" | "PROPN" | "NUM") => "she",
        ("PRON", "them" | "em") => "they",
        ("PRON", "whom") => "who",
        ("PRON", "u") => "you",
        ("PRON", "mine") => "my",
        ("PRON", "yours") => "your",
        ("PRON", "hers") => "her",
        ("PRON", "ours") => "our",
        ("PRON", "theirs") => "their",
        _ => return None,
    })
}

/// Whether `'s` is `has`, or `'d` is `had`, before this verb.
pub(super) fn is_short_have(word: &str, verb: &str, its_lemma: &str) -> bool {
    match word.strip_prefix(['\'', '’']) {
        Some("s") => matches!(verb, "been" | "got" | "had" | "gone"),
        Some("d") => !verb.eq_ignore_ascii_case(its_lemma),
        _ => false,
    }
}

fn without_s(word: &str) -> Option<String> {
    let stem = word.strip_suffix('s').filter(|stem| stem.len() > 1)?;
    if stem.ends_with(['s', 'u', 'i']) || !stem.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let hisses = |root: &str| ["ss", "sh", "ch", "x", "zz"].iter().any(|end| root.ends_with(end));
    Some(match (stem.strip_suffix("ie"), stem.strip_suffix('e')) {
        (Some(root), _) if root.len() > 1 => format!("{root}y"),
        (_, Some(root)) if hisses(root) => root.into(),
        _ => stem.into(),
    })
}

fn without_ed_or_ing(word: &str) -> Option<String> {
    if let Some(root) = word.strip_suffix("ied").filter(|root| root.len() > 1) {
        return Some(format!("{root}y"));
    }
    let stem = word.strip_suffix("ed").or_else(|| word.strip_suffix("ing"))?;
    let is_vowel = |letter: u8| b"aeiouy".contains(&letter);
    let n_vowels = stem.bytes().filter(|&letter| is_vowel(letter)).count();
    let lost_its_e = match *stem.as_bytes() {
        _ if n_vowels == 0 => return None,
        [.., b'l', b'l'] | [.., b's', b's'] | [.., b'z', b'z'] | [.., b'f', b'f'] => false,
        [.., a, b] if a == b && a.is_ascii_alphabetic() && !is_vowel(a) => {
            return Some(stem[..stem.len() - 1].into());
        }
        [.., b'c' | b's' | b'u' | b'v' | b'z'] => true,
        [.., before, b'g'] => before != b'n',
        [.., before, b'l'] if !is_vowel(before) => !b"rw".contains(&before),
        [.., b'i' | b'u', b'a', b't'] => true,
        [.., before, vowel, last] if !is_vowel(before) && is_vowel(vowel) && !is_vowel(last) => {
            let is_weak =
                vowel == b'e' || matches!(&[vowel, last], b"on" | b"or" | b"it" | b"op" | b"al");
            last.is_ascii_alphabetic() && !b"wxh".contains(&last) && (n_vowels == 1 || !is_weak)
        }
        _ => false,
    };
    Some(if lost_its_e { format!("{stem}e") } else { stem.into() })
}
