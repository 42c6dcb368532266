//! One-hot and ordinal encoding of the columns marked as categorical. Other columns pass through.

use ml_core::{
    Accepts, Context, Estimator, Features, Model, Predictor, Real, Result, Saved, Transformer,
    ensure, settings, with_values,
};
use serde::{Deserialize, Serialize};

use super::columns::{Tally, tallies};
use super::{DENSE, Feature, NamesOutputs, block_rows};

settings! {
    /// Replaces each categorical column with a column of 0 and 1 for each category.
    ///
    /// If training rows have missing values, those get a column too. Any other value goes to the
    /// pooled column if there is one, and is otherwise all zeros.
    pub struct OneHotEncoder {
        /// Whether to leave out each column's first category, as a reference level.
        drop_first: bool = false,
        /// The most categories of one column. With more, the rarest are pooled as one.
        max_categories: usize = 256,
    }
}

settings! {
    /// Replaces each category with its rank among those seen in training, as a plain number.
    ///
    /// Pooled categories rank last, with any unseen one. Without a pool, an unseen one is missing.
    pub struct OrdinalEncoder {
        /// The most categories of one column. With more, the rarest are pooled as one.
        max_categories: usize = 256,
    }
}

/// What training showed of one categorical column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Seen {
    /// The codes that stand for themselves, rising.
    codes: Vec<u32>,
    pooled: bool,
    missing: bool,
}

impl Seen {
    /// One for each column; `None` for numbers.
    fn learn(x: Features<'_>, max_categories: usize) -> Vec<Option<Self>> {
        let learn = |Tally { codes: totals, missing }| {
            let mut codes: Vec<u32> =
                (0..totals.len() as u32).filter(|&c| totals[c as usize] > 0.0).collect();
            let pooled = codes.len() > max_categories;
            if pooled {
                codes.sort_by(|&a, &b| totals[b as usize].total_cmp(&totals[a as usize]));
                codes.truncate(max_categories - 1);
                codes.sort_unstable();
            }
            Self { codes, pooled, missing: missing > 0.0 }
        };
        tallies(x).into_iter().map(|tally| tally.map(learn)).collect()
    }

    /// The place of a value among the codes and then the pool.
    #[inline]
    fn rank(&self, value: f64) -> Option<usize> {
        let code = value as u32;
        let place = match self.codes.get(code as usize) {
            Some(&found) if found == code => Some(code as usize),
            _ => self.codes.binary_search(&code).ok(),
        };
        place.filter(|_| f64::from(code) == value).or(self.pooled.then_some(self.codes.len()))
    }

    /// The place of a value among the codes, the pool and then the missing values.
    #[inline]
    fn slot(&self, value: f64) -> Option<usize> {
        if self.missing && value.is_nan() { Some(self.n_slots() - 1) } else { self.rank(value) }
    }

    fn n_slots(&self) -> usize {
        self.codes.len() + usize::from(self.pooled) + usize::from(self.missing)
    }

    fn slot_names(&self, levels: &[String]) -> impl Iterator<Item = String> {
        let name =
            |&code: &u32| levels.get(code as usize).cloned().unwrap_or_else(|| code.to_string());
        let extras = [(self.pooled, "(rare)"), (self.missing, "(missing)")];
        self.codes
            .iter()
            .map(name)
            .chain(extras.into_iter().filter(|extra| extra.0).map(|extra| extra.1.into()))
    }
}

/// A fitted [`OneHotEncoder`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OneHotEncoderModel {
    columns: Vec<Option<Seen>>,
    drop_first: bool,
}

/// A fitted [`OrdinalEncoder`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrdinalEncoderModel {
    columns: Vec<Option<Seen>>,
}

macro_rules! encoder {
    ($encoder:ident, $model:ident { $($copied:ident)? }, $kind:literal) => {
        impl $encoder {
            ml_core::fit_methods!(unsupervised);
        }

        impl Estimator for $encoder {
            type Target = ();
            type Model = $model;

            fn accepts(&self) -> Accepts {
                DENSE
            }

            fn check_settings(&self) -> Result<()> {
                settings::at_least("max_categories", self.max_categories, 2)
            }

            fn learn(&self, x: Features<'_>, _: &(), _: &Context) -> Result<$model> {
                Ok($model { columns: Seen::learn(x, self.max_categories), $($copied: self.$copied)? })
            }
        }

        impl Model for $model {
            fn n_features(&self) -> usize {
                self.columns.len()
            }

            fn accepts(&self) -> Accepts {
                DENSE
            }
        }

        impl Transformer for $model {}

        impl Saved for $model {
            const KIND: &'static str = $kind;

            fn validate(&self) -> Result<()> {
                ensure!(!self.columns.is_empty(), ModelFile, "the encoder has no columns");
                let rising = self.columns.iter().flatten().all(|seen| seen.codes.is_sorted());
                ensure!(rising, ModelFile, "the encoder's codes are out of order");
                Ok(())
            }
        }
    };
}

encoder!(OneHotEncoder, OneHotEncoderModel { drop_first }, "one-hot-encoder");
encoder!(OrdinalEncoder, OrdinalEncoderModel {}, "ordinal-encoder");

impl OneHotEncoderModel {
    fn width(&self, column: &Option<Seen>) -> usize {
        column.as_ref().map_or(1, |seen| seen.n_slots().saturating_sub(self.drop_first.into()))
    }
}

impl Predictor for OneHotEncoderModel {
    fn n_outputs(&self) -> usize {
        self.columns.iter().map(|column| self.width(column)).sum()
    }

    fn block_rows(&self, _: Features<'_>) -> usize {
        block_rows(self.n_outputs())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        out.fill(0.0);
        let (stride, skipped, mut start) = (self.n_outputs(), usize::from(self.drop_first), 0);
        for (col, column) in self.columns.iter().enumerate() {
            with_values!(x, |values| for row in 0..values.n_rows() {
                let (value, at) = (values.get(row, col).to_f64(), row * stride + start);
                match column.as_ref().map(|seen| seen.slot(value)) {
                    None => out[at] = value,
                    Some(Some(slot)) if slot >= skipped => out[at + slot - skipped] = 1.0,
                    Some(_) => {}
                }
            });
            start += self.width(column);
        }
    }
}

impl NamesOutputs for OneHotEncoderModel {
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature> {
        let mut outputs = Vec::new();
        for (column, input) in self.columns.iter().zip(&inputs[..self.columns.len()]) {
            match column {
                None => outputs.push(input.clone()),
                Some(seen) => {
                    let levels = seen.slot_names(&input.levels).skip(self.drop_first.into());
                    outputs.extend(levels.map(|level| {
                        Feature::new(format!("{}={level}", input.name), input.column)
                    }));
                }
            }
        }
        outputs
    }
}

impl Predictor for OrdinalEncoderModel {
    fn n_outputs(&self) -> usize {
        self.columns.len()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        x.copy_to(out);
        for (value, column) in out.iter_mut().zip(self.columns.iter().cycle()) {
            if let Some(seen) = column.as_ref().filter(|_| !value.is_nan()) {
                *value = seen.rank(*value).map_or(f64::NAN, |rank| rank as f64);
            }
        }
    }
}

impl NamesOutputs for OrdinalEncoderModel {
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature> {
        let plain = |input: &Feature| Feature { levels: Vec::new(), ..input.clone() };
        inputs[..self.columns.len()].iter().map(plain).collect()
    }
}
