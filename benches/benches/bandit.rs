//! One decision of each policy, and the estimates of the arms.
#![allow(missing_docs)]

use criterion::{Criterion, criterion_group, criterion_main};
use ml_bandit::{AnyPolicy, Bandit, Environment, Simulation};

fn kernels(c: &mut Criterion) {
    let environment =
        Environment::bernoulli(Vec::from_iter((1..=10).map(|arm| f64::from(arm) / 40.0)));
    for name in AnyPolicy::NAMES {
        let mut bandit =
            Bandit::new(AnyPolicy::named(name).expect("a listed name"), 0..10).expect("ten arms");
        Simulation::new().play(&mut bandit, &environment).expect("rewards of 0 and 1");
        if *name == "ucb" {
            c.bench_function("estimates", |b| b.iter(|| bandit.estimates(0.95)));
        }
        c.bench_function(name, |b| {
            b.iter(|| bandit.choose().and_then(|arm| bandit.forget_choice(arm)))
        });
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
