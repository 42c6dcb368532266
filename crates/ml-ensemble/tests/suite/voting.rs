//! Votes among different types, and among models that are already fitted.

use ml_core::{Classifier, Context, Estimator, Features, Result, file};
use ml_ensemble::*;
use ml_tree::{ForestClassifier, ForestClassifierModel, TreeClassifierModel};

use crate::own::{Memory, NearestClass};
use crate::{assert_error, counting, tree, value_tree};

#[test]
fn soft_voting_without_probabilities_fails_before_any_fit() -> Result<()> {
    let vote = VotingClassifier::new((tree(1), NearestClass));
    let context = Context::new().on_progress(|_| panic!("a member was fitted"));
    let soft = vote.clone().voting(Voting::Soft).fit_with(&counting(2), &[0, 1], &context);
    assert_error(soft, "soft voting needs probabilities, which member 1 does not give");

    assert!(!vote.gives_probabilities());
    assert_error(vote.fit(&counting(2), &[0, 1])?.predict_proba(&[[0.0]]), "no probabilities");
    Ok(())
}

#[test]
fn fitted_models_are_aligned_by_label() -> Result<()> {
    let x = counting(2);
    let forest = ForestClassifier::new().bootstrap(false);
    let members = (tree(1).fit(&x, &["c", "b"])?, forest.fit(&x, &["a", "b"])?);
    let vote = VotingClassifier::new(members).weights(vec![3.0, 1.0]);
    let soft = vote.clone().join()?;
    assert_eq!(soft.labels(), ["a", "b", "c"]);
    assert_eq!(soft.predict_proba(&x)?.transpose().as_slice(), [0.25, 0.0, 0.75, 0.0, 1.0, 0.0]);
    assert_eq!(vote.voting(Voting::Hard).join()?.predict(&x)?, ["c", "b"]);
    Ok(())
}

#[test]
fn fitted_regressors_are_averaged_if_their_columns_agree() -> Result<()> {
    let constant = |x: Features<'_>, value| value_tree(1).fit(x, &[value]);
    let (narrow, wide) = (Features::one_row(&[0.0]), Features::one_row(&[0.0, 0.0]));
    let mean = VotingRegressor::new([constant(narrow, 1.7e308)?, constant(narrow, 1.5e308)?]);
    assert_eq!(mean.join()?.predict_row(&[5.0])?, 1.7e308 / 2.0 + 1.5e308 / 2.0);
    let uneven = VotingRegressor::new([constant(narrow, 1.0)?, constant(wide, 1.0)?]);
    assert_error(uneven.join(), "member 1: expected a model of 1 columns, got one of 2");
    Ok(())
}

#[test]
fn three_types_save_as_one_file() -> Result<()> {
    type Member = Either<TreeClassifierModel, Either<Memory, ForestClassifierModel>>;
    let (x, y) = (counting(9), [1, 1, 2, 2, 2, 3, 1, 3, 3]);
    let vote =
        VotingClassifier::new((tree(1), NearestClass, ForestClassifier::new())).fit(&x, &y)?;
    let loaded: Classifier<VotingClassifierModel<Member>, i32> =
        file::from_bytes(&file::to_bytes(&vote)?)?;
    assert_eq!(loaded.predict(&x)?, y);
    Ok(())
}

#[test]
fn bad_settings_are_named() {
    let vote = || VotingClassifier::new([tree(1), tree(2)]);
    let fit = |settings: VotingClassifier<_>| settings.fit(&counting(2), &[0, 1]);
    assert_error(fit(vote().weights(vec![1.0])), "expected 2 weights, one a member, got 1");
    assert_error(fit(vote().weights(vec![1.0, -1.0])), "a member's weight");
    assert_error(fit(vote().weights(vec![0.0, 0.0])), "the sum of the members' weights");
    assert_error(fit(VotingClassifier::new(vec![])), "at least 1 member");
    assert_error(fit(VotingClassifier::new([tree(1), tree(0)])), "member 1: max_depth");
}
