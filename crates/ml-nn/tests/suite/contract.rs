use ml_core::contract::Contract;
use ml_nn::*;

/// Sparse and dense rows are summed in different orders, in single precision.
const TOLERANCE: f64 = 1e-4;

#[test]
fn perceptron() {
    let contract = Contract::classifier(PerceptronClassifier::new().epochs(20));
    contract.samples().depends_on_column_offsets().depends_on_column_scales().check();
}

#[test]
fn mlp_classifier() {
    let mlp =
        MlpClassifier::new().hidden_layer_sizes(vec![6, 5]).epochs(3).dropout(0.1).resumable(true);
    let contract = Contract::classifier(mlp).samples().tolerance(TOLERANCE);
    contract.depends_on_column_offsets().depends_on_column_scales().check();
}

#[test]
fn mlp_regressor() {
    let mlp = MlpRegressor::new().hidden_layer_sizes(vec![9]).epochs(3).learning_rate(0.01);
    let contract = Contract::regressor(mlp.early_stopping(true)).samples().tolerance(TOLERANCE);
    contract.depends_on_column_offsets().depends_on_column_scales().check();
}

#[test]
fn autoencoder() {
    let contract = Contract::transformer(Autoencoder::new().hidden_layer_sizes(vec![6]).epochs(3));
    contract.samples().tolerance(TOLERANCE).depends_on_column_scales().check();
}

#[test]
fn autoencoder_detector() {
    let detector = AutoencoderDetector::new().hidden_layer_sizes(vec![6]).epochs(3);
    Contract::unsupervised(detector)
        .samples()
        .tolerance(TOLERANCE)
        .depends_on_column_scales()
        .check();
}

#[test]
fn text_cnn() {
    let cnn = TextCnnClassifier::new().embedding_size(4).n_filters(16).filter_widths(vec![1, 2]);
    Contract::classifier(cnn.epochs(2)).samples().takes_counts().check();
}
