//! The tests of ml-pipeline, in one binary.

mod models;
mod prepared;
mod tables;
