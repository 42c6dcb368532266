//! The rule on damaged model files: cut the file, and change each part of it in turn.

use serde_json::{Value, json};

use super::Contract;
use crate::{Estimator, Predictor, Saved, file};

/// Long arrays are alike throughout, so only their ends are changed.
const ITEMS_AT_EACH_END: usize = 2;

impl<E: Estimator<Model: Predictor + Saved>> Contract<E> {
    pub(super) fn damage_is_noticed(&self, seed: u64) {
        let (train, test) = self.data(seed);
        let saved = file::to_bytes(&self.fit(&train)).expect("saving");
        for cut in (0..saved.len()).step_by(1 + saved.len() / 100) {
            assert!(file::from_bytes::<E::Model>(&saved[..cut]).is_err(), "cut at byte {cut}");
        }

        let mut document: Value = serde_json::from_slice(&saved).expect("JSON");
        let mut places = Vec::new();
        collect_places(&document["model"], "/model".into(), &mut places);
        for place in places {
            let original = document.pointer(&place).expect("a place that exists").clone();
            for replacement in replacements(&original) {
                let described = format!("{place} changed to {:.60}", replacement.to_string());
                *document.pointer_mut(&place).expect("a place that exists") = replacement;
                let use_it = || {
                    let damaged = serde_json::to_vec(&document).expect("JSON");
                    let Ok(model) = file::from_bytes::<E::Model>(&damaged) else { return };
                    // Some changes give another valid model, which may refuse these rows.
                    let _ = (self.kind.outputs)(&model, test.x());
                    if let Some(write_classes) = self.kind.classes {
                        let mut classes = vec![0; test.rows.len()];
                        if write_classes(&model, test.x(), &mut classes).is_ok() {
                            assert!(classes.iter().all(|&c| (c as usize) < model.n_outputs()));
                        }
                    }
                };
                let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(use_it));
                assert!(outcome.is_ok(), "a panic with {described}");
            }
            *document.pointer_mut(&place).expect("a place that exists") = original;
        }
    }
}

fn collect_places(value: &Value, place: String, places: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            let near_an_end = |at: usize| at.min(items.len() - 1 - at) < ITEMS_AT_EACH_END;
            for (at, item) in items.iter().enumerate().filter(|(at, _)| near_an_end(*at)) {
                collect_places(item, format!("{place}/{at}"), places);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let name = name.replace('~', "~0").replace('/', "~1");
                collect_places(field, format!("{place}/{name}"), places);
            }
        }
        _ => {}
    }
    places.push(place);
}

fn replacements(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(number) if number.is_f64() => vec![json!(0.0), json!(-1e308), json!(1e308)],
        Value::Number(_) => [0, 1, 2, 99, -1, i64::from(u32::MAX)].map(Value::from).into(),
        Value::Bool(flag) => vec![json!(!flag)],
        Value::String(_) => vec![json!(""), json!("nan")],
        Value::Array(items) if !items.is_empty() => {
            vec![json!([]), json!(items[1..]), json!([items, &items[..1]].concat())]
        }
        _ => vec![Value::Null],
    }
}
