use ml_core::contract::Contract;
use ml_neighbors::{
    Algorithm, KnnClassifier, KnnRegressor, LocalOutlierFactor, Metric, NeighborSearch, Weights,
};

#[test]
fn classifier() {
    for algorithm in [Algorithm::Auto, Algorithm::KdTree] {
        let settings = KnnClassifier::new().algorithm(algorithm);
        Contract::classifier(settings).depends_on_column_scales().check();
    }
    let cosine = KnnClassifier::new().metric(Metric::Cosine).weights(Weights::Distance);
    Contract::classifier(cosine).depends_on_column_scales().depends_on_column_offsets().check();
}

#[test]
fn regressor() {
    let settings = KnnRegressor::new().weights(Weights::Distance);
    Contract::regressor(settings.clone()).depends_on_column_scales().check();
    Contract::regressor(settings.metric(Metric::Gower)).check();
}

#[test]
fn outlier_factor_and_search() {
    let settings = LocalOutlierFactor::new().contamination(0.1);
    Contract::unsupervised(settings).depends_on_column_scales().check();
    Contract::unsupervised(NeighborSearch::new().p(1.0)).depends_on_column_scales().check();
}
