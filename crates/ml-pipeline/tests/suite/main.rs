//! The tests of ml-pipeline, in one binary.

mod ensembles;
mod models;
mod prepared;
mod tables;
