use std::sync::LazyLock;

use ml_core::rand::RngExt;
use ml_core::{Context, ErrorKind, file, seed};
use ml_nn::*;
use serde_json::{Value, json};

use crate::training::on_threads;

fn letters(text: &str) -> Vec<u32> {
    text.chars().map(u32::from).collect()
}

/// Random tokens around the pair 1, 2 or the pair 2, 1, which no bag of words can tell apart.
fn ordered_pairs(n_texts: usize, seed: u64) -> (Vec<Vec<u32>>, Vec<bool>) {
    let mut random = seed::stream(seed, 0);
    let mut text = |rises: bool| {
        let len = random.random_range(0..12);
        let mut tokens: Vec<u32> = (0..len).map(|_| random.random_range(10..40)).collect();
        let at = random.random_range(0..=len);
        tokens.splice(at..at, if rises { [1, 2] } else { [2, 1] });
        tokens
    };
    (0..n_texts).map(|at| (text(at % 2 == 0), at % 2 == 0)).unzip()
}

#[test]
fn the_cnn_learns_word_order_and_takes_empty_texts_and_unknown_tokens() {
    let ((texts, y), (new, truth)) = (ordered_pairs(600, 0), ordered_pairs(200, 1));
    let (x, new) = (token_rows(&texts).unwrap(), token_rows(&new).unwrap());
    let cnn = TextCnnClassifier::new().embedding_size(16).n_filters(16).learning_rate(0.01);
    let model = cnn.fit(&x, &y).unwrap();
    assert!(model.score(&new, &truth).unwrap() > 0.98);
    let resumed = cnn.epochs(1).resume(&model, &x, &y, &Context::new()).unwrap();
    assert!(resumed.history().training_loss[10] < model.history().training_loss[0]);

    let odd = token_rows(&[vec![], vec![1, 2, 999], vec![1, 2, UNKNOWN], vec![1, 2, 5]]).unwrap();
    let odds = model.predict_proba(&odd).unwrap();
    assert!((odds[(0, 0)] - 0.5).abs() < 0.2 && odds[(1, 1)] > 0.9, "{odds}");
    assert!(odds.row(1) == odds.row(2) && odds.row(1) == odds.row(3));
    assert_eq!(token_rows(&[vec![0; MAX_TOKENS + 1]]).unwrap_err().kind(), ErrorKind::Limit);
}

/// `7 March 1984` and the like, with `1984-03-07`.
fn dates(count: usize, seed: u64) -> (Vec<Vec<u32>>, Vec<Vec<u32>>) {
    let months =
        "January February March April May June July August September October November December";
    let (months, mut random) = (Vec::from_iter(months.split(' ')), seed::stream(seed, 0));
    let date = |_| {
        let [year, month, day] = [1950..2050, 1..13, 1..29].map(|range| random.random_range(range));
        let name: &str = months[month - 1];
        let written = match random.random_range(0..3) {
            0 => format!("{day} {name} {year}"),
            1 => format!("{} {day}, {year}", &name[..3]),
            _ => format!("{day}/{month}/{year}"),
        };
        (letters(&written), letters(&format!("{year}-{month:02}-{day:02}")))
    };
    (0..count).map(date).unzip()
}

static DATES: LazyLock<Seq2SeqModel> = LazyLock::new(|| {
    let (sources, targets) = dates(2000, 0);
    let settings = Seq2Seq::new().embedding_size(16).hidden_size(64).learning_rate(0.01);
    settings.epochs(6).batch_size(16).fit(&sources, &targets).unwrap()
});

#[test]
fn seq2seq_rewrites_dates() {
    let (sources, targets) = dates(200, 1);
    let outputs = DATES.predict(&sources).unwrap();
    let right = outputs.iter().zip(&targets).filter(|(a, b)| a == b).count();
    assert!(right >= 194, "{right}");
    assert_eq!(DATES.predict(&sources[7..8]).unwrap()[0], outputs[7]);
    let loaded: Seq2SeqModel = file::from_bytes(&file::to_bytes(&*DATES).unwrap()).unwrap();
    let decode = |model: &Seq2SeqModel| model.decode(&sources, 3, &Context::new()).unwrap();
    assert_eq!(decode(&loaded), decode(&DATES));
}

#[test]
fn seq2seq_takes_empty_sources_and_unknown_tokens() {
    let odd =
        [letters(""), letters("3 Mäy 2001"), letters("3 M☃y 2001"), vec![UNKNOWN; MAX_SEQUENCE]];
    let outputs = DATES.predict(&odd).unwrap();
    assert!(outputs[1] == outputs[2] && outputs.iter().all(|output| output.len() <= 20));
    assert!(outputs.concat().iter().all(|token| letters("0123456789-").contains(token)));
    assert_eq!(DATES.predict(&[vec![0; MAX_SEQUENCE + 1]]).unwrap_err().kind(), ErrorKind::Limit);
    assert!(DATES.predict(&odd[..0]).unwrap().is_empty());
}

fn tiny() -> Seq2Seq {
    Seq2Seq::new().embedding_size(4).hidden_size(32).dropout(0.0)
}

#[test]
fn a_wide_beam_finds_the_likeliest_output_which_greed_misses() {
    // Most outputs start with 1, but the likeliest single one is [2]. One is empty.
    let targets = [vec![vec![1, 1], vec![1, 2], vec![1]], vec![vec![2]], vec![vec![]]];
    let targets: Vec<Vec<u32>> =
        [[&targets[0][..]; 2].concat(), [&targets[1][..]; 3].concat(), targets[2].clone()].concat();
    let model = tiny()
        .epochs(200)
        .batch_size(10)
        .learning_rate(0.01)
        .fit(&[[0u32; 0]; 10], &targets)
        .unwrap();
    let decode = |width| model.decode(&[[0u32; 0]], width, &Context::new()).unwrap().remove(0);
    assert_eq!(decode(1)[0].tokens[0], 1);
    let all = decode(100);
    assert_eq!(all[0].tokens, [2]);
    // Every output of up to four tokens.
    assert_eq!(all.len(), 1 + 2 + 4 + 8 + 16);
    for output in all {
        let share = targets.iter().filter(|target| **target == output.tokens).count() as f64 / 10.0;
        assert!((output.log_probability.exp() - share).abs() < 0.02, "{output:?}");
    }
}

#[test]
fn sequence_models_keep_their_bits_on_any_threads() {
    let ((sources, targets), (texts, y)) = (dates(300, 0), ordered_pairs(300, 0));
    let fit = || {
        let seq2seq = tiny().hidden_size(64).dropout(0.1).epochs(1).batch_size(150);
        let cnn = TextCnnClassifier::new()
            .epochs(1)
            .batch_size(100)
            .fit(&token_rows(&texts).unwrap(), &y);
        [file::to_bytes(&seq2seq.fit(&sources, &targets).unwrap()), file::to_bytes(&*cnn.unwrap())]
            .map(Result::unwrap)
    };
    let alone = on_threads(1, fit);
    assert!(on_threads(2, fit) == alone && on_threads(7, fit) == alone);
}

#[test]
fn seq2seq_refuses_what_it_cannot_learn_and_resumes() {
    let (settings, context) =
        (tiny().epochs(2).schedule(Schedule::Constant).resumable(true), Context::new());
    let (sources, targets) = ([[1, 2], [2, 1]], [[7], [8]]);
    assert_eq!(settings.fit(&sources, &targets[..1]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(settings.fit(&sources[..0], &targets[..0]).unwrap_err().kind(), ErrorKind::Shape);
    let model = settings.fit(&sources, &targets).unwrap();
    assert_eq!(
        settings.resume(&model, &sources, &[[7], [9]], &context).unwrap_err().kind(),
        ErrorKind::Data
    );
    let resumed = settings.resume(&model, &sources, &targets, &context).unwrap();
    assert_eq!(
        resumed.history(),
        settings.clone().epochs(4).fit(&sources, &targets).unwrap().history()
    );
    context.cancel();
    assert_eq!(
        settings.fit_with(&sources, &targets, &context).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    assert_eq!(model.decode(&sources, 1, &context).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_damaged_seq2seq_file_is_an_error_or_a_working_model() {
    fn damage(value: &Value, place: String, found: &mut Vec<(String, Value)>) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(k, v)| damage(v, format!("{place}/{k}"), found))
            }
            Value::Array(items) if !items.is_empty() => {
                found.extend(
                    [json!([]), json!(items[..items.len() / 2])].map(|new| (place.clone(), new)),
                );
                damage(&items[0], format!("{place}/0"), found);
            }
            Value::Number(number) if number.is_f64() => found.push((place, json!(3e38))),
            _ => found.extend([0, 16, u32::MAX].map(|new| (place.clone(), json!(new)))),
        }
    }
    let saved = file::to_bytes(&tiny().epochs(1).fit(&[[1, 2]], &[[3, 4]]).unwrap()).unwrap();
    let (mut document, mut changes): (Value, _) =
        (serde_json::from_slice(&saved).unwrap(), Vec::new());
    damage(&document["model"], "/model".into(), &mut changes);
    let mut n_refused = 0;
    for (place, new) in changes {
        let old = std::mem::replace(document.pointer_mut(&place).unwrap(), new);
        match file::from_bytes::<Seq2SeqModel>(&serde_json::to_vec(&document).unwrap()) {
            Ok(model) => assert_eq!(model.predict(&[[1, 9, 2]]).unwrap().len(), 1),
            Err(_) => n_refused += 1,
        }
        *document.pointer_mut(&place).unwrap() = old;
    }
    assert!(n_refused > 50);
}
