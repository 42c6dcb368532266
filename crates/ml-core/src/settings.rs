//! An estimator's settings: one struct with defaults, chainable setters and serde.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, ensure};

/// A struct declared with [`settings!`](crate::settings!).
pub trait Settings: Default + Serialize + DeserializeOwned {
    /// The name and the documentation of each setting.
    const FIELDS: &'static [(&'static str, &'static str)];
}

/// Lets the setter of an optional setting take `5` as well as `Some(5)` and `None`.
pub trait IntoSetting<T> {
    /// The value to store.
    fn into_setting(self) -> T;
}

impl<T> IntoSetting<T> for T {
    fn into_setting(self) -> T {
        self
    }
}

impl<T> IntoSetting<Option<T>> for T {
    fn into_setting(self) -> Option<T> {
        Some(self)
    }
}

/// Declares a settings struct with `new`, `Default`, a setter for each field, serde and
/// [`Settings`]. The calling crate must depend on serde.
///
/// ```
/// ml_core::settings! {
///     /// A forest.
///     pub struct Forest {
///         /// The number of trees.
///         n_estimators: usize = 100,
///         /// The most splits from the root to a leaf.
///         max_depth: Option<usize> = None,
///     }
/// }
///
/// assert_eq!(Forest::new().max_depth(3).max_depth, Some(3));
/// ```
#[macro_export]
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr),* $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, ::serde::Serialize, ::serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        $visibility struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        #[allow(clippy::derivable_impls)]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            /// The default settings.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[doc = $doc])+
                #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")]
                #[must_use]
                pub fn $field(mut self, value: impl $crate::settings::IntoSetting<$type>) -> Self {
                    self.$field = value.into_setting();
                    self
                }
            )*
        }

        impl $crate::Settings for $name {
            const FIELDS: &'static [(&'static str, &'static str)] =
                &[$((stringify!($field), concat!($($doc),+))),*];
        }
    };
}

/// Refuses a setting below `least`.
pub fn at_least<T: PartialOrd + Display>(name: &str, value: T, least: T) -> Result<()> {
    ensure!(value >= least, Setting, "{name} must be at least {least}, got {value}");
    Ok(())
}

/// Refuses a setting outside `least..=most`.
pub fn between<T: PartialOrd + Display>(name: &str, value: T, least: T, most: T) -> Result<()> {
    let inside = value >= least && value <= most;
    ensure!(inside, Setting, "{name} must be from {least} to {most}, got {value}");
    Ok(())
}

/// Refuses a setting that is not a finite number above zero.
pub fn positive(name: &str, value: f64) -> Result<()> {
    let fine = value > 0.0 && value.is_finite();
    ensure!(fine, Setting, "{name} must be a finite number above 0, got {value}");
    Ok(())
}

/// Refuses a setting that is negative or not finite.
pub fn not_negative(name: &str, value: f64) -> Result<()> {
    let fine = value >= 0.0 && value.is_finite();
    ensure!(fine, Setting, "{name} must be a finite number, 0 or more, got {value}");
    Ok(())
}

/// Refuses a setting that is not above 0 and below 1.
pub fn proper_share(name: &str, value: f64) -> Result<()> {
    ensure!(value > 0.0 && value < 1.0, Setting, "{name} must be above 0 and below 1, got {value}");
    Ok(())
}

/// Refuses a setting that is not above 0 and at most 1.
pub fn share(name: &str, value: f64) -> Result<()> {
    let fine = value > 0.0 && value <= 1.0;
    ensure!(fine, Setting, "{name} must be above 0 and at most 1, got {value}");
    Ok(())
}
