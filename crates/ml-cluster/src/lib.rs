//! K-means, hierarchical and density clustering, and cluster scores.
