//! Tail probabilities and quantiles. A small tail is computed directly, never as one minus the
//! rest, so it keeps its digits down to 1e-300. An argument out of range gives NaN.

use cdflib::special::{beta_log, cumnor, dinvnr, try_beta_inc, try_gamma_inc};

/// The chance that a standard normal value exceeds `z`.
pub fn normal_above(z: f64) -> f64 {
    if z.is_nan() { z } else { cumnor(z.clamp(-40.0, 40.0)).1 }
}

/// The value that a standard normal one exceeds with chance `tail`.
pub fn normal_critical(tail: f64) -> f64 {
    match tail {
        0.0 => f64::INFINITY,
        0.5 => 0.0,
        1.0 => f64::NEG_INFINITY,
        _ if tail > 0.0 && tail < 1.0 => dinvnr(1.0 - tail, tail),
        _ => f64::NAN,
    }
}

/// The chance that Student's t with `df` degrees of freedom exceeds `t`.
pub fn t_above(t: f64, df: f64) -> f64 {
    let beyond = f_above(t * t, 1.0, df) / 2.0;
    if t > 0.0 { beyond } else { 1.0 - beyond }
}

/// The value that Student's t with `df` degrees of freedom exceeds with chance `tail`.
pub fn t_critical(tail: f64, df: f64) -> f64 {
    if tail > 0.5 {
        return -t_critical(1.0 - tail, df);
    }
    let mut t = normal_critical(tail);
    if t == 0.0 || !t.is_finite() {
        return t;
    }
    // Newton's method on the logarithms of both, in which the far tail is a straight line.
    for _ in 0..100 {
        let log_density =
            -(df + 1.0) / 2.0 * (t * t / df).ln_1p() - beta_log(df / 2.0, 0.5) - df.ln() / 2.0;
        let log_above = t_above(t, df).ln();
        let step = (log_above - tail.ln()) * (log_above - log_density).exp() / t;
        t *= step.exp();
        if step.abs() < 1e-13 || step.is_nan() {
            break;
        }
    }
    t
}

/// The chance that Fisher's F with these degrees of freedom exceeds `f`.
pub fn f_above(f: f64, df_top: f64, df_bottom: f64) -> f64 {
    let (top, bottom) = (df_top * f.max(0.0), df_bottom);
    if f.is_nan() || !(df_top > 0.0 && df_bottom > 0.0) {
        return f64::NAN;
    }
    if top.is_infinite() {
        return 0.0;
    }
    let (x, rest) = (bottom / (top + bottom), top / (top + bottom));
    try_beta_inc(df_bottom / 2.0, df_top / 2.0, x, rest).map_or(f64::NAN, |tails| tails.0)
}

/// The chance that chi-squared with `df` degrees of freedom exceeds `x`.
pub fn chi_squared_above(x: f64, df: f64) -> f64 {
    match x {
        _ if x.is_nan() => x,
        f64::INFINITY => 0.0,
        _ => try_gamma_inc(df / 2.0, x.max(0.0) / 2.0).map_or(f64::NAN, |tails| tails.1),
    }
}

/// The chance that a beta value with shapes `a` and `b` is below `x`.
pub fn beta_below(x: f64, a: f64, b: f64) -> f64 {
    if (x + a + b).is_nan() {
        return f64::NAN;
    }
    let x = x.clamp(0.0, 1.0);
    try_beta_inc(a, b, x, 1.0 - x).map_or(f64::NAN, |tails| tails.0)
}

/// A p-value as tables show it: four decimals, or three digits and an exponent when it is small.
pub fn format_p_value(p: f64) -> String {
    match p {
        _ if p < 1e-300 => "<1e-300".into(),
        _ if p < 1e-3 => format!("{p:.2e}"),
        _ => format!("{p:.4}"),
    }
}
