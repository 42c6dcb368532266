//! One member of a committee: a model, its weight, and how it lines up with the others.

use ml_core::{ClassModel, Features, Predictor, Result, Saved, ensure, file, math, scratch};
use serde::{Deserialize, Serialize};

use crate::columns;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Voice<M> {
    Model(M),
    /// The outputs of a member whose rows were all of one class, which many models cannot fit.
    Constant(Vec<f64>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member<M> {
    pub(crate) weight: f64,
    /// The rising columns that it reads, if not all.
    pub(crate) columns: Option<Vec<usize>>,
    /// The committee's number for each of its classes, if they differ.
    pub(crate) classes: Option<Vec<usize>>,
    pub(crate) voice: Voice<M>,
}

/// One fitted member of an ensemble.
#[derive(Debug)]
#[non_exhaustive]
pub struct MemberView<'a, M> {
    /// Its model.
    pub model: &'a M,
    /// Its weight among the members.
    pub weight: f64,
    /// The rising columns that it reads, if not all.
    pub columns: Option<&'a [usize]>,
}

/// Adds a member's say on a checked block, times a factor, to the committee's outputs.
pub(crate) type Add<M> = fn(&Member<M>, Features<'_>, f64, &mut [f64]);

impl<M: Predictor> Member<M> {
    pub(crate) fn new(voice: Voice<M>, weight: f64) -> Self {
        Self { weight, columns: None, classes: None, voice }
    }

    pub(super) fn model(&self) -> Option<&M> {
        match &self.voice {
            Voice::Model(model) => Some(model),
            Voice::Constant(_) => None,
        }
    }

    pub(crate) fn view(&self) -> Option<MemberView<'_, M>> {
        Some(MemberView {
            model: self.model()?,
            weight: self.weight,
            columns: self.columns.as_deref(),
        })
    }

    pub(crate) fn n_outputs(&self) -> usize {
        match &self.voice {
            Voice::Model(model) => model.n_outputs(),
            Voice::Constant(outputs) => outputs.len(),
        }
    }

    /// Writes its own outputs for a checked block.
    pub(crate) fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        match &self.voice {
            Voice::Model(model) => self.run(model, x, out, M::write_outputs),
            Voice::Constant(row) => {
                out.chunks_exact_mut(row.len()).for_each(|out| out.copy_from_slice(row));
            }
        }
    }

    /// Gives the model its own columns, in blocks no larger than it asks for.
    fn run<T>(
        &self,
        model: &M,
        x: Features<'_>,
        out: &mut [T],
        write: fn(&M, Features<'_>, &mut [T]),
    ) {
        let mut in_blocks = |x: Features<'_>| {
            let block_rows = model.block_rows(x).max(1);
            if x.n_rows() <= block_rows {
                return write(model, x, out);
            }
            let width = out.len() / x.n_rows();
            for (block, out) in out.chunks_mut(block_rows * width).enumerate() {
                let first = block * block_rows;
                write(model, x.rows(first..first + out.len() / width), out);
            }
        };
        match &self.columns {
            Some(chosen) => columns::with_chosen(x, None, chosen, &mut in_blocks),
            None => in_blocks(x),
        }
    }

    /// An [`Add`] of its value or its probabilities.
    pub(crate) fn add_outputs(&self, x: Features<'_>, factor: f64, sums: &mut [f64]) {
        let mut outputs = scratch::zeros(x.n_rows() * self.n_outputs());
        self.write_outputs(x, &mut outputs);
        add_aligned(&outputs, self.classes.as_deref(), factor, sums);
    }

    /// Refuses a member that does not line up with a committee of these sizes.
    pub(crate) fn check(&self, n_features: usize, n_outputs: usize) -> Result<()> {
        let (classes, own_outputs) = (self.classes.as_deref(), self.n_outputs());
        let expected = classes.map_or(n_outputs, <[usize]>::len);
        let fits = own_outputs == expected && own_outputs > 0;
        ensure!(fits, Shape, "expected {expected} outputs, got {own_outputs}");
        let known = classes.into_iter().flatten().all(|&class| class < n_outputs);
        ensure!(known, Shape, "it votes for a class that the ensemble lacks");
        if let Some(columns) = &self.columns {
            let inside = columns.last().is_some_and(|&last| last < n_features);
            let rising = columns.is_sorted_by(|a, b| a < b);
            ensure!(inside && rising, Shape, "its columns must rise and stay below {n_features}");
        }
        let expected = self.columns.as_ref().map_or(n_features, Vec::len);
        let got = self.model().map_or(expected, M::n_features);
        ensure!(got == expected, Shape, "expected a model of {expected} columns, got one of {got}");
        Ok(())
    }
}

impl<M: ClassModel> Member<M> {
    pub(crate) fn has_probabilities(&self) -> bool {
        self.model().is_none_or(M::has_probabilities)
    }

    /// Writes its own class numbers for a checked block.
    pub(crate) fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        match &self.voice {
            Voice::Model(model) => self.run(model, x, out, M::write_classes),
            Voice::Constant(outputs) => out.fill(math::argmax(outputs) as u32),
        }
    }

    /// An [`Add`] of one vote for the class that it predicts.
    pub(crate) fn add_vote(&self, x: Features<'_>, factor: f64, sums: &mut [f64]) {
        let mut votes = scratch::zeros(x.n_rows());
        self.write_classes(x, &mut votes);
        if let Some(classes) = &self.classes {
            votes.iter_mut().for_each(|vote| *vote = classes[*vote as usize] as u32);
        }
        let width = (sums.len() / x.n_rows().max(1)).max(1);
        for (sums, &vote) in sums.chunks_exact_mut(width).zip(votes.iter()) {
            sums[vote as usize] += factor;
        }
    }

    /// How a member of a soft or a hard vote is counted.
    pub(crate) fn counter(soft: bool) -> Add<M> {
        if soft { Self::add_outputs } else { Self::add_vote }
    }
}

impl<M: Saved> Member<M> {
    pub(super) fn validate(&self) -> Result<()> {
        match &self.voice {
            Voice::Model(model) => model.validate(),
            Voice::Constant(outputs) => {
                let n_ones = outputs.iter().filter(|&&output| output == 1.0).count();
                file::check_len("the class of a constant member", n_ones, 1)
            }
        }
    }
}

fn add_aligned(outputs: &[f64], classes: Option<&[usize]>, factor: f64, sums: &mut [f64]) {
    let Some(classes) = classes else {
        return sums.iter_mut().zip(outputs).for_each(|(sum, output)| *sum += factor * output);
    };
    let rows = outputs.chunks_exact(classes.len());
    for (sums, outputs) in sums.chunks_exact_mut(sums.len() / rows.len()).zip(rows) {
        classes.iter().zip(outputs).for_each(|(&class, output)| sums[class] += factor * output);
    }
}
