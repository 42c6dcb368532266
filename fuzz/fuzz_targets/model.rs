//! Any bytes are an error, or a model that can predict, explain itself and be saved.
//!
//! Start it on a copy of `crates/ml-pipeline/tests/saved`.

#![no_main]

use ml_core::file::{from_bytes, kind, to_bytes};
use ml_pipeline::data::Field;
use ml_pipeline::nlp::{Recognizer, Tagger, VectorizerModel};
use ml_pipeline::{SequenceModel, TableModel, Value};

fn use_pipeline(model: &TableModel) {
    let value = |field: &Field| match &field.levels {
        _ if field.is_date() => Value::from("2024-03-01"),
        Some(levels) => levels.names().first().cloned().into(),
        None if field.text => "cold day".into(),
        None => 1.5.into(),
    };
    let fields = model.schema().fields();
    let _ = model.predict_record(&Vec::from_iter(fields.iter().map(|f| (f.column(), value(f)))));
    let _ = (model.insights(), model.summary(), to_bytes(model));
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    const TEXT: &str = "Take aspirin on a cold day";
    let _ = match kind(file).as_deref() {
        Ok("pipeline") => from_bytes(file).map(|model| use_pipeline(&model)),
        Ok("sequence-pipeline") => {
            from_bytes(file).map(|m: SequenceModel| drop(m.predict_text("xy")))
        }
        Ok("tagger") => from_bytes(file).map(|m: Tagger| drop(m.tag(TEXT))),
        Ok("entity-recognizer") => from_bytes(file).map(|m: Recognizer| drop(m.entities(TEXT))),
        Ok("vectorizer") => from_bytes(file).map(|m: VectorizerModel| drop(m.transform(&[TEXT]))),
        Ok("bandit") => from_bytes(file).map(|mut m: ml_pipeline::bandit::Bandit| {
            drop([m.choose(), m.choose_for(&[1.0, 2.0])])
        }),
        Ok("association-rules") => from_bytes(file)
            .map(|m: ml_pipeline::assoc::Rules<String>| drop(m.recommend(&["day".to_owned()]))),
        _ => return,
    };
});
