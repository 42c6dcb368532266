//! Words too common to tell documents apart.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

/// Grammar words only, with the pieces that tokenisers leave of their contractions.
const GRAMMAR: &str = "\
    a an the this that these those each every either both all any some such other another own same \
    few more most much many \
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his \
    himself she her hers herself it its itself they them their theirs themselves \
    who whom whose which what when where why how whoever whatever whenever wherever \
    am is are was were be been being have has had having do does did doing \
    can could may might must shall should will would \
    about above across after against along among around as at before behind below between by down \
    during for from in into of off on onto out over per since through to toward towards under until \
    up upon via with within \
    and or but so yet if because although though unless whether while than then thus \
    again also here there now just only once too very \
    's 'm 're 've 'll 'd s m re ve ll d ca wo \
    i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's \
    she'll she'd it's it'll they're they've they'll they'd that's there's what's who's";

const NEGATIONS: &str = "\
    no not nor neither never none nobody nothing nowhere without cannot n't nt t \
    ain aren couldn didn doesn don hadn hasn haven isn mustn needn shouldn wasn weren wouldn \
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't needn't \
    shan't shouldn't wasn't weren't won't wouldn't";

/// Which words to leave out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StopWords {
    /// Keep every word.
    #[default]
    None,
    /// English articles, pronouns, auxiliaries, prepositions, conjunctions and negations.
    English,
    /// The same without the negations, so that "not good" stays apart from "good".
    EnglishKeepNegations,
    /// These words.
    Custom(BTreeSet<String>),
}

impl StopWords {
    /// Whether a word in lower case is left out.
    pub fn contains(&self, word: &str) -> bool {
        static SETS: LazyLock<[HashSet<&str>; 2]> =
            LazyLock::new(|| [GRAMMAR, NEGATIONS].map(|list| list.split(' ').collect()));
        match self {
            Self::None => false,
            Self::English => SETS.iter().any(|set| set.contains(word)),
            Self::EnglishKeepNegations => SETS[0].contains(word),
            Self::Custom(words) => words.contains(word),
        }
    }

    /// The words that are left out.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::None => Vec::new(),
            Self::English => GRAMMAR.split(' ').chain(NEGATIONS.split(' ')).collect(),
            Self::EnglishKeepNegations => GRAMMAR.split(' ').collect(),
            Self::Custom(words) => words.iter().map(String::as_str).collect(),
        }
    }
}
