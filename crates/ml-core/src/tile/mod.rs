//! Blocks of pairwise products and distances.
