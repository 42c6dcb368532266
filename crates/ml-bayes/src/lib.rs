//! Naive Bayes.
