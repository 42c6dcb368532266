//! The list of models. A line here puts a model in the pipeline, the model file and the command.
//!
//! Variants and their types are private to a release, but the quoted names are in saved files.

mod explain;
mod family;
mod generate;

pub use family::{Family, ModelInfo};

use self::settings::*;
use crate::Needs;

/// The settings types, which the prelude exports.
pub(crate) mod settings {
    pub use ml_data::StandardScaler;
    pub use ml_tree::{
        ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestRegressor,
        TreeClassifier, TreeRegressor,
    };
}

generate::models! {
    classifiers {
        /// One decision tree, readable as rules
        Tree("tree", TreeClassifier) { needs: Needs::NOTHING, explain: explain::tree }
        /// A random forest
        Forest("forest", ForestClassifier) { needs: Needs::NOTHING, explain: explain::forest }
        /// A forest with random thresholds
        ExtraTrees("extra-trees", ExtraTreesClassifier) { needs: Needs::NOTHING, explain: explain::forest }
    }
    regressors {
        /// One decision tree, readable as rules
        Tree("tree", TreeRegressor) { needs: Needs::NOTHING, explain: explain::tree }
        /// A random forest
        Forest("forest", ForestRegressor) { needs: Needs::NOTHING, explain: explain::forest }
        /// A forest with random thresholds
        ExtraTrees("extra-trees", ExtraTreesRegressor) { needs: Needs::NOTHING, explain: explain::forest }
    }
    transformers {
        /// The table as standardised numbers, with nothing missing
        Standardize("standardize", StandardScaler) { needs: Needs::NOTHING.plain(), outputs: explain::same_names }
    }
    detectors {
    }
}
