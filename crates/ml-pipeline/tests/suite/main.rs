//! The tests of ml-pipeline, in one binary.

mod ensembles;
mod hard_cases;
mod models;
mod prepared;
mod tables;
mod text;
