//! What the linear models and the decompositions can tell about themselves.

use ml_data::Feature;
use ml_linear::{
    DecompositionModel, LogisticClassifier, LogisticClassifierModel, Names, OlsRegressorModel,
    PenalisedRegressorModel, Penalty,
};

use super::explain::own_name;
use crate::{Coefficients, Components, Insights, Legend, Needs};

/// Without a penalty, the tests need the file's own units and a reference level.
pub(super) fn logistic_needs(settings: &LogisticClassifier) -> Option<Needs> {
    match settings.penalty {
        Penalty::None if settings.fit_intercept => Some(Needs::NOTHING.drop_first()),
        Penalty::None => Some(Needs::NOTHING),
        _ => None,
    }
}

/// The names of features and their levels, for tables that are in the model's own units.
pub(crate) fn names(features: &[Feature]) -> Names {
    let with_levels =
        |names: Names, (col, feature): (_, &Feature)| names.with_levels(col, &feature.levels);
    features.iter().enumerate().fold(Names::new(features.iter().map(own_name)), with_levels)
}

fn note((what, names): (&str, Vec<String>)) -> Option<String> {
    match names.len() {
        0 => None,
        1..=12 => Some(format!("{what}: {}", names.join(", "))),
        count => Some(format!("{what}: {} and {} more", names[..10].join(", "), count - 10)),
    }
}

pub(super) fn ols(model: &OlsRegressorModel, legend: &Legend<'_>) -> Insights {
    let Ok(summary) = model.summary(&names(legend.features), 0.95) else {
        return Insights::default();
    };
    let slopes = summary.terms.iter().skip(usize::from(!summary.uncentred));
    let terms = slopes.map(|term| (term.name.clone(), term.coef)).collect();
    let eliminated: Vec<String> = summary.eliminated.iter().map(|step| step.name.clone()).collect();
    let lists = [
        ("reference levels", summary.reference_levels),
        ("left out as aliased", summary.aliased),
        ("eliminated", eliminated),
    ];
    Insights {
        coefficients: vec![Coefficients {
            class: String::new(),
            intercept: model.intercept(),
            terms,
            words: Default::default(),
        }],
        notes: lists.into_iter().filter_map(note).collect(),
        ..Insights::default()
    }
}

fn n_nonzero<'a>(coefficients: impl IntoIterator<Item = &'a f64>) -> (&'static str, f64) {
    (
        "n_nonzero_coefficients",
        coefficients.into_iter().filter(|&&value| value != 0.0).count() as f64,
    )
}

pub(super) fn penalised(model: &PenalisedRegressorModel, legend: &Legend<'_>) -> Insights {
    let best = model.validation().iter().map(|score| score.mse.sqrt()).reduce(f64::min);
    let figures = [("alpha", model.alpha()), n_nonzero(model.coefficients())];
    Insights {
        coefficients: vec![legend.coefficients("", model.intercept(), model.coefficients())],
        figures: figures.into_iter().chain(best.map(|rmse| ("cv_rmse", rmse))).collect(),
        ..Insights::default()
    }
}

pub(super) fn logistic(model: &LogisticClassifierModel, legend: &Legend<'_>) -> Insights {
    let table = model.coefficients();
    let name = |&col: &usize| Some(legend.features.get(col)?.name.clone());
    let separating = model.separating_columns().iter().filter_map(name);
    Insights {
        coefficients: legend.planes(model.scored_classes(), model.intercepts(), table),
        figures: vec![n_nonzero(table.iter())],
        wald_tests: model.wald_tests(legend.classes, &names(legend.features), 0.95).ok(),
        separation: model.separation(),
        notes: Vec::from_iter(note(("without a finite estimate", separating.collect()))),
        ..Insights::default()
    }
}

pub(super) fn components(model: &DecompositionModel, _: &Legend<'_>) -> Insights {
    let components = Components {
        loadings: model.components().row_iter().map(|row| row.iter().copied().collect()).collect(),
        singular_values: model.singular_values().to_vec(),
        explained_variance: model.explained_variance().to_vec(),
        explained_variance_ratio: model.explained_variance_ratio(),
    };
    Insights { components: Some(components), ..Insights::default() }
}
