//! The list of models. An entry here puts a model in the prelude, the pipeline, the model file, the
//! searches and the command.
//!
//! Variants and their types are private to a release, but the quoted names are in saved files.

mod ensembles;
mod explain;
mod family;
mod generate;
mod kernel;
pub(crate) mod linear;
mod networks;
mod tuning;

pub(crate) use explain::tree_names;
pub use family::{Family, ModelInfo, change_setting};
use ml_eval::Choices::Log;

use self::settings::*;
use self::tuning::list;
use crate::text::words;
use crate::{Needs, TextInput};

/// A distance that the user gives is in the file's own units.
fn own_units(distance: Option<f64>) -> Option<Needs> {
    distance.map(|_| Needs::NOTHING)
}

generate::models! {
    classifiers {
        /// Logistic regression; with penalty=none, Wald tests and odds ratios
        Logistic("logistic", ml_linear::LogisticClassifier) {
            needs: Needs::SCALED,
            needs_of: linear::logistic_needs,
            explain: linear::logistic,
            tune: |_| vec![("c", Log(1e-3, 1e3))],
        }
        /// A support vector machine, by default with an RBF kernel
        Svm("svm", ml_svm::SvmClassifier) {
            needs: Needs::SCALED,
            explain: kernel::classifier,
            tune: tuning::svm,
        }
        /// A linear support vector machine, for many rows
        LinearSvm("linear-svm", ml_svm::LinearSvmClassifier) {
            needs: Needs::SCALED,
            explain: kernel::linear_classifier,
            tune: tuning::linear_svm,
        }
        /// The vote or the mean of the nearest rows
        Knn("knn", ml_neighbors::KnnClassifier) { needs: Needs::SCALED, tune: tuning::knn }
        /// Naive Bayes, with a likelihood to suit each column
        NaiveBayes("naive-bayes", ml_bayes::NaiveBayesClassifier) {
            needs: Needs::NOTHING.text(TextInput::Counts),
            explain: words::bayes,
            tune: |_| vec![("alpha", Log(0.01, 10.0)), ("var_smoothing", Log(1e-9, 1.0))],
        }
        /// One decision tree, readable as rules
        Tree("tree", ml_tree::TreeClassifier) {
            needs: Needs::NOTHING,
            explain: explain::tree,
            tune: tuning::tree,
        }
        /// A random forest
        Forest("forest", ml_tree::ForestClassifier) {
            needs: Needs::NOTHING,
            explain: explain::forest,
            tune: tuning::forest,
        }
        /// A forest with random thresholds
        ExtraTrees("extra-trees", ml_tree::ExtraTreesClassifier) {
            needs: Needs::NOTHING,
            explain: explain::forest,
            tune: tuning::forest,
        }
        /// Gradient-boosted trees
        Boosting("boosting", ml_tree::BoostingClassifier) {
            needs: Needs::NOTHING,
            explain: explain::boosting,
            tune: tuning::boosting,
        }
        /// A plane between the classes, corrected after each mistake
        Perceptron("perceptron", ml_nn::PerceptronClassifier) {
            needs: Needs::SCALED,
            explain: networks::perceptron,
            tune: |_| vec![("average", list![true, false]), ("n_iter_no_change", list![2, 5, 20])],
        }
        /// A neural network: the multilayer perceptron
        Mlp("mlp", ml_nn::MlpClassifier) {
            needs: Needs::SCALED,
            explain: networks::classifier,
            tune: tuning::mlp,
        }
        /// AdaBoost, by default of trees of depth 1
        AdaBoost("adaboost", ml_ensemble::AdaBoostClassifier<ClassMember>) {
            needs: Needs::NOTHING,
            default: AdaBoostClassifier::new(ensembles::stump()),
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::classes::adaboost,
            tune: tuning::adaboost,
        }
        /// The mean of copies of one model, each fitted to a sample
        Bagging("bagging", ml_ensemble::BaggingClassifier<ClassMember>) {
            needs: Needs::NOTHING,
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::classes::bagging,
            tune: tuning::bagging,
        }
        /// The vote or the mean of different models
        Voting("voting", ml_ensemble::VotingClassifier<ClassMember>) {
            needs: Needs::NOTHING,
            default: VotingClassifier::new(ensembles::classifiers()),
            members: |model, scale| ensembles::scale(&mut model.estimators, scale),
            explain: ensembles::classes::voting,
        }
        /// Different models, and a final one that learns from their predictions
        Stacking("stacking", ml_ensemble::StackingClassifier<ClassMember, ClassMember>) {
            needs: Needs::NOTHING,
            default: StackingClassifier::new(ensembles::classifiers(), ensembles::final_classifier()),
            members: |model, scale| {
                ensembles::scale(model.estimators.iter_mut().chain([&mut model.final_estimator]), scale)
            },
            explain: ensembles::classes::stacking,
        }
        /// A convolutional network over the words of --text columns
        TextCnn("text-cnn", ml_nn::TextCnnClassifier) {
            needs: Needs::NOTHING.text(TextInput::Tokens),
            explain: networks::text_cnn,
            tune: |_| vec![("learning_rate", Log(5e-4, 5e-3)), ("dropout", list![0.2, 0.5])],
        }
    }
    regressors {
        /// Least squares; `ml ols` gives its statistics
        Ols("ols", ml_linear::OlsRegressor) {
            needs: Needs::NOTHING,
            explain: linear::ols,
            tune: |_| vec![("degree", list![2, 3])],
        }
        /// Least squares with an L2 penalty
        Ridge("ridge", ml_linear::RidgeRegressor) {
            needs: Needs::SCALED,
            explain: linear::penalised,
            tune: |_| vec![("alpha", Log(1e-3, 1e4))],
        }
        /// Least squares with an L1 penalty, which selects columns
        Lasso("lasso", ml_linear::LassoRegressor) {
            needs: Needs::SCALED,
            explain: linear::penalised,
            tune: |spread| vec![tuning::l1_penalty(spread)],
        }
        /// Least squares with both penalties
        ElasticNet("elastic-net", ml_linear::ElasticNetRegressor) {
            needs: Needs::SCALED,
            explain: linear::penalised,
            tune: |spread| vec![tuning::l1_penalty(spread), ("l1_ratio", list![0.1, 0.5, 0.9, 0.99, 1.0])],
        }
        /// A support vector machine, by default with an RBF kernel
        Svm("svm", ml_svm::SvmRegressor) {
            needs: Needs::SCALED.scaled_target(),
            explain: kernel::regressor,
            tune: tuning::svm,
        }
        /// A linear support vector machine, for many rows
        LinearSvm("linear-svm", ml_svm::LinearSvmRegressor) {
            needs: Needs::SCALED.scaled_target(),
            explain: kernel::linear_regressor,
            tune: tuning::linear_svm,
        }
        /// The vote or the mean of the nearest rows
        Knn("knn", ml_neighbors::KnnRegressor) { needs: Needs::SCALED, tune: tuning::knn }
        /// One decision tree, readable as rules
        Tree("tree", ml_tree::TreeRegressor) {
            needs: Needs::NOTHING,
            explain: explain::tree,
            tune: tuning::tree,
        }
        /// A random forest
        Forest("forest", ml_tree::ForestRegressor) {
            needs: Needs::NOTHING,
            explain: explain::forest,
            tune: tuning::forest,
        }
        /// A forest with random thresholds
        ExtraTrees("extra-trees", ml_tree::ExtraTreesRegressor) {
            needs: Needs::NOTHING,
            explain: explain::forest,
            tune: tuning::forest,
        }
        /// Gradient-boosted trees
        Boosting("boosting", ml_tree::BoostingRegressor) {
            needs: Needs::NOTHING,
            explain: explain::boosting,
            tune: tuning::boosting,
        }
        /// A neural network: the multilayer perceptron
        Mlp("mlp", ml_nn::MlpRegressor) {
            needs: Needs::SCALED,
            explain: networks::regressor,
            tune: tuning::mlp,
        }
        /// AdaBoost, by default of trees of depth 3
        AdaBoost("adaboost", ml_ensemble::AdaBoostRegressor<ValueMember>) {
            needs: Needs::NOTHING,
            default: AdaBoostRegressor::new(ensembles::shallow_tree()),
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::values::adaboost,
            tune: tuning::adaboost,
        }
        /// The mean of copies of one model, each fitted to a sample
        Bagging("bagging", ml_ensemble::BaggingRegressor<ValueMember>) {
            needs: Needs::NOTHING,
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::values::bagging,
            tune: tuning::bagging,
        }
        /// The vote or the mean of different models
        Voting("voting", ml_ensemble::VotingRegressor<ValueMember>) {
            needs: Needs::NOTHING,
            default: VotingRegressor::new(ensembles::regressors()),
            members: |model, scale| ensembles::scale(&mut model.estimators, scale),
            explain: ensembles::values::voting,
        }
        /// Different models, and a final one that learns from their predictions
        Stacking("stacking", ml_ensemble::StackingRegressor<ValueMember, ValueMember>) {
            needs: Needs::NOTHING,
            default: StackingRegressor::new(ensembles::regressors(), ensembles::final_regressor()),
            members: |model, scale| {
                ensembles::scale(model.estimators.iter_mut().chain([&mut model.final_estimator]), scale)
            },
            explain: ensembles::values::stacking,
        }
    }
    transformers {
        /// Principal components
        Pca("pca", ml_linear::Pca) { needs: Needs::COMPARABLE, explain: linear::components }
        /// The leading singular vectors, without centring
        Svd("svd", ml_linear::TruncatedSvd) { needs: Needs::NOTHING, explain: linear::components }
        /// A neural network that rebuilds each row from a few numbers
        Autoencoder("autoencoder", ml_nn::Autoencoder) {
            needs: Needs::COMPARABLE,
            explain: networks::autoencoder,
        }
        /// The table as standardised numbers, with nothing missing
        Standardize("standardize", ml_data::StandardScaler) {
            needs: Needs::NOTHING.plain(),
            outputs: explain::same_names,
        }
    }
    detectors {
        /// How few random splits set a row apart
        IsolationForest("isolation-forest", ml_tree::IsolationForest) { needs: Needs::NOTHING }
        /// The local outlier factor: how much sparser a row's surroundings are than its neighbours'
        Lof("lof", ml_neighbors::LocalOutlierFactor) { needs: Needs::SCALED }
        /// How far a row lies outside a boundary around the rows
        OneClassSvm("one-class-svm", ml_svm::OneClassSvm) {
            needs: Needs::SCALED,
            explain: kernel::expansion,
        }
        /// How badly a neural network rebuilds a row from a few numbers
        Autoencoder("autoencoder", ml_nn::AutoencoderDetector) {
            needs: Needs::SCALED,
            explain: networks::detector,
        }
    }
    clusterers {
        /// Round groups about their means; it can assign new rows
        KMeans("kmeans", ml_cluster::KMeans) { needs: Needs::COMPARABLE }
        /// A hierarchy, by merging the nearest clusters
        Agglomerative("agglomerative", ml_cluster::Agglomerative) {
            needs: Needs::COMPARABLE,
            needs_of: |settings: &Agglomerative| own_units(settings.distance_threshold),
        }
        /// A hierarchy, by splitting clusters in two
        Divisive("divisive", ml_cluster::Divisive) {
            needs: Needs::COMPARABLE,
            needs_of: |settings: &Divisive| own_units(settings.distance_threshold),
        }
        /// Dense groups of any shape, at one radius, and noise
        Dbscan("dbscan", ml_cluster::Dbscan) {
            needs: Needs::COMPARABLE,
            needs_of: |settings: &Dbscan| own_units(settings.eps),
        }
        /// Dense groups of any shape and density, and noise
        Hdbscan("hdbscan", ml_cluster::Hdbscan) { needs: Needs::COMPARABLE }
    }
}
