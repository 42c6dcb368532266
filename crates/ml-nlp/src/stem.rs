//! The Porter and Snowball stemmers.

use std::borrow::Cow;
use std::str::FromStr;

use ml_core::{Error, Result, error};
use serde::{Deserialize, Serialize};
use snowball_stemmers_rs::Algorithm;

/// Snowball copies a word at each change, so its time can grow with the square of the length.
const LONGEST_WORD: usize = 256;

macro_rules! stemmers {
    ($($variant:ident $name:literal)*) => {
        /// Cuts the endings off words. A stem need not be a word: `studies` gives `studi`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Stemmer {
            /// Snowball's English stemmer, also called Porter2.
            #[default]
            English,
            /// Porter's English stemmer of 1980.
            Porter,
            $(#[doc = concat!("Snowball's ", stringify!($variant), " stemmer.")] $variant,)*
        }

        impl Stemmer {
            /// Every stemmer, with the name that [`str::parse`] takes.
            pub const ALL: &[(&str, Self)] =
                &[("english", Self::English), ("porter", Self::Porter), $(($name, Self::$variant)),*];

            fn algorithm(self) -> Algorithm {
                match self {
                    Self::English => Algorithm::English,
                    Self::Porter => Algorithm::Porter,
                    $(Self::$variant => Algorithm::$variant,)*
                }
            }
        }
    };
}

stemmers! {
    Arabic "arabic" Armenian "armenian" Basque "basque" Catalan "catalan" Czech "czech"
    Danish "danish" Dutch "dutch" Estonian "estonian" Finnish "finnish" French "french"
    German "german" Greek "greek" Hindi "hindi" Hungarian "hungarian" Indonesian "indonesian"
    Irish "irish" Italian "italian" Lithuanian "lithuanian" Nepali "nepali" Norwegian "norwegian"
    Persian "persian" Polish "polish" Portuguese "portuguese" Romanian "romanian" Russian "russian"
    Serbian "serbian" Spanish "spanish" Swedish "swedish" Tamil "tamil" Turkish "turkish"
}

impl Stemmer {
    /// The stem of a word in lower case. One of more than 256 bytes is its own stem.
    pub fn stem(self, word: &str) -> Cow<'_, str> {
        if word.len() > LONGEST_WORD {
            return word.into();
        }
        snowball_stemmers_rs::Stemmer::create(self.algorithm()).stem(word)
    }
}

impl FromStr for Stemmer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, stemmer)| stemmer).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|&(known, _)| known).collect();
            error!(Setting, "there is no stemmer {name:?}; choose from {}", known.join(", "))
        })
    }
}
