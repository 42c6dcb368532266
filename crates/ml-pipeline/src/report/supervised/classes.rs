//! The finding and the scores of a classifier.

use ml_core::{Classes, Result, error, math};
use ml_eval::{Bins, ConfusionMatrix, Curve, Metric};
use ml_plot::words::{fixed, percent, quoted, shortened};
use ml_plot::{self as plot, Line, Page};

use super::{Rows, Scored, Verdict};
use crate::report::{amount, highest, highest_in_order, score, share};

const MAX_CURVES: usize = 6;
const MAX_LINES: usize = 15;
const MAX_POINTS: usize = 500;

type Curver = fn(&[u32], &[f64], &u32, Option<&[f64]>) -> Result<Option<Curve>>;

/// The classes of the scored rows, and what was made of them.
struct Tally<'a> {
    classes: &'a Classes,
    /// The weight of each class's rows.
    totals: Vec<f64>,
    confusion: ConfusionMatrix<u32>,
    /// The class to find, if there are just two.
    positive: Option<usize>,
}

impl<'a> Tally<'a> {
    fn new(scored: &Scored<'a>) -> Result<Self> {
        let classes = scored
            .truth
            .classes()
            .ok_or_else(|| error!(Unsupported, "the target has no classes"))?;
        let (codes, weights) =
            (Vec::from_iter(0..classes.names().len() as u32), scored.truth.weights());
        let confusion = ConfusionMatrix::with_labels(
            classes.codes(),
            &scored.predicted.classes,
            &codes,
            weights,
        )?;
        let totals = classes.totals(weights);
        let positive = (totals.len() == 2)
            .then(|| if scored.truth.positive() == Some(0) { 0 } else { class_to_find(&totals) });
        Ok(Self { classes, totals, confusion, positive })
    }

    fn name(&self, class: usize) -> String {
        quoted(&self.classes.names()[class])
    }

    /// The model against always answering `guess`, with each row counting as `worth` says of its class.
    fn verdict(&self, scored: &Scored<'_>, guess: usize, worth: impl Fn(usize) -> f64) -> Verdict {
        let pairs = self.classes.codes().iter().zip(&scored.predicted.classes).enumerate();
        let gain = |(row, (&actual, &predicted)): (usize, (&u32, &u32))| {
            let gain = f64::from(actual == predicted) - f64::from(actual as usize == guess);
            gain * scored.weight(row) * worth(actual as usize)
        };
        Verdict::of(&Vec::from_iter(pairs.map(gain)))
    }
}

/// Of two classes with these `totals`: the second, as `yes` or `1`, unless the first is clearly rarer.
pub(super) fn class_to_find(totals: &[f64]) -> usize {
    usize::from(totals[0] >= 0.4 * (totals[0] + totals[1]))
}

pub(super) fn opening(scored: &Scored<'_>) -> Result<Page> {
    let tally = Tally::new(scored)?;
    let Tally { totals, confusion, .. } = &tally;
    let (commonest, lines) = (math::argmax(totals), confusion.report().classes);
    let [accuracy, baseline] =
        [confusion.accuracy(), totals[commonest] / totals.iter().sum::<f64>()].map(percent);
    let verdict = tally.verdict(scored, commonest, |_| 1.0);
    let balanced =
        || tally.verdict(scored, commonest, |class| 1.0 / totals[class].max(f64::MIN_POSITIVE));
    // A model that trades accuracy for finding a rare class is not merely guessing.
    let mut page = if verdict != Verdict::Better
        && scored.rows != Rows::Training
        && balanced() == Verdict::Better
    {
        let target = quoted(scored.target);
        let found = match tally.positive.filter(|&class| class != commonest) {
            Some(class) => format!(
                "{} of the rows in which {target} is {}",
                share(lines[class].recall),
                tally.name(class)
            ),
            None => format!("some of the rarer classes of {target}"),
        };
        let is_behind = confusion.accuracy() < totals[commonest] / totals.iter().sum::<f64>();
        let price = if is_behind { "at a cost in" } else { "with no clear gain in" };
        let mut page = Page::new(format!("The model finds {found}, {price} accuracy"));
        scored.add_doubts(&mut page, Verdict::Better);
        page
    } else {
        scored.page(verdict, &format!("correctly in {accuracy} of rows"))
    };
    let weighted = if scored.truth.weights().is_some() { ", by weight," } else { "" };
    page.say(format!(
        "The {} model is right{weighted} for {accuracy} of {}. Always answering {} would be right for {baseline}.",
        scored.model,
        scored.rows(),
        tally.name(commonest),
    ));
    let hardest =
        highest(lines.iter().map(|line| line.recall.map_or(f64::NAN, |recall| -recall)), 1)[0];
    let class = tally.positive.unwrap_or(hardest);
    let name = tally.name(class);
    match (tally.positive, lines[class].recall, lines[class].precision) {
        (Some(_), Some(recall), Some(precision)) => page.say(format!(
            "It finds {} of the rows that are {name}, and when it answers {name} it is right {} of the time.",
            percent(recall),
            percent(precision),
        )),
        (Some(_), _, None) => page.say(format!("It never answers {name}.")),
        (None, Some(recall @ ..1.0), _) => page.say(format!("The hardest class is {name}, of which it finds {}.", percent(recall))),
        _ => {}
    }

    let n_present = totals.iter().filter(|&&total| total > 0.0).count();
    page.tile("Accuracy", accuracy, format!("guessing: {baseline}"));
    page.tile(
        "Balanced accuracy",
        percent(confusion.balanced_accuracy()),
        format!("guessing: {}", percent(1.0 / n_present as f64)),
    );
    page.tile(
        "ROC AUC",
        score(Metric::RocAuc.score(scored.truth, scored.predicted)?),
        "guessing: 0.5",
    );
    page.tile("Matthews correlation", score(confusion.mcc()), "guessing: 0");
    Ok(page)
}

pub(super) fn add_scores(page: &mut Page, scored: &Scored<'_>) -> Result<()> {
    let tally = Tally::new(scored)?;
    let matrix = plot::confusion_matrix(tally.classes.names(), tally.confusion.counts())?;
    page.picture(matrix, "The diagonal holds the right answers.");
    add_classes(page, &tally);
    add_curves(page, scored, &tally)?;
    if scored.predicted.are_probabilities {
        add_calibration(page, scored, &tally)?;
    }
    add_mistakes(page, &tally);
    Ok(())
}

fn add_classes(page: &mut Page, tally: &Tally<'_>) {
    let lines = tally.confusion.report().classes;
    let mut shown = highest(lines.iter().map(|line| line.f1.map_or(f64::NAN, |f1| -f1)), MAX_LINES);
    let mut caption = String::from(
        "Recall is the share of a class that is found, and precision the share of its predictions that are right.",
    );
    match lines.len() > MAX_LINES {
        true => {
            caption += &format!(
                " These are the {MAX_LINES} hardest of {} classes.",
                amount(lines.len() as f64)
            )
        }
        false => shown.sort_unstable(),
    }
    let mut table = plot::Table::new("Each class", &["Class", "Rows", "Recall", "Precision", "F1"]);
    for (class, line) in shown.into_iter().map(|class| (class, &lines[class])) {
        let name = shortened(&tally.classes.names()[class], 120);
        table.row([
            name,
            amount(line.support),
            share(line.recall),
            share(line.precision),
            score(line.f1),
        ]);
    }
    page.table(table, caption);
}

/// With many classes, a list says more than the matrix.
fn add_mistakes(page: &mut Page, tally: &Tally<'_>) {
    let (counts, names) = (tally.confusion.counts(), tally.classes.names());
    let cells = counts.iter().enumerate().flat_map(|(row, counts)| {
        counts.iter().enumerate().map(move |(col, &count)| (row, col, count))
    });
    let mistakes = Vec::from_iter(cells.filter(|&(row, col, count)| row != col && count > 0.0));
    if names.len() <= MAX_CURVES || mistakes.is_empty() {
        return;
    }
    let mut table = plot::Table::new("The commonest mistakes", &["Actual", "Predicted", "Rows"]);
    for (row, col, count) in
        highest(mistakes.iter().map(|cell| cell.2), 10).into_iter().map(|at| mistakes[at])
    {
        table.row([shortened(&names[row], 120), shortened(&names[col], 120), amount(count)]);
    }
    page.table(table, "");
}

fn add_curves(page: &mut Page, scored: &Scored<'_>, tally: &Tally<'_>) -> Result<()> {
    let (codes, known) =
        (tally.classes.codes(), &tally.totals[..scored.predicted.width.min(tally.totals.len())]);
    let drawn = tally
        .positive
        .map_or_else(|| highest_in_order(known.iter().copied(), MAX_CURVES), |class| vec![class]);
    let mut positive_share = None;
    let mut lines = |curver: Curver, measure: &str| {
        let mut lines = Vec::new();
        for &class in &drawn {
            let curve = curver(
                codes,
                &scored.predicted.column(class),
                &(class as u32),
                scored.truth.weights(),
            )?;
            let Some(curve) = curve.map(|curve| curve.thinned(MAX_POINTS)) else { continue };
            let name = if drawn.len() == 1 {
                "the model".into()
            } else {
                shortened(&tally.classes.names()[class], 36)
            };
            positive_share = tally.positive.map(|_| curve.positive_share);
            lines.push(Line::new(
                format!("{name} ({measure} {})", fixed(curve.score, 3)),
                curve.x,
                curve.y,
            ));
        }
        Result::<_>::Ok(lines)
    };
    let (roc, precision) =
        (lines(ml_eval::roc_curve, "AUC")?, lines(ml_eval::precision_recall_curve, "AP")?);
    let cap = tally.positive.map(|_| lines(ml_eval::cap_curve, "accuracy ratio")).transpose()?;
    if roc.is_empty() {
        return Ok(());
    }
    let task = match tally.positive {
        Some(class) => format!("Finding {}", tally.name(class)),
        None if known.len() > MAX_CURVES => {
            format!("Finding each of the {MAX_CURVES} commonest classes")
        }
        None => "Finding each class".into(),
    };
    page.picture(
        plot::roc(&roc)?,
        format!("{task}, at every threshold. The nearer the top left corner, the better."),
    );
    let caption =
        format!("{task}: how much precision it costs to find more. AP is the average precision.");
    page.picture(plot::precision_recall(&precision, positive_share)?, caption);
    if let Some((cap, share)) = cap.zip(positive_share) {
        page.picture(
            plot::cap(&cap, share)?,
            format!("{task} by going through the rows in the model’s order."),
        );
    }
    Ok(())
}

/// Of the class to find or, among more than two, of the model's own answer.
fn add_calibration(page: &mut Page, scored: &Scored<'_>, tally: &Tally<'_>) -> Result<()> {
    let (codes, predicted) = (tally.classes.codes(), scored.predicted);
    if codes.len() < super::FEW_ROWS {
        return Ok(());
    }
    let claim = |row: usize| {
        let class = tally.positive.unwrap_or(predicted.classes[row] as usize);
        (codes[row] as usize == class, predicted.row(row)[class])
    };
    let (are_true, chances): (Vec<bool>, Vec<f64>) = (0..codes.len()).map(claim).unzip();
    let n_bins = (codes.len() / 20).clamp(3, 10);
    let bins = ml_eval::calibration_curve(
        &are_true,
        &chances,
        &true,
        Bins::Quantile(n_bins),
        scored.truth.weights(),
    )?;
    let (x, y): (Vec<f64>, Vec<f64>) = bins.iter().map(|bin| (bin.predicted, bin.observed)).unzip();
    let event = tally.positive.map_or("its answer".into(), |class| tally.name(class));
    let caption = format!(
        "Rows grouped by the probability that the model gives to {event}. On the diagonal, that can be taken at its word."
    );
    page.picture(plot::calibration(&[Line::new("the model", x, y)])?, caption);
    Ok(())
}
