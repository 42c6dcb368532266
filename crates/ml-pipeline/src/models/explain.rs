//! What each kind of model can tell about itself.

use ml_data::Feature;
use ml_tree::{BoostingModel, ForestModel, Names, Task, TreeModel};

use crate::{Insights, Legend, LossCurves};

/// A feature's name, for figures that are in the model's own units.
pub(super) fn own_name(feature: &Feature) -> String {
    match (feature.centre, feature.scale) {
        (0.0, 1.0) => feature.name.clone(),
        _ => format!("{} (scaled)", feature.name),
    }
}

/// What a tree's rules call its features and classes.
pub(crate) fn tree_names(features: &[Feature], classes: &[String]) -> Names {
    Names {
        features: features.iter().map(own_name).collect(),
        categories: features.iter().map(|feature| feature.levels.clone()).collect(),
        classes: classes.to_vec(),
    }
}

pub(super) fn tree<T: Task>(model: &TreeModel<T>, legend: &Legend<'_>) -> Insights {
    let names = tree_names(legend.features, legend.classes);
    Insights {
        figures: vec![("depth", model.depth() as f64), ("n_leaves", model.n_leaves() as f64)],
        rules: Some(model.rules(&names).max_depth(legend.rule_depth).to_string()),
        ..legend.importances(model.feature_importances())
    }
}

pub(super) fn forest<T: Task>(model: &ForestModel<T>, legend: &Legend<'_>) -> Insights {
    Insights {
        figures: Vec::from_iter(model.oob_score().map(|score| ("oob_score", score))),
        ..legend.importances(model.feature_importances())
    }
}

pub(super) fn boosting<T: Task>(model: &BoostingModel<T>, legend: &Legend<'_>) -> Insights {
    let rounds = model.n_rounds();
    let losses = [
        ("training_loss", model.training_losses()),
        ("validation_loss", model.validation_losses()),
    ];
    let losses = losses.into_iter().filter_map(|(name, curve)| Some((name, *curve.get(rounds)?)));
    let after_rounds = |curve: &[f64]| curve.iter().skip(1).copied().collect::<Vec<_>>();
    let (training, validation) =
        (after_rounds(model.training_losses()), after_rounds(model.validation_losses()));
    let kept = (rounds < training.len()).then_some(rounds);
    Insights {
        figures: [("n_rounds", rounds as f64)].into_iter().chain(losses).collect(),
        losses: Some(LossCurves { step: "round", training, validation, kept }),
        ..legend.importances(model.feature_importances())
    }
}

pub(super) fn same_names<M>(_: &M, inputs: &[Feature]) -> Vec<String> {
    inputs.iter().map(|feature| feature.name.clone()).collect()
}
