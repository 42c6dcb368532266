//! Tail probabilities and quantiles.
