//! Settings that hold other estimators.

use ml_core::settings::between;
use ml_core::{Estimator, Result, ensure};

/// The most members of one ensemble.
const MAX_MEMBERS: usize = 100_000;

/// As [`ml_core::settings!`], for a struct that is generic over its members. Those come first and
/// have no default: `with` takes them.
macro_rules! ensemble_settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident<$($generic:ident),+> {
            with { $($(#[doc = $member_doc:literal])+ $member:ident: $member_type:ty,)+ }
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name<$($generic),+> {
            $($(#[doc = $member_doc])+ pub $member: $member_type,)+
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl<$($generic),+> $name<$($generic),+> {
            fn with($($member: $member_type),+) -> Self {
                Self { $($member,)+ $($field: $default,)* }
            }

            $(
                $(#[doc = $doc])+
                #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")]
                #[must_use]
                pub fn $field(mut self, value: impl ml_core::settings::IntoSetting<$type>) -> Self {
                    self.$field = value.into_setting();
                    self
                }
            )*
        }

        impl<$($generic: Default),+> Default for $name<$($generic),+> {
            fn default() -> Self {
                Self::with($(<$member_type>::default()),+)
            }
        }

        impl<$($generic),+> ml_core::Settings for $name<$($generic),+>
        where
            $($generic: Default + serde::Serialize + serde::de::DeserializeOwned),+
        {
            const FIELDS: &'static [(&'static str, &'static str)] = &[
                $((stringify!($member), concat!($($member_doc),+)),)+
                $((stringify!($field), concat!($($doc),+)),)*
            ];
        }
    };
}

pub(crate) use ensemble_settings;

/// Checks the settings of an ensemble of `n_estimators` copies of one estimator.
pub(crate) fn check_copies(estimator: &impl Estimator, n_estimators: usize) -> Result<()> {
    between("n_estimators", n_estimators, 1, MAX_MEMBERS)?;
    estimator.check_settings().map_err(|error| error.at("estimator"))
}

/// Checks the settings of each of `estimators`.
pub(crate) fn check_each(estimators: &[impl Estimator]) -> Result<()> {
    ensure!(!estimators.is_empty(), Setting, "an ensemble needs at least 1 member, got 0");
    (estimators.iter().enumerate())
        .try_for_each(|(index, member)| member.check_settings().map_err(at_member(index)))
}

/// What all of `estimators` accept.
pub(crate) fn accepted_by_all(estimators: &[impl Estimator]) -> ml_core::Accepts {
    estimators.iter().map(Estimator::accepts).fold(ml_core::Accepts::ALL, ml_core::Accepts::and)
}

/// Gives each of `estimators` a seed of its own.
pub(crate) fn reseed_each(estimators: &mut [impl Estimator], seed: u64) {
    for (index, member) in estimators.iter_mut().enumerate() {
        member.reseed(ml_core::seed::derive(seed, index as u64));
    }
}

/// Says which member an error is about.
pub(crate) fn at_member(index: usize) -> impl Fn(ml_core::Error) -> ml_core::Error {
    move |error| error.at(format_args!("member {index}"))
}
