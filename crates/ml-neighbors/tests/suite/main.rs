//! The search against brute force, and the estimators against scikit-learn and the contract.

mod brute_force;
mod contract;
mod hard_cases;
mod reference;
