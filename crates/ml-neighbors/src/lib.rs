//! Exact neighbour search, KNN and local outlier factor.
