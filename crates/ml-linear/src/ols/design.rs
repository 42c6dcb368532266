//! The terms of a regression: powers of the numeric columns, and an indicator for each level of a
//! categorical one but its first.
//!
//! Powers are taken of the distance from a centre, which spans the same curves as the plain powers
//! without their near collinearity. Coefficients are converted back for people to read.

use std::collections::BTreeSet;
use std::ops::{Mul, Sub};

use ml_core::{Features, Result, ensure, file, scratch};
use serde::{Deserialize, Serialize};

use super::wide::Wide;
use crate::Names;
use crate::passes::{pack, rough_means};

/// The solver keeps several square matrices of this side.
const MAX_TERMS: usize = 5_000;
pub(super) const MAX_DEGREE: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Term {
    Power { column: usize, power: u32 },
    Level { column: usize, level: u32 },
}

impl Term {
    pub(super) fn column(self) -> usize {
        let (Self::Power { column, .. } | Self::Level { column, .. }) = self;
        column
    }

    pub(super) fn name(self, names: &Names) -> String {
        match self {
            Self::Power { column, power: 1 } => names.column(column),
            Self::Power { column, power } => format!("{}^{power}", names.column(column)),
            Self::Level { column, level } => names.level(column, level),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Design {
    pub(super) intercept: bool,
    /// What each column's powers are taken about.
    pub(super) centres: Vec<f64>,
    /// In the order of their columns, then of their powers or levels.
    pub(super) terms: Vec<Term>,
    /// The levels that the others of their column are compared with.
    pub(super) references: Vec<Term>,
}

impl Design {
    pub(super) fn new(x: Features<'_>, degree: u32, intercept: bool) -> Result<Self> {
        let (mut terms, mut references) = (Vec::new(), Vec::new());
        // Without an intercept, the levels of the first categorical column stand in for it.
        let mut has_constant = intercept;
        for column in 0..x.n_cols() {
            if x.categorical().contains(&column) {
                let mut levels = BTreeSet::new();
                levels.extend(x.counted_rows().into_iter().map(|row| x.get(row, column) as u32));
                let mut levels = levels.into_iter().map(|level| Term::Level { column, level });
                // A lone level stays, to be named as aliased.
                if std::mem::replace(&mut has_constant, true) && levels.len() > 1 {
                    references.extend(levels.next());
                }
                terms.extend(levels);
            } else {
                terms.extend((1..=degree).map(|power| Term::Power { column, power }));
            }
            ensure!(
                terms.len() <= MAX_TERMS,
                Limit,
                "least squares takes at most {MAX_TERMS} terms, counting powers and levels; \
                 leave out some columns or use ridge"
            );
        }
        let centres = if degree > 1 { rough_means(x) } else { vec![0.0; x.n_cols()] };
        Ok(Self { intercept, centres, terms, references })
    }

    /// Whether the terms are the columns themselves.
    pub(super) fn is_plain(&self) -> bool {
        let is_itself = |(column, (term, centre)): (usize, (&Term, &f64))| {
            *term == Term::Power { column, power: 1 } && *centre == 0.0
        };
        self.terms.len() == self.centres.len()
            && self.terms.iter().zip(&self.centres).enumerate().all(is_itself)
    }

    /// The root of a column's first term, and that of each further factor. A curve without an
    /// intercept must pass through zero.
    fn roots(&self, column: usize) -> (f64, f64) {
        let centre = self.centres[column];
        (if self.intercept { centre } else { 0.0 }, centre)
    }

    #[inline(always)]
    pub(super) fn value<N>(&self, term: Term, row: &[f64]) -> N
    where
        N: Copy + From<f64> + Sub<Output = N> + Mul<Output = N>,
    {
        match term {
            Term::Level { column, level } => N::from(f64::from(row[column] == f64::from(level))),
            Term::Power { column, power } => {
                let (x, (first, further)) = (N::from(row[column]), self.roots(column));
                (1..power).fold(x - N::from(first), |product, _| product * (x - N::from(further)))
            }
        }
    }

    /// Writes the terms of a block, each less its `shift`, to rows `stride` apart.
    pub(super) fn write(&self, x: Features<'_>, shift: &[f64], out: &mut [f64], stride: usize) {
        if self.is_plain() {
            return pack(x, None, shift, out, stride);
        }
        let mut values = scratch::zeros(x.n_rows() * x.n_cols());
        x.copy_to(&mut values);
        for (row, out) in values.chunks_exact(x.n_cols()).zip(out.chunks_mut(stride.max(1))) {
            for ((out, &term), shift) in out.iter_mut().zip(&self.terms).zip(shift) {
                *out = self.value::<f64>(term, row) - shift;
            }
        }
    }

    /// Each term in plain powers: its constant, and its multiple of each term that it involves.
    pub(super) fn in_plain_powers(&self) -> impl Iterator<Item = (Wide, Vec<(usize, Wide)>)> {
        self.terms.iter().enumerate().map(|(at, &term)| {
            let Term::Power { column, power } = term else {
                return (Wide::default(), vec![(at, 1.0.into())]);
            };
            let (first, further) = self.roots(column);
            let mut polynomial = vec![Wide::from(-first), 1.0.into()];
            for _ in 1..power {
                polynomial.insert(0, Wide::default());
                for i in 1..polynomial.len() {
                    polynomial[i - 1] = polynomial[i - 1] - polynomial[i] * further.into();
                }
            }
            let multiple = |other: usize| match self.terms[other] {
                Term::Power { column: own, power } if own == column => {
                    Some((other, *polynomial.get(power as usize)?))
                }
                _ => None,
            };
            (polynomial[0], (0..=at).rev().map_while(multiple).collect())
        })
    }

    /// Takes plain powers of the columns that have lost a power below one that they keep, since
    /// centred ones would bring it back. Returns whether there were any.
    pub(super) fn uncentre_gaps(&mut self) -> bool {
        let mut changed = false;
        for (at, &term) in self.terms.iter().enumerate() {
            if let Term::Power { column, power: power @ 2.. } = term
                && (at == 0 || self.terms[at - 1] != Term::Power { column, power: power - 1 })
            {
                changed |= std::mem::take(&mut self.centres[column]) != 0.0;
            }
        }
        changed
    }

    pub(super) fn validate(&self, n_terms: usize) -> Result<()> {
        let sound = |term: &Term| {
            term.column() < self.centres.len()
                && !matches!(term, Term::Power { power, .. } if !(1..=MAX_DEGREE).contains(power))
        };
        let sound = !self.centres.is_empty() && self.terms.iter().all(sound);
        ensure!(sound, ModelFile, "a term is out of range");
        file::check_len("terms", self.terms.len(), n_terms)
    }
}
