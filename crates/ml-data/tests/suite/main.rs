//! The tests of ml-data, in one binary.

mod baskets;
mod dates;
mod formats;
mod read;
mod streams;
mod table;
mod transform;
