//! The ensembles over listed models: their default members, and what they can tell.

use ml_core::{Result, ensure};
use ml_data::{Feature, NamesOutputs};
use ml_ensemble::{
    AdaBoostClassifierModel, AdaBoostRegressorModel, BaggingClassifierModel, BaggingRegressorModel,
    MemberView, StackingClassifierModel, StackingRegressorModel, StopReason, VotingClassifierModel,
    VotingRegressorModel,
};
use serde_json::Value;

use super::settings::*;
use super::{AnyClassifier, AnyClassifierModel, AnyRegressor, AnyRegressorModel, Family};
use crate::{Insights, Legend, MemberGroup, Prepared, PreparedModel, Scale};

/// Each level adds seven to the depth of the model file's JSON, which can be read to 128.
const MAX_NESTING: usize = 8;

/// A member of an ensemble of classifiers, with its own preprocessing.
pub type ClassMember = Prepared<AnyClassifier>;
/// A member of an ensemble of regressors, with its own preprocessing.
pub type ValueMember = Prepared<AnyRegressor>;

pub(super) fn stump() -> ClassMember {
    Prepared::of(TreeClassifier::new().max_depth(1))
}

pub(super) fn shallow_tree() -> ValueMember {
    Prepared::of(TreeRegressor::new().max_depth(3))
}

/// Models of different families, whose mistakes differ.
pub(super) fn classifiers() -> Vec<ClassMember> {
    vec![
        Prepared::of(ForestClassifier::new()),
        Prepared::of(BoostingClassifier::new()),
        Prepared::of(LogisticClassifier::new()),
    ]
}

/// As [`classifiers`].
pub(super) fn regressors() -> Vec<ValueMember> {
    vec![
        Prepared::of(ForestRegressor::new()),
        Prepared::of(BoostingRegressor::new()),
        Prepared::of(RidgeRegressor::new()),
    ]
}

pub(super) fn final_classifier() -> ClassMember {
    Prepared::of(LogisticClassifier::new())
}

pub(super) fn final_regressor() -> ValueMember {
    Prepared::of(RidgeRegressor::new())
}

pub(super) fn scale<'a, F: Family + 'a>(
    members: impl IntoIterator<Item = &'a mut Prepared<F>>,
    scale: Scale,
) {
    members.into_iter().for_each(|member| member.set_scale(scale));
}

/// Refuses settings whose model could be saved but not loaded, and a member that reads tokens.
pub(super) fn check_nesting(settings: &Value) -> Result<()> {
    fn depth(value: &Value) -> usize {
        let inner = |(key, value): (&String, _)| {
            usize::from(key.ends_with("estimator") || key == "estimators") + depth(value)
        };
        match value {
            Value::Object(fields) => fields.iter().map(inner).max().unwrap_or(0),
            Value::Array(items) => items.iter().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    let depth = depth(settings);
    ensure!(
        depth == 0 || !settings.to_string().contains(r#"{"text-cnn":"#),
        Setting,
        "text-cnn cannot be a member of an ensemble, whose members get terms and not tokens"
    );
    ensure!(
        depth <= MAX_NESTING,
        Setting,
        "ensembles nest {MAX_NESTING} deep at most, got {depth}"
    );
    Ok(())
}

/// Writes the `explain` of each ensemble for one task.
macro_rules! explain {
    ($task:ident, $any:ty, $adaboost:ident, $bagging:ident, $voting:ident, $stacking:ident) => {
        pub(super) mod $task {
            use super::*;

            type Member = PreparedModel<$any>;

            pub(crate) fn adaboost(model: &$adaboost<Member>, legend: &Legend<'_>) -> Insights {
                let reason = Some(model.stop_reason()).filter(|&r| r != StopReason::AllRounds);
                let stopped_early = reason.map(|reason| reason.to_string());
                Insights { stopped_early, ..copies(model.members().collect(), legend) }
            }

            pub(crate) fn bagging(model: &$bagging<Member>, legend: &Legend<'_>) -> Insights {
                let figures = Vec::from_iter(model.oob_score().map(|score| ("oob_score", score)));
                Insights { figures, ..copies(model.members().collect(), legend) }
            }

            pub(crate) fn voting(model: &$voting<Member>, _: &Legend<'_>) -> Insights {
                let members = model.estimators().map(|member| group(member, 1)).collect();
                Insights { members, ..Insights::default() }
            }

            pub(crate) fn stacking(model: &$stacking<Member, Member>, _: &Legend<'_>) -> Insights {
                let last = MemberGroup { is_final: true, ..group(model.final_estimator(), 1) };
                let members = model.estimators().map(|m| group(m, 1)).chain([last]).collect();
                Insights { members, ..Insights::default() }
            }

            fn group(member: &Member, count: usize) -> MemberGroup {
                let (name, steps) = (member.inner().name(), member.steps().clone());
                MemberGroup { name, count, is_final: false, steps }
            }

            fn copies(members: Vec<MemberView<'_, Member>>, legend: &Legend<'_>) -> Insights {
                let explain =
                    |member: &Member, legend: &Legend<'_>| member.inner().insights(legend);
                Insights {
                    members: Vec::from_iter(members.first().map(|m| group(m.model, members.len()))),
                    importances: mean_importances(&members, explain, legend),
                    ..Insights::default()
                }
            }
        }
    };
}

explain!(
    classes,
    AnyClassifierModel,
    AdaBoostClassifierModel,
    BaggingClassifierModel,
    VotingClassifierModel,
    StackingClassifierModel
);
explain!(
    values,
    AnyRegressorModel,
    AdaBoostRegressorModel,
    BaggingRegressorModel,
    VotingRegressorModel,
    StackingRegressorModel
);

/// The weighted mean of the members' importances, if they have any.
fn mean_importances<M>(
    members: &[MemberView<'_, PreparedModel<M>>],
    explain: impl Fn(&PreparedModel<M>, &Legend<'_>) -> Insights,
    legend: &Legend<'_>,
) -> Vec<(String, f64)> {
    let mut sums = std::collections::BTreeMap::new();
    for member in members {
        let chosen: Vec<Feature> = match member.columns {
            Some(columns) => columns.iter().map(|&col| legend.features[col].clone()).collect(),
            None => legend.features.to_vec(),
        };
        let features = &member.model.steps().output_features(&chosen);
        let legend = Legend { features, rule_depth: 0, ..*legend };
        for (name, share) in explain(member.model, &legend).importances {
            *sums.entry(name).or_insert(0.0) += member.weight * share;
        }
    }
    let total = sums.values().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut means: Vec<_> = sums.into_iter().map(|(name, sum)| (name, sum / total)).collect();
    means.sort_by(|a, b| b.1.total_cmp(&a.1));
    means
}
