//! DIANA's split (Kaufman and Rousseeuw): the most distant row starts a splinter group, and rows
//! follow it, one at a time, while they are on average nearer to it than to the rest.

use super::divisive::Split;
use super::pairs::Triangle;

/// The most rows: 400 MB of distances, and up to cubic time.
pub(super) const MAX_ROWS: usize = 10_000;

/// Splits positions that are in order. The height is their diameter.
pub(super) fn split(triangle: &Triangle, members: &[usize]) -> Split {
    let len = members.len();
    // Sums are of distances over the count, which cannot overflow.
    let (shrink, mut to_rest, mut height) =
        (1.0 / len.next_power_of_two() as f64, vec![0.0; len], 0.0);
    for (at, &member) in members.iter().enumerate() {
        let (row, mut sum) = (triangle.row(member), 0.0);
        for (total, &other) in to_rest.iter_mut().zip(&members[..at]) {
            *total += row[other] * shrink;
            sum += row[other] * shrink;
            height = if row[other] > height { row[other] } else { height };
        }
        to_rest[at] = sum;
    }
    let (mut sides, mut to_splinter) = (vec![false; len], vec![0.0; len]);
    let mut mover = ml_core::math::argmax(&to_rest);
    for n_moved in (1..len).take_while(|_| height > 0.0) {
        sides[mover] = true;
        let (moved, mut keenest) = (members[mover], (0.0, None));
        for at in (0..len).filter(|&at| !sides[at]) {
            let distance = triangle.row(moved.max(members[at]))[moved.min(members[at])] * shrink;
            to_rest[at] -= distance;
            to_splinter[at] += distance;
            let pull = to_rest[at] / (len - n_moved - 1) as f64 - to_splinter[at] / n_moved as f64;
            if pull > keenest.0 {
                keenest = (pull, Some(at));
            }
        }
        match keenest.1 {
            Some(next) if n_moved + 1 < len => mover = next,
            _ => break,
        }
    }
    Split { height, sides }
}
