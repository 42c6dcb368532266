#![doc = include_str!("../README.md")]

mod kmeans;
pub mod scores;

pub use kmeans::{Elbow, ElbowPoint, Init, KMeans, KMeansModel};
