//! Voting, bagging, AdaBoost and stacking over any estimator.
