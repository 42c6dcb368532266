//! What neural networks can tell about themselves.

use ml_nn::{
    AutoencoderDetectorModel, AutoencoderModel, History, MlpClassifierModel, MlpRegressorModel,
    PerceptronClassifierModel, TextCnnClassifierModel,
};

use crate::{Insights, Legend, LossCurves};

/// The curves, and as figures the losses of the epoch whose weights the model has.
fn history(history: &History) -> Insights {
    let History { training_loss, validation_loss, best_epoch, .. } = history;
    let kept = best_epoch.unwrap_or(training_loss.len()).saturating_sub(1);
    let figures = [
        ("n_epochs", Some(training_loss.len() as f64)),
        ("best_epoch", best_epoch.map(|epoch| epoch as f64)),
        ("training_loss", training_loss.get(kept).copied()),
        ("validation_loss", validation_loss.get(kept).copied()),
    ];
    Insights {
        figures: figures.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        losses: Some(history.into()),
        ..Insights::default()
    }
}

pub(super) fn perceptron(model: &PerceptronClassifierModel, legend: &Legend<'_>) -> Insights {
    let by_class = model.coefficients().transpose();
    let weights = by_class.as_slice().chunks(by_class.nrows());
    // Of two classes, the second's plane says it all.
    let planes = legend.classes.iter().zip(model.intercepts()).zip(weights);
    let coefficients = planes
        .skip(usize::from(legend.classes.len() == 2))
        .map(|((class, &intercept), weights)| legend.coefficients(class, intercept, weights))
        .collect();
    Insights { coefficients, ..history(model.history()) }
}

pub(super) fn classifier(model: &MlpClassifierModel, _: &Legend<'_>) -> Insights {
    history(model.history())
}

pub(super) fn regressor(model: &MlpRegressorModel, _: &Legend<'_>) -> Insights {
    history(model.history())
}

pub(super) fn text_cnn(model: &TextCnnClassifierModel, _: &Legend<'_>) -> Insights {
    history(model.history())
}

pub(super) fn autoencoder(model: &AutoencoderModel, _: &Legend<'_>) -> Insights {
    let mut insights = history(model.history());
    insights.figures.extend(model.variance_explained().map(|share| ("variance_explained", share)));
    insights
}

pub(super) fn detector(model: &AutoencoderDetectorModel, legend: &Legend<'_>) -> Insights {
    autoencoder(model.autoencoder(), legend)
}

impl From<&History> for LossCurves {
    fn from(history: &History) -> Self {
        let (training, validation) =
            (history.training_loss.clone(), history.validation_loss.clone());
        Self { step: "epoch", training, validation, kept: history.best_epoch }
    }
}
