//! Both miners against brute force, and at the edges.

mod brute_force;
mod edges;
mod rules;

use ml_assoc::{Algorithm, Baskets, Itemsets};
use ml_core::rand::RngExt;

const ALGORITHMS: [Algorithm; 2] = [Algorithm::Eclat, Algorithm::Apriori];

/// Baskets in which item `i` has the chance `chance(i)`, and every fifth item copies the one before.
fn random_baskets(
    seed: u64,
    n_baskets: usize,
    n_items: u32,
    chance: impl Fn(u32) -> f64,
) -> Vec<Vec<u32>> {
    let mut random = ml_core::seed::stream(seed, 0);
    let basket = |_| {
        let mut basket = Vec::new();
        for item in 0..n_items {
            let follows = item % 5 == 4 && basket.last() == Some(&(item - 1));
            if follows || random.random_bool(chance(item)) {
                basket.push(item);
            }
        }
        basket
    };
    (0..n_baskets).map(basket).collect()
}

fn baskets(lists: &[Vec<u32>]) -> Baskets<u32> {
    Baskets::new(lists.iter().map(|list| list.iter().copied())).unwrap()
}

/// One basket for each word, and one item for each letter.
fn letters(words: &str) -> Baskets<char> {
    Baskets::new(words.split(' ').map(str::chars)).unwrap()
}

fn plain<T: Clone>(itemsets: &Itemsets<T>) -> Vec<(Vec<T>, usize)> {
    itemsets.iter().map(|set| (set.items().cloned().collect(), set.count())).collect()
}
