//! Classification by one machine for each pair of classes. Each class is packed once, and the pairs
//! are solved side by side.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ml_core::tile::Lanes;
use ml_core::{
    Accepts, ClassModel, ClassWeight, Classes, Context, DMatrix, Estimator, Features, Predictor,
    Result, Saved, Stage, ensure, file, scratch, settings, split,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::calibration::{Sigmoid, couple};
use crate::expansion::{is_single, on_expansion};
use crate::solver::{Gram, PROGRESS_STEPS, pack};
use crate::training::{Solution, Training, accepts, kernel_settings};
use crate::{Expansion, Gamma, Kernel};

/// The pairs grow as its square.
const MAX_CLASSES: usize = 1000;
/// The folds whose held-out decision values calibrate the probabilities.
const FOLDS: usize = 5;

kernel_settings! {
    /// A kernel support vector classifier.
    SvmClassifier, classifier, {
        /// The cost of a row inside the margin; higher fits the training rows more closely.
        c: f64 = 1.0,
        /// How much each class counts: `none`, `balanced` or a weight for each label.
        class_weight: ClassWeight = ClassWeight::None,
        /// Whether to calibrate probabilities, by five more fits. `predict` then follows them.
        probability: bool = false,
        /// Chooses the folds of the calibration.
        seed: u64 = 0,
    }
}

impl Estimator for SvmClassifier {
    type Target = Classes;
    type Model = SvmClassifierModel;

    fn accepts(&self) -> Accepts {
        accepts(&self.kernel)
    }

    fn check_settings(&self) -> Result<()> {
        settings::positive("c", self.c)?;
        self.common().check()
    }

    fn gives_probabilities(&self) -> bool {
        self.probability
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let weights = self.class_weight.apply(y, x.weights())?;
        let weighted = x.with_optional_weights(weights.as_deref());
        let mut members = vec![Vec::new(); y.n_classes()];
        for row in weighted.counted_rows() {
            members[y.codes()[row] as usize].push(row as u32);
        }
        let roster = Roster::of(members.iter().map(|rows| !rows.is_empty()));
        members.retain(|rows| !rows.is_empty());
        ensure!(
            members.len() <= MAX_CLASSES,
            Limit,
            "{} classes are past the limit of {MAX_CLASSES} for a kernel SVM; use a linear SVM",
            members.len()
        );
        let training = Training::new(self.common(), x, true)?;
        let fit = Fit { settings: self, training: &training, weighted, codes: y.codes() };
        let all_pairs =
            if is_single(training.x()) { Fit::all_pairs::<f32> } else { Fit::all_pairs::<f64> };
        let (solutions, sigmoids): (_, Vec<_>) =
            all_pairs(&fit, &members, context)?.into_iter().unzip();
        let sigmoids = self.probability.then(|| sigmoids.into_iter().flatten().collect());
        Ok(SvmClassifierModel { roster, sigmoids, expansion: training.expansion(solutions)? })
    }
}

/// Each pair of numbers below `count`, the lower first.
pub(crate) fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}

struct Fit<'a> {
    settings: &'a SvmClassifier,
    training: &'a Training<'a>,
    weighted: Features<'a>,
    codes: &'a [u32],
}

type Pair = (Solution, Option<Sigmoid>);

impl Fit<'_> {
    fn all_pairs<T: Lanes>(&self, members: &[Vec<u32>], context: &Context) -> Result<Vec<Pair>> {
        let (function, x) = (&self.training.function, self.training.x());
        // A few small classes are packed before a thread could wake.
        let least = if x.n_stored() < 1 << 15 { members.len() } else { 1 };
        let strips: Vec<_> = members
            .par_iter()
            .with_min_len(least)
            .map(|rows| pack::<T>(function, x, rows))
            .collect();
        let pairs: Vec<_> = pairs(members.len()).collect();
        let n_fits = pairs.len() * (1 + FOLDS * usize::from(self.settings.probability));
        let stage = context.stage("steps", n_fits * PROGRESS_STEPS);
        // A fixed team shares the cache, so that it stays within its budget.
        let (n_workers, next) =
            (rayon::current_num_threads().min(pairs.len()), AtomicUsize::new(0));
        let work = |_| {
            let (mut cache, mut done) = (self.training.cache(n_workers), Vec::new());
            while let Some(&(a, b)) = pairs.get(next.fetch_add(1, Relaxed)) {
                let mut gram =
                    Gram::new(function, x, strips[a].iter().chain(&strips[b]), &mut cache);
                done.push(((a, b), self.one_pair(&mut gram, &stage)?));
            }
            Ok(done)
        };
        let done: Vec<Vec<_>> = (0..n_workers).into_par_iter().map(work).collect::<Result<_>>()?;
        let mut done: Vec<_> = done.into_iter().flatten().collect();
        done.sort_unstable_by_key(|&(pair, _)| pair);
        Ok(done.into_iter().map(|(_, pair)| pair).collect())
    }

    fn one_pair<T: Lanes>(&self, gram: &mut Gram<'_, T>, stage: &Stage<'_>) -> Result<Pair> {
        let rows = gram.rows.clone();
        let is_later = |row: usize| self.codes[row] != self.codes[rows[0] as usize];
        let mut solve = |held_out: &[u32]| {
            let variable = |row: usize| {
                let counts = held_out.binary_search(&(row as u32)).is_err();
                let cost = if counts { self.settings.c * self.weighted.weight(row) } else { 0.0 };
                if is_later(row) { (1.0, [0.0, cost], 0.0) } else { (-1.0, [-cost, 0.0], 0.0) }
            };
            self.training.solve(gram, 0.0, &variable, stage)
        };
        let (mut solution, mut decisions) = solve(&[])?;
        if !self.settings.probability {
            return Ok((solution, None));
        }
        // A row whose coefficient is held at zero gets its decision value from the same solve.
        let sides: Vec<u32> = rows.iter().map(|&row| is_later(row as usize).into()).collect();
        let n_later = sides.iter().sum::<u32>() as usize;
        // A class of one row cannot be held out, so its training values must do.
        if n_later.min(rows.len() - n_later) > 1 {
            for fold in split::stratified_k_fold(&sides, FOLDS.min(rows.len()), self.settings.seed)?
            {
                let mut held_out: Vec<u32> = fold.test.iter().map(|&at| rows[at]).collect();
                held_out.sort_unstable();
                let (Solution(machine), unseen) = solve(&held_out)?;
                solution.0.converged &= machine.converged;
                fold.test.iter().for_each(|&at| decisions[at] = unseen[at]);
            }
        }
        let weights: Vec<f64> =
            rows.iter().map(|&row| self.weighted.weight(row as usize)).collect();
        Ok((solution, Some(Sigmoid::fit(&decisions, &sides, &weights))))
    }
}

/// Which classes had rows. The others keep their columns, and can never win.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Roster(Vec<bool>);

impl Roster {
    pub(crate) fn of(has_rows: impl Iterator<Item = bool>) -> Self {
        Self(has_rows.collect())
    }

    pub(crate) fn n_classes(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&class| self.0[class])
    }

    /// The number of classes that had rows, of which a sound model has at least one.
    pub(crate) fn validate(&self) -> Result<usize> {
        ensure!(self.0.contains(&true), ModelFile, "no class has rows");
        Ok(self.present().count())
    }

    /// Writes the `outputs` of the classes that had rows, and `absent` for the others.
    pub(crate) fn spread(&self, outputs: &[f64], absent: f64, out: &mut [f64]) {
        out.fill(absent);
        self.present().zip(outputs).for_each(|(class, &output)| out[class] = output);
    }
}

/// A fitted [`SvmClassifier`].
///
/// Without probabilities, its output for a class is the decision value in that class's favour or, with
/// more than two classes, its votes plus less than a third of a vote for the sum of those values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SvmClassifierModel {
    #[serde(rename = "has_rows")]
    roster: Roster,
    sigmoids: Option<Vec<Sigmoid>>,
    expansion: Expansion,
}

impl SvmClassifierModel {
    /// The two class numbers of each machine. A positive decision value favours the second.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        let present: Vec<usize> = self.roster.present().collect();
        pairs(present.len()).map(|(a, b)| (present[a], present[b])).collect()
    }

    /// The decision value of each row under each machine, in the order of [`pairs`](Self::pairs).
    pub fn decision_function<'a>(&self, x: impl Into<Features<'a>>) -> Result<DMatrix<f64>> {
        let (x, width) = (x.into(), self.machines().len());
        let mut values = vec![0.0; x.n_rows() * width];
        self.map_blocks(x, width, &mut values, |block, out| self.write_decisions(block, out))?;
        Ok(DMatrix::from_row_slice(x.n_rows(), width, &values))
    }
}

fn vote(decisions: &[f64], scores: &mut [f64], sums: &mut [f64]) {
    if let [decision] = *decisions {
        return scores.copy_from_slice(&[-decision, decision]);
    }
    scores.fill(0.0);
    sums.fill(0.0);
    let mut rest = decisions;
    for a in 0..scores.len() {
        let (own, mut wins, mut sum);
        ((own, rest), wins, sum) = (rest.split_at(scores.len() - a - 1), scores[a], sums[a]);
        for ((&decision, other_wins), other_sum) in
            own.iter().zip(&mut scores[a + 1..]).zip(&mut sums[a + 1..])
        {
            let lost = f64::from(decision > 0.0);
            (wins, *other_wins) = (wins + (1.0 - lost), *other_wins + lost);
            (sum, *other_sum) = (sum - decision, *other_sum + decision);
        }
        scores[a] = wins + sum / (3.0 * (sum.abs() + 1.0));
    }
}

on_expansion!(SvmClassifierModel {
    fn n_outputs(&self) -> usize {
        self.roster.n_classes()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let (width, n_present) = (self.machines().len(), self.roster.present().count());
        let mut decisions = scratch::zeros(x.n_rows() * width);
        self.write_decisions(x, &mut decisions);
        let mut room = scratch::zeros(n_present * (n_present + 1));
        let (outputs, room) = room.split_at_mut(n_present);
        for (row, out) in out.chunks_exact_mut(self.n_outputs()).enumerate() {
            let decisions = &decisions[row * width..][..width];
            if let Some(sigmoids) = &self.sigmoids {
                couple(sigmoids.iter().zip(decisions).map(|(s, &d)| s.probability(d)), outputs, room);
                self.roster.spread(outputs, 0.0, out);
            } else {
                vote(decisions, outputs, &mut room[..n_present]);
                self.roster.spread(outputs, f64::NEG_INFINITY, out);
            }
        }
    }
});

impl ClassModel for SvmClassifierModel {
    fn has_probabilities(&self) -> bool {
        self.sigmoids.is_some()
    }
}

impl Saved for SvmClassifierModel {
    const KIND: &'static str = "svm-classifier";

    fn validate(&self) -> Result<()> {
        let n_present = self.roster.validate()?;
        let n_pairs = n_present * (n_present - 1) / 2;
        self.sigmoids.iter().try_for_each(|all| file::check_len("sigmoids", all.len(), n_pairs))?;
        self.expansion.validate(n_pairs)
    }
}
