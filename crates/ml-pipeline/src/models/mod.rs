//! The list of models. A line here puts a model in the pipeline, the model file and the command.
//!
//! Variants and their types are private to a release, but the quoted names are in saved files.

mod ensembles;
mod explain;
mod family;
mod generate;
mod kernel;
pub(crate) mod linear;
pub(crate) mod networks;

pub(crate) use explain::tree_names;
pub use family::{Family, ModelInfo, change_setting};

use self::settings::*;
use crate::text::words;
use crate::{Needs, TextInput};

/// The settings types, which the prelude exports.
pub(crate) mod settings {
    pub use ml_bayes::NaiveBayesClassifier;
    pub use ml_cluster::{Agglomerative, Dbscan, Divisive, Hdbscan, KMeans};
    pub use ml_data::StandardScaler;
    pub use ml_ensemble::{
        AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier, BaggingRegressor,
        StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor,
    };
    pub use ml_linear::{
        ElasticNetRegressor, LassoRegressor, LogisticClassifier, OlsRegressor, Pca, RidgeRegressor,
        TruncatedSvd,
    };
    pub use ml_neighbors::{KnnClassifier, KnnRegressor, LocalOutlierFactor};
    pub use ml_nn::{
        Autoencoder, AutoencoderDetector, MlpClassifier, MlpRegressor, PerceptronClassifier,
        TextCnnClassifier,
    };
    pub use ml_svm::{
        LinearSvmClassifier, LinearSvmRegressor, OneClassSvm, SvmClassifier, SvmRegressor,
    };
    pub use ml_tree::{
        BoostingClassifier, BoostingRegressor, ExtraTreesClassifier, ExtraTreesRegressor,
        ForestClassifier, ForestRegressor, IsolationForest, TreeClassifier, TreeRegressor,
    };

    pub use super::ensembles::{ClassMember, ValueMember};
}

/// A distance that the user gives is in the file's own units.
fn own_units(distance: Option<f64>) -> Option<Needs> {
    distance.map(|_| Needs::NOTHING)
}

generate::models! {
    classifiers {
        /// Logistic regression; with penalty=none, Wald tests and odds ratios
        Logistic("logistic", LogisticClassifier) {
            needs: Needs::SCALED,
            needs_of: linear::logistic_needs,
            explain: linear::logistic,
        }
        /// A support vector machine, by default with an RBF kernel
        Svm("svm", SvmClassifier) { needs: Needs::SCALED, explain: kernel::classifier }
        /// A linear support vector machine, for many rows
        LinearSvm("linear-svm", LinearSvmClassifier) { needs: Needs::SCALED, explain: kernel::linear_classifier }
        /// The vote or the mean of the nearest rows
        Knn("knn", KnnClassifier) { needs: Needs::SCALED }
        /// Naive Bayes, with a likelihood to suit each column
        NaiveBayes("naive-bayes", NaiveBayesClassifier) {
            needs: Needs::NOTHING.text(TextInput::Counts),
            explain: words::bayes,
        }
        /// One decision tree, readable as rules
        Tree("tree", TreeClassifier) { needs: Needs::NOTHING, explain: explain::tree }
        /// A random forest
        Forest("forest", ForestClassifier) { needs: Needs::NOTHING, explain: explain::forest }
        /// A forest with random thresholds
        ExtraTrees("extra-trees", ExtraTreesClassifier) { needs: Needs::NOTHING, explain: explain::forest }
        /// Gradient-boosted trees
        Boosting("boosting", BoostingClassifier) { needs: Needs::NOTHING, explain: explain::boosting }
        /// A plane between the classes, corrected after each mistake
        Perceptron("perceptron", PerceptronClassifier) { needs: Needs::SCALED, explain: networks::perceptron }
        /// A neural network: the multilayer perceptron
        Mlp("mlp", MlpClassifier) { needs: Needs::SCALED, explain: networks::classifier }
        /// AdaBoost, by default of trees of depth 1
        AdaBoost("adaboost", AdaBoostClassifier<ClassMember>) {
            needs: Needs::NOTHING,
            default: AdaBoostClassifier::new(ensembles::stump()),
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::classes::adaboost,
        }
        /// The mean of copies of one model, each fitted to a sample
        Bagging("bagging", BaggingClassifier<ClassMember>) {
            needs: Needs::NOTHING,
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::classes::bagging,
        }
        /// The vote or the mean of different models
        Voting("voting", VotingClassifier<ClassMember>) {
            needs: Needs::NOTHING,
            default: VotingClassifier::new(ensembles::classifiers()),
            members: |model, scale| ensembles::scale(&mut model.estimators, scale),
            explain: ensembles::classes::voting,
        }
        /// Different models, and a final one that learns from their predictions
        Stacking("stacking", StackingClassifier<ClassMember, ClassMember>) {
            needs: Needs::NOTHING,
            default: StackingClassifier::new(ensembles::classifiers(), ensembles::final_classifier()),
            members: |model, scale| {
                ensembles::scale(model.estimators.iter_mut().chain([&mut model.final_estimator]), scale)
            },
            explain: ensembles::classes::stacking,
        }
        /// A convolutional network over the words of --text columns
        TextCnn("text-cnn", TextCnnClassifier) { needs: Needs::NOTHING.text(TextInput::Tokens), explain: networks::text_cnn }
    }
    regressors {
        /// Least squares; `ml ols` gives its statistics
        Ols("ols", OlsRegressor) { needs: Needs::NOTHING, explain: linear::ols }
        /// Least squares with an L2 penalty
        Ridge("ridge", RidgeRegressor) { needs: Needs::SCALED, explain: linear::penalised }
        /// Least squares with an L1 penalty, which selects columns
        Lasso("lasso", LassoRegressor) { needs: Needs::SCALED, explain: linear::penalised }
        /// Least squares with both penalties
        ElasticNet("elastic-net", ElasticNetRegressor) { needs: Needs::SCALED, explain: linear::penalised }
        /// A support vector machine, by default with an RBF kernel
        Svm("svm", SvmRegressor) { needs: Needs::SCALED.scaled_target(), explain: kernel::regressor }
        /// A linear support vector machine, for many rows
        LinearSvm("linear-svm", LinearSvmRegressor) { needs: Needs::SCALED.scaled_target(), explain: kernel::linear_regressor }
        /// The vote or the mean of the nearest rows
        Knn("knn", KnnRegressor) { needs: Needs::SCALED }
        /// One decision tree, readable as rules
        Tree("tree", TreeRegressor) { needs: Needs::NOTHING, explain: explain::tree }
        /// A random forest
        Forest("forest", ForestRegressor) { needs: Needs::NOTHING, explain: explain::forest }
        /// A forest with random thresholds
        ExtraTrees("extra-trees", ExtraTreesRegressor) { needs: Needs::NOTHING, explain: explain::forest }
        /// Gradient-boosted trees
        Boosting("boosting", BoostingRegressor) { needs: Needs::NOTHING, explain: explain::boosting }
        /// A neural network: the multilayer perceptron
        Mlp("mlp", MlpRegressor) { needs: Needs::SCALED, explain: networks::regressor }
        /// AdaBoost, by default of trees of depth 3
        AdaBoost("adaboost", AdaBoostRegressor<ValueMember>) {
            needs: Needs::NOTHING,
            default: AdaBoostRegressor::new(ensembles::shallow_tree()),
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::values::adaboost,
        }
        /// The mean of copies of one model, each fitted to a sample
        Bagging("bagging", BaggingRegressor<ValueMember>) {
            needs: Needs::NOTHING,
            members: |model, scale| model.estimator.set_scale(scale),
            explain: ensembles::values::bagging,
        }
        /// The vote or the mean of different models
        Voting("voting", VotingRegressor<ValueMember>) {
            needs: Needs::NOTHING,
            default: VotingRegressor::new(ensembles::regressors()),
            members: |model, scale| ensembles::scale(&mut model.estimators, scale),
            explain: ensembles::values::voting,
        }
        /// Different models, and a final one that learns from their predictions
        Stacking("stacking", StackingRegressor<ValueMember, ValueMember>) {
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
        Pca("pca", Pca) { needs: Needs::COMPARABLE, explain: linear::components }
        /// The leading singular vectors, without centring
        Svd("svd", TruncatedSvd) { needs: Needs::NOTHING, explain: linear::components }
        /// A neural network that rebuilds each row from a few numbers
        Autoencoder("autoencoder", Autoencoder) { needs: Needs::COMPARABLE, explain: networks::autoencoder }
        /// The table as standardised numbers, with nothing missing
        Standardize("standardize", StandardScaler) { needs: Needs::NOTHING.plain(), outputs: explain::same_names }
    }
    detectors {
        /// How few random splits set a row apart
        IsolationForest("isolation-forest", IsolationForest) { needs: Needs::NOTHING }
        /// The local outlier factor: how much sparser a row's surroundings are than its neighbours'
        Lof("lof", LocalOutlierFactor) { needs: Needs::SCALED }
        /// How far a row lies outside a boundary around the rows
        OneClassSvm("one-class-svm", OneClassSvm) { needs: Needs::SCALED, explain: kernel::expansion }
        /// How badly a neural network rebuilds a row from a few numbers
        Autoencoder("autoencoder", AutoencoderDetector) { needs: Needs::SCALED, explain: networks::detector }
    }
    clusterers {
        /// Round groups about their means; it can assign new rows
        KMeans("kmeans", KMeans) { needs: Needs::COMPARABLE }
        /// A hierarchy, by merging the nearest clusters
        Agglomerative("agglomerative", Agglomerative) {
            needs: Needs::COMPARABLE,
            needs_of: |settings: &Agglomerative| own_units(settings.distance_threshold),
        }
        /// A hierarchy, by splitting clusters in two
        Divisive("divisive", Divisive) {
            needs: Needs::COMPARABLE,
            needs_of: |settings: &Divisive| own_units(settings.distance_threshold),
        }
        /// Dense groups of any shape, at one radius, and noise
        Dbscan("dbscan", Dbscan) {
            needs: Needs::COMPARABLE,
            needs_of: |settings: &Dbscan| own_units(settings.eps),
        }
        /// Dense groups of any shape and density, and noise
        Hdbscan("hdbscan", Hdbscan) { needs: Needs::COMPARABLE }
    }
}
