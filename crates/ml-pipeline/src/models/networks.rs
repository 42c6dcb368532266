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
    let (n_classes, weights) = (legend.classes.len(), model.coefficients());
    let mut coefficients = legend.planes(0..n_classes, model.intercepts(), weights.as_view());
    // Of two classes, the second's plane says it all.
    if n_classes == 2 {
        coefficients.remove(0);
    }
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
