//! What any command can say of a fitted model: its preprocessing, scores and insights.

use std::io;

use ml_pipeline::data::Field;
use ml_pipeline::eval::{Average, ClassLine};
use ml_pipeline::{Class, Evaluation, Insights, LeftOut, MemberGroup, Steps, TableModel, rounded};
use serde_json::{Map, Value, json};

use super::text::{bar, count, grid, hidden};
use super::{Output, words};

const MAX_IMPORTANCES: usize = 12;
const MAX_COEFFICIENTS: usize = 30;
const MAX_CLASSES: usize = 8;

/// The columns in use, as `14 columns: 6 numeric, 8 categorical`.
pub(crate) fn columns(model: &TableModel) -> String {
    let schema = model.schema();
    let n_with = |test: fn(&Field) -> bool| {
        schema.fields().iter().filter(|field| !field.is_date() && test(field)).count()
    };
    let n_columns = schema.column_names().len();
    let mut kinds = vec![
        (n_with(|field| field.levels.is_none() && !field.text), "numeric"),
        (n_with(|field| field.levels.is_some()), "categorical"),
        (n_columns - n_with(|_| true), "date"),
        (n_with(|field| field.text), "text"),
    ];
    kinds.retain(|kind| kind.0 > 0);
    let all = count(n_columns, "column");
    match kinds[..] {
        [(_, only)] => format!("{all}, {only}"),
        _ => {
            let counted = kinds.iter().map(|(n, kind)| format!("{n} {kind}"));
            format!("{all}: {}", Vec::from_iter(counted).join(", "))
        }
    }
}

/// The facts on a model, after those on its `rows`.
pub(crate) fn facts(rows: String, model: &TableModel, insights: &Insights) -> Vec<[String; 2]> {
    let mut facts = vec![["rows".into(), rows], ["features".into(), columns(model)]];
    facts.extend(words::fact(model.text()));
    facts.extend(preparation(model.steps(), insights));
    facts.extend(figures(insights));
    facts
}

/// The facts on preprocessing: the model's own, or that of each member of an ensemble.
fn preparation(steps: &Steps, insights: &Insights) -> Vec<[String; 2]> {
    if insights.members.is_empty() {
        return vec![["prepared".into(), steps.to_string()]];
    }
    let member = |MemberGroup { name, count, is_final, steps, .. }: &MemberGroup| {
        let (role, name) = match count {
            1 => (if *is_final { "final" } else { "member" }, name.to_string()),
            _ => ("members", format!("{count} x {name}")),
        };
        [role.into(), format!("{name}: {steps}")]
    };
    let stopped = insights.stopped_early.clone().map(|reason| ["stopped".into(), reason]);
    insights.members.iter().map(member).chain(stopped).collect()
}

/// Counts are whole numbers in JSON, unless they are sums of weights.
pub(super) fn whole(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}

pub(crate) fn metrics_json(evaluation: &Evaluation) -> Value {
    match evaluation {
        Evaluation::Values(scores) => {
            json!({ "r2": scores.r2, "rmse": scores.rmse, "mae": scores.mae })
        }
        Evaluation::Classes(scores) => {
            let matrix = &scores.confusion;
            let row = |counts: &Vec<f64>| counts.iter().copied().map(whole).collect::<Value>();
            let line = |ClassLine { label, precision, recall, f1, support, .. }: &ClassLine<
                Class,
            >| {
                json!({ "class": label.to_string(), "precision": precision, "recall": recall, "f1": f1, "rows": whole(*support) })
            };
            json!({
                "accuracy": scores.accuracy,
                "baseline_accuracy": scores.baseline,
                "balanced_accuracy": matrix.balanced_accuracy(),
                "mcc": matrix.mcc(),
                "per_class": matrix.report().classes.iter().map(line).collect::<Value>(),
                "log_loss": scores.log_loss,
                "roc_auc": scores.roc_auc,
                "macro_precision": matrix.precision(Average::Macro),
                "macro_recall": matrix.recall(Average::Macro),
                "macro_f1": matrix.f1(Average::Macro),
                "labels": matrix.labels().iter().map(ToString::to_string).collect::<Value>(),
                "confusion": matrix.counts().iter().map(row).collect::<Value>(),
            })
        }
    }
}

/// Adds the keys that say what was fitted, and one for each thing that the model can tell.
pub(crate) fn add_model(
    object: &mut Value,
    model: &TableModel,
    left_out: &[LeftOut],
    insights: &Insights,
) {
    let members = insights.members.iter().map(|member| &member.steps);
    object["model"] = json!(model.name());
    object["settings"] = model.settings().clone();
    object["features"] = model.schema().fields().iter().map(|field| field.name.as_str()).collect();
    object["left_out"] = left_out.iter().map(LeftOut::name).collect();
    object["scaled"] = json!(members.chain([model.steps()]).any(Steps::scales));
    object["converged"] = json!(model.converged());
    add_insights(object, insights);
}

fn add_insights(object: &mut Value, insights: &Insights) {
    for &(name, value) in &insights.figures {
        object[name] = whole(value);
    }
    if let Some(losses) = &insights.losses {
        object["losses"] = json!({ "training": losses.training, "validation": losses.validation });
    }
    if !insights.importances.is_empty() {
        let entry = |(name, value): &(String, f64)| json!({ "name": name, "importance": value });
        object["importances"] = insights.importances.iter().map(entry).collect();
    }
    if !insights.coefficients.is_empty() {
        let sets = insights.coefficients.iter().map(|set| {
            let terms: Map<_, _> =
                set.terms.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
            let class = Some(&set.class).filter(|class| !class.is_empty());
            json!({ "class": class, "intercept": set.intercept, "terms": terms })
        });
        object["coefficients"] = sets.collect();
    }
    if insights.wald_tests.is_some() || insights.separation.is_some() {
        object["wald_tests"] = json!(insights.wald_tests);
        object["separation"] = json!(insights.separation);
    }
    if !insights.members.is_empty() {
        let entry = |MemberGroup { name, count, is_final, steps, .. }: &MemberGroup| json!({ "model": name, "count": count, "final": is_final, "scaled": steps.scales() });
        object["members"] = insights.members.iter().map(entry).collect();
        object["stopped_early"] = json!(insights.stopped_early);
    }
    if !insights.words.is_empty() {
        object["words"] = json!(insights.words);
    }
    if let Some(rules) = &insights.rules {
        object["rules"] = json!(rules);
    }
}

/// The fact on the single figures, as `depth 5, leaves 12`.
pub(crate) fn figures(insights: &Insights) -> Option<[String; 2]> {
    let describe = |&(name, value): &(&str, f64)| {
        let name = name.replace("oob_", "out-of-bag ");
        format!("{} {}", name.trim_start_matches("n_").replace('_', " "), rounded(value, 4))
    };
    let figures: Vec<String> = insights.figures.iter().map(describe).collect();
    (!figures.is_empty()).then(|| ["model".into(), figures.join(", ")])
}

/// Prints the importances, coefficients, words and rules that the model has.
pub(crate) fn print_insights(output: &mut Output, insights: &Insights) -> io::Result<()> {
    // With nothing but one text column, its words say it all.
    let is_telling = insights.words.is_empty() || insights.importances.len() > 1;
    if let Some(&(_, top)) = insights.importances.first().filter(|top| top.1 > 0.0 && is_telling) {
        let shown = insights.importances.iter().take(MAX_IMPORTANCES);
        let rows =
            shown.map(|(name, value)| [name.clone(), format!("{value:.3}"), bar(value / top)]);
        let more = hidden(insights.importances.len(), MAX_IMPORTANCES, "more column");
        output.section("Importance of each column", grid("lrl", rows) + &more)?;
    }
    if let Some(tests) = &insights.wald_tests {
        output.section("Wald tests, on the training rows", tests)?;
    } else if let [first, ..] = insights.coefficients.as_slice()
        && (insights.words.is_empty() || !first.terms.is_empty())
    {
        let sets = &insights.coefficients[..insights.coefficients.len().min(MAX_CLASSES)];
        let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
        let mut rows = Vec::from_iter(
            (!first.class.is_empty())
                .then(|| row("", sets.iter().map(|set| set.class.clone()).collect())),
        );
        rows.push(row("intercept", sets.iter().map(|set| rounded(set.intercept, 5)).collect()));
        for (at, (name, _)) in first.terms.iter().enumerate().take(MAX_COEFFICIENTS) {
            rows.push(row(name, sets.iter().map(|set| rounded(set.terms[at].1, 5)).collect()));
        }
        let more = hidden(first.terms.len(), MAX_COEFFICIENTS, "more term")
            + &hidden(insights.coefficients.len(), MAX_CLASSES, "more class");
        output.section(
            "Coefficients, in the file's units",
            grid(&format!("l{}", "r".repeat(sets.len())), rows) + &more,
        )?;
    }
    words::print(output, &insights.words)?;
    insights.rules.iter().try_for_each(|rules| output.section("Rules", rules))
}
