//! A random stream that is saved as its seed and how far it has been read.

use ml_core::seed::{self, Random};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Bookmark", into = "Bookmark")]
pub(crate) struct Stream {
    seed: u64,
    pub(crate) random: Random,
}

impl Stream {
    pub(crate) fn new(seed: u64) -> Self {
        Bookmark { seed, words_read: 0 }.into()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bookmark {
    seed: u64,
    words_read: u64,
}

impl From<Bookmark> for Stream {
    fn from(Bookmark { seed, words_read }: Bookmark) -> Self {
        let mut random = seed::stream(seed, 0);
        random.set_word_pos(words_read.into());
        Self { seed, random }
    }
}

impl From<Stream> for Bookmark {
    fn from(Stream { seed, random }: Stream) -> Self {
        Self { seed, words_read: random.get_word_pos() as u64 }
    }
}
