//! The kernels of ml-assoc, each through the input that leans on it most.
#![allow(missing_docs)]

use criterion::{Criterion, criterion_group, criterion_main};
use ml_assoc::{Algorithm, Baskets, Kind, Miner};
use ml_core::rand::RngExt;

/// Baskets that hold each item with its own chance.
fn lists(n_baskets: usize, n_items: u32, chance: impl Fn(f64) -> f64) -> Vec<Vec<u32>> {
    let mut random = ml_core::seed::stream(0, 0);
    let basket = |_| (0..n_items).filter(|&item| random.random_bool(chance(item.into()))).collect();
    (0..n_baskets).map(basket).collect()
}

fn encode(lists: &[Vec<u32>]) -> Baskets<&u32> {
    Baskets::new(lists).expect("there are baskets")
}

fn kernels(c: &mut Criterion) {
    let sparse = lists(20_000, 3000, |item| 1.0 / (item + 2.0).powf(0.9));
    let dense = lists(3000, 36, |item| 0.97 - 0.015 * item);
    c.bench_function("encode and sort rows", |b| b.iter(|| encode(&sparse)));
    let (sparse, dense) = (encode(&sparse), encode(&dense));
    let (rare, common) = (Miner::new().min_count(5), Miner::new().min_support(0.3));
    let (closed, apriori) =
        (common.clone().kind(Kind::Closed), common.clone().algorithm(Algorithm::Apriori));
    c.bench_function("partners in sparse rows", |b| b.iter(|| rare.count(&sparse)));
    c.bench_function("tables of subsets", |b| b.iter(|| common.count(&dense)));
    c.bench_function("bitset intersections", |b| b.iter(|| closed.count(&dense)));
    c.bench_function("apriori levels", |b| b.iter(|| apriori.count(&dense)));
    c.bench_function("list and sort", |b| b.iter(|| common.itemsets(&dense)));
    c.bench_function("split into rules", |b| b.iter(|| rare.rules(&sparse)));
}

criterion_group!(benches, kernels);
criterion_main!(benches);
