#![doc = include_str!("../README.md")]

pub mod dates;
#[cfg(feature = "csv")]
mod read;
mod schema;
pub mod spelling;
mod table;
mod transform;

pub use dates::DateOrder;
pub use ml_core::{self, Error, Features, Fitted, Precision, Result};
#[cfg(feature = "csv")]
pub use read::{Batches, MAX_COLUMNS, Reader, baskets};
pub use schema::{Field, Levels, Schema, Unseen, Value};
pub use spelling::DecimalMark;
pub use table::{Categories, Column, Split, Table};
pub use transform::{
    Feature, Imputer, ImputerModel, MinMaxScaler, NamesOutputs, OneHotEncoder, OneHotEncoderModel,
    OrdinalEncoder, OrdinalEncoderModel, PolynomialFeatures, PolynomialFeaturesModel, RobustScaler,
    ScalerModel, StandardScaler, Strategy,
};

/// The Palmer penguins: the species, island, sex, year and four measurements of 344 birds.
///
/// Collected by Kristen Gorman at Palmer Station LTER, and published under CC0 by Allison Horst and
/// Alison Hill.
#[cfg(feature = "penguins")]
pub fn penguins() -> Table {
    let file: &[u8] = include_bytes!("../data/penguins.csv");
    Reader::new().read_from(file, "penguins").expect("the embedded file is sound")
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/data.md")]
struct Manual;
