//! Bag of words, TF-IDF and feature hashing: documents in, a sparse matrix out.

mod model;
mod murmur;
mod weights;

use ml_core::settings::{self, IntoSetting};
use ml_core::{Context, FeatureMatrix, Precision, Result, ensure};
pub use model::VectorizerModel;
use serde::{Deserialize, Serialize};

use crate::terms::{Bags, Census, Counted, Recipe, TermList};
use crate::{Analyzer, Normalizer, Stemmer, StopWords};

const MAX_NGRAM: usize = 16;
const MAX_HASHED: usize = 1 << 24;

/// What each row is divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Norm {
    /// Its length.
    L2,
    /// The sum of its absolute values.
    L1,
    /// Nothing.
    None,
}

/// A number of documents. A setter also takes a plain count or share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number of documents, or a share such as 0.5")]
pub enum DocumentLimit {
    /// This many.
    Count(usize),
    /// This share of all.
    Share(f64),
}

impl IntoSetting<DocumentLimit> for usize {
    fn into_setting(self) -> DocumentLimit {
        DocumentLimit::Count(self)
    }
}

impl IntoSetting<DocumentLimit> for f64 {
    fn into_setting(self) -> DocumentLimit {
        DocumentLimit::Share(self)
    }
}

impl DocumentLimit {
    fn of(self, n_documents: usize) -> f64 {
        match self {
            Self::Count(count) => count as f64,
            Self::Share(share) => share * n_documents as f64,
        }
    }
}

ml_core::settings! {
    /// Turns documents into rows with a column for each term: by default, TF-IDF of words.
    pub struct Vectorizer {
        /// The units: `word`, `token`, `whitespace`, `char` or `char_wb`.
        analyzer: Analyzer = Analyzer::Word,
        /// The fewest and the most units in a term.
        ngram_range: (usize, usize) = (1, 1),
        /// Whether letter case is ignored.
        lowercase: bool = true,
        /// Whether other spellings of a character count as one, by Unicode's form NFKC.
        normalize: bool = true,
        /// Whether accents are ignored.
        strip_accents: bool = false,
        /// Words to leave out: `none`, `english` or `english-keep-negations`.
        stop_words: StopWords = StopWords::None,
        /// Reduces each word to its stem: `porter`, or a language such as `english`.
        stemmer: Option<Stemmer> = None,
        /// Terms in fewer documents are left out: a count, or a share such as 0.01.
        min_df: DocumentLimit = DocumentLimit::Count(1),
        /// Terms in more documents are left out: a count, or a share such as 0.9.
        max_df: DocumentLimit = DocumentLimit::Share(1.0),
        /// Keeps only this many of the commonest terms; of equals, the first in sorted order.
        max_features: Option<usize> = None,
        /// Whether a term counts once in a document, however often it occurs.
        binary: bool = false,
        /// Whether a count becomes 1 + ln(count).
        sublinear_tf: bool = false,
        /// Whether rare terms weigh more, by 1 + ln(documents / those with the term).
        use_idf: bool = true,
        /// Whether to add 1 to both of those numbers.
        smooth_idf: bool = true,
        /// What each row is divided by: `l2`, `l1` or `none`.
        norm: Norm = Norm::L2,
        /// Hashes the terms into this many columns, in place of keeping a list of them.
        n_features: Option<usize> = None,
        /// Whether hashing also gives each term a sign, so that collisions tend to cancel.
        alternate_sign: bool = false,
    }
}

impl Vectorizer {
    /// A bag of words: plain counts.
    pub fn counts() -> Self {
        Self::new().use_idf(false).norm(Norm::None)
    }

    /// Signed, hashed counts in rows of length 1. It learns nothing, so it can be fitted to no
    /// documents and used on a stream of them.
    pub fn hashing(n_features: usize) -> Self {
        Self::new().n_features(n_features).alternate_sign(true).use_idf(false)
    }

    /// Learns the terms and their weights.
    pub fn fit(&self, documents: &[impl AsRef<str>]) -> Result<VectorizerModel> {
        Ok(self.learn(&crate::terms::borrowed(documents), &Context::new())?.0)
    }

    /// As [`fit`](Self::fit) and then [`transform`](VectorizerModel::transform), in one pass.
    pub fn fit_transform(
        &self,
        documents: &[impl AsRef<str>],
    ) -> Result<(VectorizerModel, FeatureMatrix)> {
        self.fit_transform_with(documents, Precision::F64, &Context::new())
    }

    /// As [`fit_transform`](Self::fit_transform), in either precision, with progress and cancelling.
    pub fn fit_transform_with(
        &self,
        documents: &[impl AsRef<str>],
        precision: Precision,
        context: &Context,
    ) -> Result<(VectorizerModel, FeatureMatrix)> {
        let (model, bags) = self.learn(&crate::terms::borrowed(documents), context)?;
        let x = weights::matrix(&model, bags, precision)?;
        Ok((model, x))
    }

    /// Refuses settings that are out of range or contradict each other.
    pub fn check_settings(&self) -> Result<()> {
        let (least, most) = self.ngram_range;
        ensure!(
            1 <= least && least <= most && most <= MAX_NGRAM,
            Setting,
            "ngram_range must rise within 1 to {MAX_NGRAM}, got {least} to {most}"
        );
        for (name, limit) in [("min_df", self.min_df), ("max_df", self.max_df)] {
            if let DocumentLimit::Share(share) = limit {
                settings::between(&format!("{name}, as a share,"), share, 0.0, 1.0)?;
            }
        }
        self.max_features.map_or(Ok(()), |most| settings::at_least("max_features", most, 1))?;
        let filters = self.stop_words != StopWords::None || self.stemmer.is_some();
        ensure!(
            !(filters && self.analyzer.gives_characters()),
            Setting,
            "stop_words and stemmer need words, but the analyzer gives characters"
        );
        let Some(n_features) = self.n_features else {
            ensure!(!self.alternate_sign, Setting, "alternate_sign needs hashing; set n_features");
            return Ok(());
        };
        let Self { min_df, max_df, max_features, .. } = Self::new();
        ensure!(
            (self.min_df, self.max_df, self.max_features) == (min_df, max_df, max_features),
            Setting,
            "hashing keeps no list of terms, so n_features excludes min_df, max_df and max_features"
        );
        settings::between("n_features", n_features, 1, MAX_HASHED)
    }

    fn recipe(&self) -> Recipe<'_> {
        let normalizer =
            Normalizer::new().lowercase(self.lowercase).strip_accents(self.strip_accents);
        Recipe {
            stop_words: &self.stop_words,
            stemmer: self.stemmer,
            sizes: self.ngram_range.0..=self.ngram_range.1,
            ..Recipe::units(self.analyzer, normalizer, self.normalize)
        }
    }

    fn learn(&self, documents: &[&str], context: &Context) -> Result<(VectorizerModel, Bags)> {
        self.check_settings()?;
        let n_documents = documents.len();
        let learns = self.use_idf || self.n_features.is_none();
        ensure!(n_documents > 0 || !learns, Shape, "expected at least 1 document to fit, got 0");
        let Some(n_features) = self.n_features else {
            return Census::take(documents, &self.recipe(), context)?.choose(|terms| {
                self.prune(terms, n_documents)?;
                let idf = self.idf(n_documents, terms.iter().map(|term| term.n_documents));
                let terms = terms.iter().map(|term| term.text).collect();
                Ok(VectorizerModel::new(self.clone(), terms, idf))
            });
        };
        let hashing = |idf| VectorizerModel::new(self.clone(), TermList::default(), idf);
        let bags = hashing(Vec::new()).count(documents);
        context.check()?;
        let mut holders = vec![0; if self.use_idf { n_features } else { 0 }];
        let end = if self.use_idf { bags.offsets()[n_documents] } else { 0 };
        bags.between(0, end).for_each(|(col, _)| holders[col] += 1);
        Ok((hashing(self.idf(n_documents, holders.into_iter())), bags))
    }

    /// Applies the limits to the sorted `terms`, which stay sorted.
    fn prune(&self, terms: &mut Vec<Counted<'_>>, n_documents: usize) -> Result<()> {
        ensure!(
            !terms.is_empty(),
            Data,
            "no document has a term: they are empty, or hold only stop words, signs and single \
             characters (the token and char analyzers keep those)"
        );
        let (least, most) = (self.min_df.of(n_documents), self.max_df.of(n_documents));
        terms.retain(|term| (least..=most).contains(&(term.n_documents as f64)));
        ensure!(
            !terms.is_empty(),
            Data,
            "no term is in at least {least} and at most {most} of the {n_documents} documents; \
             lower min_df or raise max_df"
        );
        if let Some(most) = self.max_features.filter(|&most| most < terms.len()) {
            terms.select_nth_unstable_by_key(most, |term| {
                (
                    std::cmp::Reverse(if self.binary { term.n_documents } else { term.total }),
                    term.rank,
                )
            });
            terms.truncate(most);
            terms.sort_unstable_by_key(|term| term.rank);
        }
        Ok(())
    }

    /// The weight of each column, given the documents that hold it; none without `use_idf`.
    fn idf(&self, n_documents: usize, holders: impl Iterator<Item = usize>) -> Vec<f64> {
        let extra = usize::from(self.smooth_idf);
        let idf = |held: usize| ((n_documents + extra) as f64 / (held + extra).max(1) as f64).ln();
        holders.take_while(|_| self.use_idf).map(|held| idf(held) + 1.0).collect()
    }
}
