//! Kernel and linear support vector machines.

fn main() -> benches::Result<()> {
    benches::run(|race| match race.job() {
        "svc" => race.classifier::<ml_svm::SvmClassifier>(),
        "svr" => race.regressor::<ml_svm::SvmRegressor>(),
        "one-class" => race.detector::<ml_svm::OneClassSvm>(),
        "linear-svc" => race.classifier::<ml_svm::LinearSvmClassifier>(),
        "linear-svr" => race.regressor::<ml_svm::LinearSvmRegressor>(),
        _ => race.unknown(),
    })
}
