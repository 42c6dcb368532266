use ml_core::contract::Contract;
use ml_svm::{
    HingeLoss, Kernel, LinearSvmClassifier, LinearSvmRegressor, OneClassSvm, SvmClassifier,
    SvmRegressor, TubeLoss,
};

/// `Gamma::Scale` pools the columns, so it follows their offsets.
const GAMMA: f64 = 0.3;

#[test]
fn classifier() {
    let tight = SvmClassifier::new().tol(1e-9);
    let check = |contract: Contract<_>| contract.tolerance(1e-6).depends_on_column_scales().check();
    check(Contract::classifier(tight.clone()).depends_on_column_offsets());
    check(Contract::classifier(tight.gamma(GAMMA).probability(true)).samples());
}

#[test]
fn regressor() {
    for kernel in [Kernel::Rbf, Kernel::Linear] {
        let settings = SvmRegressor::new().kernel(kernel).gamma(GAMMA).tol(1e-9);
        Contract::regressor(settings)
            .tolerance(1e-6)
            .depends_on_column_scales()
            .depends_on_target_units()
            .check();
    }
}

#[test]
fn one_class() {
    let settings = OneClassSvm::new().gamma(GAMMA).tol(1e-9);
    Contract::unsupervised(settings).tolerance(1e-6).depends_on_column_scales().check();
}

#[test]
fn linear_classifier() {
    for loss in [HingeLoss::SquaredHinge, HingeLoss::Hinge] {
        let settings = LinearSvmClassifier::new().loss(loss).tol(1e-11);
        Contract::classifier(settings).tolerance(1e-4).depends_on_column_scales().check();
    }
}

#[test]
fn linear_regressor() {
    for loss in [TubeLoss::EpsilonInsensitive, TubeLoss::SquaredEpsilonInsensitive] {
        let settings = LinearSvmRegressor::new().loss(loss).tol(1e-11);
        Contract::regressor(settings)
            .tolerance(1e-4)
            .depends_on_column_scales()
            .depends_on_target_units()
            .check();
    }
}
