//! What support vector machines can tell about themselves.

use ml_svm::{Expansion, LinearSvmClassifierModel, LinearSvmRegressorModel, SvmClassifierModel};

use crate::{Insights, Legend};

pub(super) fn expansion(model: &Expansion, _: &Legend<'_>) -> Insights {
    let figures = vec![("n_support_vectors", model.support_rows().len() as f64)];
    Insights { figures, ..Insights::default() }
}

/// With a linear kernel and one machine, its coefficients too.
fn with_plane(model: &Expansion, class: &str, legend: &Legend<'_>) -> Insights {
    let mut insights = expansion(model, legend);
    if let ([machine], Some(weights)) = (model.machines(), model.coefficients(0)) {
        insights.coefficients.push(legend.coefficients(class, machine.intercept, &weights));
    }
    insights
}

pub(super) fn classifier(model: &SvmClassifierModel, legend: &Legend<'_>) -> Insights {
    let later = model.pairs().first().map_or("", |&(_, later)| &legend.classes[later]);
    with_plane(model, later, legend)
}

pub(super) fn regressor(model: &Expansion, legend: &Legend<'_>) -> Insights {
    with_plane(model, "", legend)
}

pub(super) fn linear_classifier(model: &LinearSvmClassifierModel, legend: &Legend<'_>) -> Insights {
    let weights = model.coefficients();
    let coefficients =
        legend.planes(model.machine_classes(), model.intercepts(), weights.as_view());
    Insights { coefficients, ..Insights::default() }
}

pub(super) fn linear_regressor(model: &LinearSvmRegressorModel, legend: &Legend<'_>) -> Insights {
    let coefficients = vec![legend.coefficients("", model.intercept(), &model.coefficients())];
    Insights { coefficients, ..Insights::default() }
}
