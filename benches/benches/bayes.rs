//! The tally and the scorer of each likelihood.

use criterion::{Criterion, criterion_group, criterion_main};
use ml_bayes::{Likelihood, NaiveBayesClassifier};
use ml_core::rand::RngExt;
use ml_core::{Features, seed};

fn likelihoods(criterion: &mut Criterion) {
    let mut random = seed::stream(0, 0);
    let values: Vec<f64> = (0..20_000 * 40).map(|_| random.random_range(0..5).into()).collect();
    let y: Vec<u8> = (0..20_000).map(|_| random.random_range(0..6)).collect();
    let x = Features::row_major(&values, 20_000, 40).expect("a whole matrix");
    use Likelihood::{Bernoulli, Categorical, Gaussian, Multinomial};
    for likelihood in [Gaussian, Multinomial, Bernoulli, Categorical] {
        let fit = || NaiveBayesClassifier::new().likelihood(likelihood).fit(x, &y).expect("a fit");
        criterion.bench_function(&format!("fit/{likelihood:?}"), |bencher| bencher.iter(fit));
        let model = fit();
        criterion
            .bench_function(&format!("predict/{likelihood:?}"), |b| b.iter(|| model.predict(x)));
    }
}

criterion_group!(all, likelihoods);
criterion_main!(all);
