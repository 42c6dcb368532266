//! What a fitted model can tell about itself, in the table's own names and units.

use ml_core::nalgebra::DMatrixView;
use ml_data::{Feature, Field};
use ml_linear::{Separation, WaldTests};

use crate::{Steps, Units, Words};

/// What a model can tell about itself. Whatever it cannot is empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Insights {
    /// The importance of each original column, largest first.
    pub importances: Vec<(String, f64)>,
    /// Single figures by name, such as `oob_score` and `n_leaves`.
    pub figures: Vec<(&'static str, f64)>,
    /// A linear model's coefficients, one set for each output.
    pub coefficients: Vec<Coefficients>,
    /// The words of its text columns that weigh most.
    pub words: Vec<Words>,
    /// The tests and odds ratios of an unpenalised logistic regression.
    pub wald_tests: Option<WaldTests>,
    /// Why it has none, if the columns separate the classes.
    pub separation: Option<Separation>,
    /// The axes of a decomposition.
    pub components: Option<Components>,
    /// Terms that a regression has no coefficient for, and why.
    pub notes: Vec<String>,
    /// A tree's rules.
    pub rules: Option<String>,
    /// An ensemble's members.
    pub members: Vec<MemberGroup>,
    /// Why an ensemble has fewer members than were asked for.
    pub stopped_early: Option<String>,
    /// The loss as training went on.
    pub losses: Option<LossCurves>,
}

/// The loss after each step of training.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LossCurves {
    /// What a step is called: `epoch` or `round`.
    pub step: &'static str,
    /// On the training rows, from the first step.
    pub training: Vec<f64>,
    /// On the rows that early stopping held out; empty without it.
    pub validation: Vec<f64>,
    /// The step, from 1, that early stopping went back to.
    pub kept: Option<usize>,
}

/// One member of an ensemble, or its copies of one model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MemberGroup {
    /// The model's name.
    pub name: &'static str,
    /// How many were fitted.
    pub count: usize,
    /// Whether it is the final model of a stack.
    pub is_final: bool,
    /// The preprocessing of the first.
    pub steps: Steps,
}

/// One linear function of the features, in the units of the file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coefficients {
    /// The class that it scores; empty in a regression.
    pub class: String,
    /// Its value where every feature is 0.
    pub intercept: f64,
    /// The name and the coefficient of each feature, but for the terms of text columns.
    pub terms: Vec<(String, f64)>,
    /// Of those, the ones that raise it most and that lower it most.
    pub(crate) words: [Vec<(String, f64)>; 2],
}

/// The axes that PCA or SVD found, in the units of the prepared features.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Components {
    /// For each component, the loading of each feature.
    pub loadings: Vec<Vec<f64>>,
    /// The singular value of each.
    pub singular_values: Vec<f64>,
    /// The variance of each one's scores.
    pub explained_variance: Vec<f64>,
    /// Each one's share of the total variance, if there is any.
    pub explained_variance_ratio: Option<Vec<f64>>,
}

/// The names and units behind a model's numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Legend<'a> {
    /// The original columns.
    pub(crate) columns: &'a [Field],
    /// The columns that the model sees.
    pub(crate) features: &'a [Feature],
    /// The label of each class.
    pub(crate) classes: &'a [String],
    /// The units of the target, if the model learnt it standardised.
    pub(crate) target_units: Option<Units>,
    /// How many levels of rules to show.
    pub(crate) rule_depth: usize,
}

impl Legend<'_> {
    /// Sums a value of each feature over the original columns, largest first.
    pub(crate) fn by_column(&self, values: &[f64]) -> Vec<(String, f64)> {
        let mut sums: Vec<_> =
            self.columns.iter().map(|column| (column.name.clone(), 0.0)).collect();
        self.features
            .iter()
            .zip(values)
            .for_each(|(feature, value)| sums[feature.column].1 += value);
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums
    }

    /// What a tree model can tell, given the importance of each feature.
    pub(crate) fn importances(&self, values: &[f64]) -> Insights {
        let (importances, words) = (self.by_column(values), self.important_words(values));
        Insights { importances, words, ..Insights::default() }
    }

    /// The linear function of each of `classes`, whose weights are the rows of a matrix.
    pub(crate) fn planes(
        &self,
        classes: impl IntoIterator<Item = usize>,
        intercepts: &[f64],
        weights: DMatrixView<'_, f64>,
    ) -> Vec<Coefficients> {
        let plane = |(row, class): (usize, usize)| {
            let weights = Vec::from_iter(weights.row(row).iter().copied());
            self.coefficients(&self.classes[class], intercepts[row], &weights)
        };
        classes.into_iter().enumerate().map(plane).collect()
    }

    /// Undoes the scaling of a linear function with one of `weights` for each feature.
    pub(crate) fn coefficients(
        &self,
        class: &str,
        intercept: f64,
        weights: &[f64],
    ) -> Coefficients {
        let target = self.target_units.unwrap_or(Units { centre: 0.0, scale: 1.0 });
        let mut intercept = target.centre + target.scale * intercept;
        let unscale = |(feature, weight): (&Feature, &f64)| {
            let coefficient = target.scale * weight / feature.scale;
            intercept -= coefficient * feature.centre;
            (feature.name.clone(), coefficient)
        };
        let others = self.features.iter().filter(|feature| !self.columns[feature.column].text);
        let terms = others.zip(weights).map(unscale).collect();
        let words = [target.scale, -target.scale]
            .map(|factor| self.heaviest(weights.iter().map(|weight| factor * weight).enumerate()));
        Coefficients { class: class.into(), intercept, terms, words }
    }
}
