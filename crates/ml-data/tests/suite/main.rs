//! The tests of ml-data, in one binary.

mod baskets;
mod read;
mod table;
mod transform;
