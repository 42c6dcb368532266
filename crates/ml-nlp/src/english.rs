//! The embedded English models. `models/README.md` has their sources and licences.

use std::sync::{Arc, LazyLock};

use serde::de::DeserializeOwned;

use crate::{Lemmatizer, Lexicon, Recognizer, Span, Tagger};

/// The credits and licences of the English models, which go with any program that holds them.
pub const ENGLISH_CREDITS: &str = include_str!("../models/README.md");

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("the embedded models are sound")
}

impl Lexicon {
    /// WordNet's words and names. It helps a model that is trained on few English sentences.
    pub fn english() -> Arc<Self> {
        static LEXICON: LazyLock<Arc<Lexicon>> =
            LazyLock::new(|| Arc::new(unpack(include_bytes!("../models/lexicon.bin"))));
        LEXICON.clone()
    }
}

impl Tagger {
    /// The English tagger, whose 17 tags are those of Universal Dependencies.
    pub fn english() -> &'static Self {
        static TAGGER: LazyLock<Tagger> = LazyLock::new(|| {
            unpack::<Tagger>(include_bytes!("../models/tagger.bin"))
                .with_lexicon(Lexicon::english())
        });
        &TAGGER
    }
}

impl Recognizer {
    /// The English recogniser of `PERSON`, `LOCATION`, `ORGANIZATION`, `DATE` and `TIME`.
    pub fn english() -> &'static Self {
        static RECOGNIZER: LazyLock<Recognizer> = LazyLock::new(|| {
            let bare: Recognizer = unpack(include_bytes!("../models/recognizer.bin"));
            bare.with_lexicon(Lexicon::english())
        });
        &RECOGNIZER
    }
}

impl Lemmatizer {
    /// The rules, with an entry for each word of WordNet that they get wrong.
    pub fn english() -> Self {
        let mut lemmatizer = Self::new();
        lemmatizer.insert_lines(include_str!("../models/lemmas.tsv")).expect("a sound table");
        lemmatizer
    }

    /// Each token of `text` with its lemma, by the tags of the English tagger.
    pub fn lemmas<'a>(&self, text: &'a str) -> Vec<(Span<'a>, String)> {
        self.lemmas_with(text, Tagger::english())
    }
}
