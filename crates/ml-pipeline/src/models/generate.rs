//! Turns the list of models into an enum of settings and an enum of fitted models for each task.
//!
//! Every variant is boxed, so an ensemble's members can be of the enum that holds the ensemble.

macro_rules! models {
    (
        classifiers $classifiers:tt
        regressors $regressors:tt
        transformers $transformers:tt
        detectors $detectors:tt
        clusterers $clusterers:tt
    ) => {
        /// The settings types, which the prelude exports.
        pub(crate) mod settings {
            use super::generate;

            generate::export!($classifiers $regressors $transformers $detectors $clusterers);
            pub use super::ensembles::{ClassMember, ValueMember};
        }

        generate::family!(
            AnyClassifier,
            AnyClassifierModel,
            "classifier",
            Classification,
            ml_core::Classes,
            $classifiers
        );
        generate::family!(
            AnyRegressor,
            AnyRegressorModel,
            "regressor",
            Regression,
            [f64],
            $regressors
        );
        generate::family!(
            AnyTransformer,
            AnyTransformerModel,
            "transformer",
            Transformation,
            (),
            $transformers
        );
        generate::family!(AnyDetector, AnyDetectorModel, "detector", Outliers, (), $detectors);
        generate::family!(
            AnyClusterer,
            AnyClustererModel,
            "clusterer",
            Clustering,
            (),
            $clusterers
        );

        impl Default for AnyClassifier {
            fn default() -> Self {
                TreeClassifier::new().into()
            }
        }

        impl Default for AnyRegressor {
            fn default() -> Self {
                TreeRegressor::new().into()
            }
        }
    };
}

/// Exports the settings type of each entry from its crate.
macro_rules! export {
    ($({$(
        #[doc = $about:literal]
        $variant:ident($name:literal, $home:ident::$settings:ident $(<$($member:ident),*>)?) $keys:tt
    )*})*) => {
        $($(pub use $home::$settings;)*)*
    };
}

/// The first expression if there are two.
macro_rules! either {
    ($first:expr $(, $second:expr)?) => {
        $first
    };
}

/// Writes methods that call the same method of whichever variant `self` is.
macro_rules! delegate {
    ($variants:tt $trait:path; $(fn $method:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {$(
        fn $method(&self, $($argument: $type),*) $(-> $output)? {
            use $trait as Delegated;
            generate::each!(self, $variants, |inner| Delegated::$method(inner, $($argument),*))
        }
    )*};
}

macro_rules! each {
    ($self:ident, [$($variant:ident)*], |$inner:ident| $body:expr) => {
        match *$self {
            $(Self::$variant(ref boxed) => {
                let $inner = &**boxed;
                $body
            })*
        }
    };
}

/// Not every clusterer predicts, so `clustering` writes their `Predictor` by hand.
macro_rules! predictor {
    (Clustering, $model:ident, $variants:tt) => {};
    ($task:ident, $model:ident, $variants:tt) => {
        impl Predictor for $model {
            generate::delegate! { $variants ml_core::Predictor;
                fn n_outputs() -> usize;
                fn block_rows(x: Features<'_>) -> usize;
                fn write_outputs(x: Features<'_>, out: &mut [f64]);
                fn outputs_into(x: Features<'_>, out: &mut [f64]) -> Result<()>;
            }
        }
    };
}

macro_rules! task_traits {
    (Clustering, $model:ident, $variants:tt) => {
        impl $model {
            pub(crate) fn labels(&self) -> &[i32] {
                generate::each!(self, $variants, |inner| inner.labels())
            }

            pub(crate) fn n_clusters(&self) -> usize {
                generate::each!(self, $variants, |inner| inner.n_clusters())
            }

            pub(crate) fn choice(&self) -> Option<String> {
                generate::each!(self, $variants, |inner| inner.choice())
            }
        }
    };
    (Classification, $model:ident, $variants:tt) => {
        impl ml_core::ClassModel for $model {
            generate::delegate! { $variants ml_core::ClassModel;
                fn has_probabilities() -> bool;
                fn write_classes(x: Features<'_>, out: &mut [u32]);
                fn classes_into(x: Features<'_>, out: &mut [u32]) -> Result<()>;
            }
        }
    };
    (Regression, $model:ident, $variants:tt) => {
        impl ml_core::ValueModel for $model {}
    };
    (Transformation, $model:ident, $variants:tt) => {
        impl ml_core::Transformer for $model {
            generate::delegate! { $variants ml_core::Transformer;
                fn categorical_outputs(inputs: &[usize]) -> Vec<usize>;
                fn transformed_values(x: Features<'_>) -> Result<ml_core::FeatureMatrix>;
            }
        }
    };
    (Outliers, $model:ident, $variants:tt) => {
        impl ml_core::OutlierModel for $model {
            generate::delegate! { $variants ml_core::OutlierModel; fn threshold() -> f64; }
        }
    };
}

macro_rules! family {
    ($any:ident, $model:ident, $noun:literal, $task:ident, $target:ty, {$(
        #[doc = $about:literal]
        $variant:ident($name:literal, $settings:ty) {
            needs: $needs:expr
            $(, needs_of: $needs_of:expr)?
            $(, default: $default:expr)?
            $(, members: $members:expr)?
            $(, explain: $explain:expr)?
            $(, tune: $tune:expr)?
            $(, outputs: $outputs:expr)?
            $(,)?
        }
    )*}) => {
        #[doc = concat!("The settings of any ", $noun, ". Each model's own settings convert into it.")]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "serde_json::Value")]
        #[non_exhaustive]
        pub enum $any {
            $(#[doc = $about] #[serde(rename = $name)] $variant(Box<$settings>),)*
        }

        #[doc = concat!("Any fitted ", $noun, ".")]
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $model {
            $(#[doc = $about] #[serde(rename = $name)] $variant(Box<<$settings as ml_core::Estimator>::Model>),)*
        }

        // Which arguments are used depends on the entries.
        #[allow(unused)]
        const _: () = {
            use ml_core::{Accepts, Context, Estimator, Features, Predictor, Refit, Result, Settings};
            use serde_json::Value;

            use crate::{Insights, Legend, Scale, Task};

            $(impl From<$settings> for $any {
                fn from(settings: $settings) -> Self {
                    Self::$variant(Box::new(settings))
                }
            })*

            impl TryFrom<Value> for $any {
                type Error = ml_core::Error;

                fn try_from(value: Value) -> Result<Self> {
                    family::from_json(value)
                }
            }

            impl Family for $any {
                const MODELS: &'static [ModelInfo] = &[$(ModelInfo {
                    name: $name,
                    task: Task::$task,
                    about: $about.trim_ascii(),
                    fields: <$settings as Settings>::FIELDS,
                    defaults: || $any::named($name).map(|model| model.settings()).unwrap_or_default(),
                    tune: generate::either!($($tune,)? |_| Vec::new()),
                }),*];

                fn named(name: &str) -> Result<Self> {
                    $(if name == $name {
                        let settings: $settings = generate::either!($($default,)? Default::default());
                        return Ok(settings.into());
                    })*
                    Err(family::unknown::<Self>(name, Task::$task))
                }

                fn name(&self) -> &'static str {
                    match *self { $(Self::$variant(_) => $name,)* }
                }

                fn needs(&self) -> Needs {
                    match *self {$(Self::$variant(ref settings) => {
                        None$(.or($needs_of(settings)))?.unwrap_or($needs)
                    })*}
                }

                fn has_members(&self) -> bool {
                    match *self {$(
                        Self::$variant(_) => generate::either!($(!stringify!($members).is_empty(),)? false),
                    )*}
                }

                fn scale_members(&mut self, scale: Scale) {
                    match *self {$(Self::$variant(ref mut settings) => {$(
                        let pass_on: fn(&mut $settings, Scale) = $members;
                        pass_on(settings, scale);
                    )?})*}
                }

                fn settings(&self) -> Value {
                    generate::each!(self, [$($variant)*], |inner| serde_json::to_value(inner).unwrap_or_default())
                }

                fn with_settings(&self, settings: Value) -> serde_json::Result<Self> {
                    match *self { $(Self::$variant(_) => serde_json::from_value(settings).map(Self::$variant),)* }
                }
            }

            impl Estimator for $any {
                type Target = $target;
                type Model = $model;

                generate::delegate! { [$($variant)*] ml_core::Estimator;
                    fn accepts() -> Accepts;
                    fn gives_probabilities() -> bool;
                    fn check(x: Features<'_>, y: &$target) -> Result<()>;
                }

                fn check_settings(&self) -> Result<()> {
                    ensembles::check_nesting(&self.settings())?;
                    generate::each!(self, [$($variant)*], |inner| inner.check_settings())
                }

                fn reseed(&mut self, seed: u64) {
                    match *self { $(Self::$variant(ref mut inner) => inner.reseed(seed),)* }
                }

                fn learn(&self, x: Features<'_>, y: &$target, context: &Context) -> Result<$model> {
                    match *self {$(
                        Self::$variant(ref inner) => inner.learn(x, y, context).map(Box::new).map($model::$variant),
                    )*}
                }

                fn train(&self, x: Features<'_>, y: &$target, context: &Context) -> Result<$model> {
                    match *self {$(
                        Self::$variant(ref inner) => inner.train(x, y, context).map(Box::new).map($model::$variant),
                    )*}
                }

                fn refitter<'a>(&'a self, x: Features<'a>, y: &'a $target) -> Result<Refit<'a, $model>> {
                    match *self {$(Self::$variant(ref inner) => {
                        let refit = inner.refitter(x, y)?;
                        Ok(Box::new(move |weights, seed, context| {
                            refit(weights, seed, context).map(Box::new).map($model::$variant)
                        }))
                    })*}
                }
            }

            impl $model {
                /// The model's name.
                pub fn name(&self) -> &'static str {
                    match *self { $(Self::$variant(_) => $name,)* }
                }

                /// What the model can tell about itself, in the names of `legend`.
                pub(crate) fn insights(&self, legend: &Legend<'_>) -> Insights {
                    match *self {$(Self::$variant(ref inner) => {
                        generate::either!($($explain(&**inner, legend),)? Insights::default())
                    })*}
                }

                /// The names of the outputs, if the model has better ones than their numbers.
                pub(crate) fn output_names(&self, inputs: &[ml_data::Feature]) -> Option<Vec<String>> {
                    match *self {$(Self::$variant(ref inner) => {
                        generate::either!($(Some($outputs(&**inner, inputs)),)? None)
                    })*}
                }
            }

            impl ml_core::Model for $model {
                generate::delegate! { [$($variant)*] ml_core::Model;
                    fn n_features() -> usize;
                    fn accepts() -> Accepts;
                    fn converged() -> bool;
                }
            }

            generate::predictor!($task, $model, [$($variant)*]);

            impl ml_core::Saved for $model {
                const KIND: &'static str = concat!("any-", $noun);

                generate::delegate! { [$($variant)*] ml_core::Saved; fn validate() -> Result<()>; }
            }

            generate::task_traits!($task, $model, [$($variant)*]);
        };
    };
}

pub(super) use {delegate, each, either, export, family, models, predictor, task_traits};
