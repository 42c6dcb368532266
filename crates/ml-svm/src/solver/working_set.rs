//! Which coefficients to solve for next: those that break the optimality conditions most, beside the
//! free ones of the round before, without which the rounds undo each other.

use super::Dual;

pub(super) struct WorkingSet {
    size: usize,
    /// The newest first.
    members: Vec<usize>,
    is_member: Vec<bool>,
    /// A rank, as an integer, above a coefficient's number.
    keys: Vec<u64>,
}

impl WorkingSet {
    pub(super) fn new(len: usize) -> Self {
        let size = (len / 16).next_power_of_two().clamp(64, 256);
        Self { size, members: Vec::new(), is_member: vec![false; len], keys: vec![0; len + 1] }
    }

    /// A coefficient gains by rising if its rate is more than `tol` below `high`, and by falling if
    /// that far above `low`.
    pub(super) fn renew(&mut self, dual: &Dual, (low, high): (f64, f64), tol: f64) -> &[usize] {
        if dual.len() <= 2 * self.size {
            self.members = (0..dual.len()).collect();
            return &self.members;
        }
        let mut kept = std::mem::take(&mut self.members);
        kept.iter().for_each(|&at| self.is_member[at] = false);
        kept.retain(|&at| dual.is_free(at));
        kept.truncate(self.size / 2);
        kept.iter().for_each(|&at| self.is_member[at] = true);
        let (room, unit) = (self.size - kept.len(), (high - low).max(f64::MIN_POSITIVE).recip());
        let (low, high) = (low + tol, high - tol);
        self.admit(room / 2, &dual.gradient, &dual.up, |rate| (high - rate) * unit);
        self.admit(room - self.members.len(), &dual.gradient, &dual.down, |rate| {
            (rate - low) * unit
        });
        self.members.extend(kept);
        &self.members
    }

    /// Admits at most `count` more, of those whose `gain` is above zero, the greatest first.
    fn admit(&mut self, count: usize, gradient: &[f64], extra: &[f64], gain: impl Fn(f64) -> f64) {
        let gains =
            gradient.iter().zip(extra).map(|(gradient, extra)| gain(gradient + extra) as f32);
        let mut len = 0;
        for ((gain, at), &taken) in gains.zip(0u64..).zip(&self.is_member) {
            self.keys[len] = u64::from(!gain.to_bits()) << 32 | at;
            len += usize::from((gain > 0.0) & !taken);
        }
        let keys = &mut self.keys[..len];
        if len > count {
            keys.select_nth_unstable(count);
        }
        for &key in keys.iter().take(count) {
            self.is_member[key as u32 as usize] = true;
            self.members.push(key as u32 as usize);
        }
    }
}
