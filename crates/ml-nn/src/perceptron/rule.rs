//! The rule that corrects the planes after each mistake.

use std::slice;

use ml_core::linalg::dot;
use ml_core::tile::add_times;
use ml_core::{Classes, Features};

use crate::loss::Loss;
use crate::rows::prefetch;
use crate::training::{Examples, Learner};

/// For each class, a weight for each column and then the intercept. Of two classes, the first's stay
/// zero, which is the classic rule.
#[derive(Clone)]
pub(super) struct Planes {
    now: Vec<f64>,
    /// The sum of each correction times its time, from which the mean follows.
    timed: Vec<f64>,
    time: f64,
    last_mistake: f64,
}

pub(super) struct Rule<'a> {
    x: Features<'a>,
    y: &'a Classes,
    examples: &'a Examples<'a>,
    average: bool,
    planes: Planes,
    /// The dense row at hand.
    row: Vec<f64>,
}

impl<'a> Rule<'a> {
    pub(super) fn new(
        x: Features<'a>,
        y: &'a Classes,
        examples: &'a Examples<'a>,
        average: bool,
    ) -> Self {
        let zeros = vec![0.0; y.n_classes() * (x.n_cols() + 1)];
        let planes = Planes { now: zeros.clone(), timed: zeros, time: 1.0, last_mistake: 0.0 };
        Self { x, y, examples, average, planes, row: vec![0.0; x.n_cols()] }
    }

    /// The planes to predict with: their mean over time, unless the last made no mistake in a pass.
    pub(super) fn result(&self) -> Vec<f64> {
        let Planes { now, timed, time, last_mistake } = &self.planes;
        if !self.average || time - last_mistake > self.examples.rows.len() as f64 {
            return now.clone();
        }
        now.iter().zip(timed).map(|(now, timed)| now - timed / time).collect()
    }

    fn is_fixed(&self, class: usize) -> bool {
        class == 0 && self.y.n_classes() == 2
    }

    /// The row's loss under `planes`, and its strongest rival unless its own class scores higher.
    fn judge(&mut self, planes: &[f64], row: usize) -> (f64, Option<usize>) {
        let (x, truth) = (self.x, self.y.codes()[row] as usize);
        if !x.is_sparse() {
            x.rows(row..row + 1).copy_to(&mut self.row);
        }
        let (mut own, mut rival) = (0.0, (truth, f64::NEG_INFINITY));
        for (class, plane) in planes.chunks_exact(x.n_cols() + 1).enumerate() {
            let mut score = plane[x.n_cols()];
            match x.is_sparse() {
                _ if self.is_fixed(class) => {}
                true => add_times(x.rows(row..row + 1), &[], plane, slice::from_mut(&mut score)),
                false => score += dot(plane, &self.row),
            }
            if !score.is_finite() {
                return (f64::NAN, None);
            } else if class == truth {
                own = score;
            } else if score > rival.1 {
                rival = (class, score);
            }
        }
        if own > rival.1 { (0.0, None) } else { (self.examples.weight(row).into(), Some(rival.0)) }
    }

    fn correct(&mut self, now: &mut [f64], class: usize, row: usize, size: f64) {
        let (first, time) = (class * (self.x.n_cols() + 1), self.planes.time);
        let (now, timed) = (&mut now[first..], &mut self.planes.timed[first..]);
        let mut add = |col: usize, value: f64| {
            now[col] += size * value;
            timed[col] += time * size * value;
        };
        self.x.for_each_in_row(row, &mut add);
        add(self.x.n_cols(), 1.0);
    }
}

impl Learner for Rule<'_> {
    type Weights = Planes;

    fn weights(&mut self) -> &mut Planes {
        &mut self.planes
    }

    fn step(&mut self, batch: &[usize], rate: f64, _: u64) -> Loss {
        let (mut now, mut sum) = (std::mem::take(&mut self.planes.now), 0.0);
        for (at, &row) in batch.iter().enumerate() {
            batch.get(at + 3).inspect(|&&soon| prefetch(self.x, soon));
            let (loss, rival) = self.judge(&now, row);
            if let Some(rival) = rival {
                for (class, sign) in [(self.y.codes()[row] as usize, 1.0), (rival, -1.0)] {
                    if !self.is_fixed(class) {
                        self.correct(&mut now, class, row, sign * rate * loss);
                    }
                }
                self.planes.last_mistake = self.planes.time;
            }
            self.planes.time += 1.0;
            sum += loss;
        }
        self.planes.now = now;
        Loss { sum, count: batch.len() }
    }

    fn assess(&mut self, rows: &[usize]) -> Loss {
        let planes = self.result();
        Loss { sum: rows.iter().map(|&row| self.judge(&planes, row).0).sum(), count: rows.len() }
    }
}
