//! The tests of ml-data, in one binary.

mod read;
mod table;
mod transform;
