//! The words that weigh most in a model.

use ml_bayes::{ColumnLikelihood, NaiveBayesClassifierModel};
use serde::Serialize;

use crate::{Coefficients, Insights, Legend};

/// The most words in a list.
const MAX_WORDS: usize = 20;

/// The words that weigh most in one direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Words {
    /// The class that they speak for, or `higher` or `lower` in a regression. It is `None` for
    /// importances, which have no direction.
    pub towards: Option<String>,
    /// Up to 20 terms with their weights, heaviest first. With several text columns, a term has
    /// its column ahead of it, as `title:free`.
    pub terms: Vec<(String, f64)>,
}

impl Legend<'_> {
    /// Whether a feature is a term of a text column.
    fn is_term(&self, col: usize) -> bool {
        self.columns[self.features[col].column].text
    }

    /// The terms whose weights are highest and above 0, given some features with their weights.
    pub(crate) fn heaviest(
        &self,
        weights: impl Iterator<Item = (usize, f64)>,
    ) -> Vec<(String, f64)> {
        let (mut top, mut floor) = (Vec::<(usize, f64)>::new(), 0.0);
        for (col, weight) in weights {
            if weight > floor && self.is_term(col) {
                top.insert(top.partition_point(|other| other.1 >= weight), (col, weight));
                top.truncate(MAX_WORDS);
                floor = top.get(MAX_WORDS - 1).map_or(0.0, |last| last.1);
            }
        }
        let is_alone = self.columns.iter().filter(|column| column.text).count() == 1;
        let name = |(col, weight): (usize, f64)| {
            let feature = &self.features[col];
            // A hashed column has no term to show.
            let term =
                feature.name.strip_prefix(&self.columns[feature.column].name)?.strip_prefix(':')?;
            Some((if is_alone { term } else { &feature.name }.to_owned(), weight))
        };
        top.into_iter().filter_map(name).collect()
    }

    /// The most important terms, given the importance of each feature.
    pub(crate) fn important_words(&self, importances: &[f64]) -> Vec<Words> {
        lists([(None, self.heaviest(importances.iter().copied().enumerate()))])
    }

    /// The words of each class. A lone function speaks for one side, and against the other.
    pub(crate) fn words_of(&self, functions: &[Coefficients]) -> Vec<Words> {
        let [Coefficients { class, words: [raising, lowering], .. }] = functions else {
            return lists(functions.iter().map(|one| (Some(&*one.class), one.words[0].clone())));
        };
        let sides = match self.classes.iter().find(|&other| other != class) {
            Some(other) => [class.as_str(), other],
            None => ["higher", "lower"],
        };
        lists([(Some(sides[0]), raising.clone()), (Some(sides[1]), lowering.clone())])
    }
}

fn lists<'a>(sides: impl IntoIterator<Item = (Option<&'a str>, Vec<(String, f64)>)>) -> Vec<Words> {
    let sides = sides.into_iter().filter(|(_, terms)| !terms.is_empty());
    sides.map(|(towards, terms)| Words { towards: towards.map(Into::into), terms }).collect()
}

/// A word's weight for a class is its log-likelihood there, less the mean of those in the others.
pub(crate) fn bayes(model: &NaiveBayesClassifierModel, legend: &Legend<'_>) -> Insights {
    let n_classes = legend.classes.len() as f64;
    let weigh = |col: usize| {
        let (mut weights, sign) = match model.likelihood(col).ok()? {
            ColumnLikelihood::Multinomial(of) | ColumnLikelihood::Bernoulli(of) => (of, 1.0),
            ColumnLikelihood::Complement(outside) => (outside, -1.0),
            _ => return None,
        };
        weights.iter_mut().for_each(|weight| *weight = sign * weight.ln());
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight -= (total - *weight) / (n_classes - 1.0));
        Some((col, weights))
    };
    let terms = (0..legend.features.len()).filter(|&col| legend.is_term(col));
    let terms: Vec<(usize, Vec<f64>)> = terms.filter_map(weigh).collect();
    let sides = legend.classes.iter().enumerate().map(|(class, label)| {
        let weights = terms.iter().map(|(col, weights)| (*col, weights[class]));
        (Some(label.as_str()), legend.heaviest(weights))
    });
    Insights { words: lists(sides), ..Insights::default() }
}
