//! Linear models with inference, PCA and SVD.
