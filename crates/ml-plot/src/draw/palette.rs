//! Colours that stay apart for colour-blind readers.

pub(crate) const INK: &str = "#1f2933";
pub(crate) const MUTED: &str = "#5b6672";
pub(crate) const GREY: &str = "#9aa3ad";
pub(crate) const GRID: &str = "#e6e9ed";
pub(crate) const WHITE: &str = "#fff";

/// Six of Okabe and Ito's colours, and then two of Paul Tol's.
const SERIES: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"];

pub(crate) const MAIN: &str = SERIES[0];
pub(crate) const ACCENT: &str = SERIES[5];

/// The colour of a class, a cluster or a line.
pub(crate) fn series(at: usize) -> &'static str {
    SERIES[at % SERIES.len()]
}

/// From nearly white at 0 to dark blue at 1.
pub(crate) fn sequential(share: f64) -> String {
    blend([[246, 249, 252], [107, 174, 214], [8, 64, 129]], share)
}

/// From blue at 0 through nearly white to dark orange at 1.
pub(crate) fn diverging(share: f64) -> String {
    blend([[0, 94, 160], [247, 247, 247], [190, 76, 0]], share)
}

fn blend(stops: [[u8; 3]; 3], share: f64) -> String {
    if share.is_nan() {
        return GREY.into();
    }
    let place = 2.0 * share.clamp(0.0, 1.0);
    let low = usize::from(place > 1.0);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let (from, to) = (f64::from(stops[low][channel]), f64::from(stops[low + 1][channel]));
        (from + (to - from) * (place - low as f64)).round() as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
