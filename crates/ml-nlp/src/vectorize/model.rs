//! A fitted vectoriser.

use std::path::Path;
use std::sync::OnceLock;

use ml_core::{FeatureMatrix, Precision, Result, Saved, ensure, file};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Vectorizer, murmur, weights};
use crate::terms::{self, Bags, Cutter, TermList, TermMap};

/// A fitted [`Vectorizer`]: the terms, and the weight of each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VectorizerModel {
    settings: Vectorizer,
    terms: TermList,
    idf: Vec<f64>,
    #[serde(skip)]
    columns: OnceLock<TermMap>,
}

impl VectorizerModel {
    pub(super) fn new(settings: Vectorizer, terms: TermList, idf: Vec<f64>) -> Self {
        Self { settings, terms, idf, columns: OnceLock::new() }
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Vectorizer {
        &self.settings
    }

    /// The term of each column, sorted; none if they are hashed.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.terms.iter()
    }

    /// The term of one column.
    pub fn term(&self, column: usize) -> Option<&str> {
        self.terms.get(column)
    }

    /// The inverse document frequency of each column; none without `use_idf`.
    pub fn idf(&self) -> &[f64] {
        &self.idf
    }

    /// The number of columns.
    pub fn n_outputs(&self) -> usize {
        self.settings.n_features.unwrap_or(self.terms.len())
    }

    /// The column of a term, written as in [`terms`](Self::terms).
    pub fn column(&self, term: &str) -> Option<usize> {
        match self.settings.n_features {
            Some(n_features) => Some(hashed(term, n_features).0 as usize),
            None => self.columns().find(term).map(|column| column as usize),
        }
    }

    /// A sparse row for each document. Unknown terms are ignored, so a row may be all zeros.
    pub fn transform(&self, documents: &[impl AsRef<str>]) -> Result<FeatureMatrix> {
        self.transform_with(documents, Precision::F64)
    }

    /// As [`transform`](Self::transform), in either precision.
    pub fn transform_with(
        &self,
        documents: &[impl AsRef<str>],
        precision: Precision,
    ) -> Result<FeatureMatrix> {
        weights::matrix(self, self.count(&terms::borrowed(documents)), precision)
    }

    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }

    fn columns(&self) -> &TermMap {
        self.columns.get_or_init(|| TermMap::of(self.terms.iter()))
    }

    pub(super) fn count(&self, documents: &[&str]) -> Bags {
        let known = self.columns();
        match terms::shards(documents)[..] {
            [only] => self.count_shard(only, known),
            ref shards => {
                let parts = shards.par_iter().map(|shard| self.count_shard(shard, known));
                Bags::concat(parts.collect::<Vec<_>>())
            }
        }
    }

    fn count_shard(&self, documents: &[&str], known: &TermMap) -> Bags {
        let (settings, recipe) = (&self.settings, self.settings.recipe());
        let signed = settings.alternate_sign && !settings.binary;
        // Each occurrence is its column, above a bit that says whether it counts as -1.
        let (mut bags, mut cutter, mut found) =
            (Bags::for_documents(documents), Cutter::new(&recipe), Vec::new());
        for document in documents {
            found.clear();
            match settings.n_features {
                None => cutter.for_each_term(document, |term| {
                    found.extend(known.get(term).map(|col| col << 1));
                }),
                Some(n_features) => cutter.for_each_term(document, |term| {
                    let (col, is_negative) = hashed(term.as_str(), n_features);
                    found.push(col << 1 | u32::from(is_negative && signed));
                }),
            }
            found.sort_unstable();
            for same in found.chunk_by(|a, b| a >> 1 == b >> 1) {
                let n_negative = if signed { same.iter().map(|one| one & 1).sum() } else { 0 };
                let count = same.len() as i64 - 2 * i64::from(n_negative);
                if count != 0 {
                    bags.push(same[0] >> 1, count as i32);
                }
            }
            bags.end_document();
        }
        bags
    }
}

/// A term's column, and whether its sign is negative: the same as scikit-learn's.
fn hashed(term: &str, n_features: usize) -> (u32, bool) {
    let hash = murmur::hash(term.as_bytes());
    (hash.unsigned_abs() % n_features as u32, hash < 0)
}

impl Saved for VectorizerModel {
    const KIND: &'static str = "vectorizer";

    fn validate(&self) -> Result<()> {
        self.settings.check_settings()?;
        let is_listed = self.settings.n_features.is_none();
        ensure!(
            is_listed == (self.terms.len() > 0),
            ModelFile,
            "the terms do not fit the settings"
        );
        ensure!(self.terms().is_sorted_by(|a, b| a < b), ModelFile, "the terms are out of order");
        let is_sound = self.idf.iter().all(|idf| (1.0..100.0).contains(idf));
        ensure!(is_sound, ModelFile, "an inverse document frequency is out of range");
        file::check_len(
            "idf",
            self.idf.len(),
            self.n_outputs() * usize::from(self.settings.use_idf),
        )
    }
}
