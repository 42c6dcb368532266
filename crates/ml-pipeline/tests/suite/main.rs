//! The tests of ml-pipeline, in one binary.

mod dates;
mod ensembles;
mod hard_cases;
mod judging;
mod models;
mod prepared;
mod reports;
mod saved;
mod selection;
mod sequences;
mod tables;
mod text;
