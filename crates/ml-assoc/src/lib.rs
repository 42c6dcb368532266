#![doc = include_str!("../README.md")]

mod apriori;
mod baskets;
mod budget;
mod data;
mod eclat;
mod itemsets;
mod miner;
mod rules;
mod search;
mod sets;
mod sink;
mod top;

pub use baskets::Baskets;
pub use itemsets::{Itemset, Itemsets};
pub use miner::{Algorithm, Kind, Miner};
pub use ml_core::{Context, Error, ErrorKind, Result};
pub use rules::{Recommendation, Rule, Rules, Side};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rules.md")]
struct Manual;
