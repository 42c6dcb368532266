//! The policies against their definitions, and a bandit's life in use.

mod evaluation;
mod live;
mod policies;

use ml_bandit::{AnyPolicy, Bandit};

/// A bandit of each policy, with arms `a`, `b` and `c`.
fn bandits() -> impl Iterator<Item = Bandit> {
    AnyPolicy::NAMES
        .iter()
        .map(|name| Bandit::new(AnyPolicy::named(name).unwrap(), ["a", "b", "c"]).unwrap())
}

fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}
