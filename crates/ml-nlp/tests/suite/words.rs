use ml_nlp::{Normalizer, Stemmer, StopWords, char_ngrams, ngrams};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn stemmers_follow_their_algorithms() {
    let stems = |stemmer: Stemmer| ["generously", "ponies", "dying"].map(|word| stemmer.stem(word));
    assert_eq!(stems(Stemmer::Porter), ["gener", "poni", "dy"]);
    assert_eq!(stems(Stemmer::English), ["generous", "poni", "die"]);
    assert_eq!("French".parse::<Stemmer>().unwrap().stem("continuellement"), "continuel");
    assert!("elvish".parse::<Stemmer>().unwrap_err().to_string().contains("porter"));
    for (name, stemmer) in Stemmer::ALL {
        assert_eq!(serde_json::to_value(stemmer).unwrap(), *name);
    }
}

#[test]
fn stemmers_take_short_accented_and_endless_words() {
    let long = format!("b{}", "y".repeat(100_000));
    for stemmer in [Stemmer::Porter, Stemmer::English] {
        assert_eq!(
            ["ued", "", "é", "ééing"].map(|word| stemmer.stem(word)),
            ["u", "", "é", "ééing"]
        );
        assert_eq!(stemmer.stem(&long), long);
    }
}

#[test]
fn stop_words_can_keep_negations() {
    let kept = |list: StopWords| ["the", "not", "n't", "good"].map(|word| !list.contains(word));
    assert_eq!(kept(StopWords::default()), [true; 4]);
    assert_eq!(kept(StopWords::English), [false, false, false, true]);
    assert_eq!(kept(StopWords::EnglishKeepNegations), [false, true, true, true]);
    assert_eq!(kept(StopWords::Custom(["good".into()].into())), [true, true, true, false]);
}

#[test]
fn normalising_joins_spellings_and_spares_other_scripts() {
    assert_eq!(
        Normalizer::new().apply("Cafe\u{301} ＡＢ “co\u{ad}op” ΟΔΟΣ"),
        "café ab \"coop\" οδος"
    );
    assert_eq!(Normalizer::new().lowercase(false).apply("Abc"), "Abc");
    assert_eq!(Normalizer::new().strip_accents(true).apply("İñ हिन्दी 한글 が"), "in हिन्दी 한글 が");
}

#[test]
fn ngrams_skip_the_sizes_that_do_not_fit() {
    assert_eq!(ngrams(&[1, 2], 0..=usize::MAX).collect::<Vec<_>>(), [&[1][..], &[2], &[1, 2]]);
    assert_eq!(char_ngrams("né!", 2..=9).collect::<Vec<_>>(), ["né", "é!", "né!"]);
    assert_eq!(char_ngrams("", 1..=2).count(), 0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), cases: 3000, ..Default::default() })]

    #[test]
    fn no_stemmer_cuts_a_character_in_two(
        word in "[a-zéıüğß'東😀]{0,6}(ing|ed|s|en|lar|ement|)|[α-ωа-я\u{627}-\u{64a}\u{b85}-\u{bcd}]{0,8}",
    ) {
        for (_, stemmer) in Stemmer::ALL {
            prop_assert!(std::str::from_utf8(stemmer.stem(&word).as_bytes()).is_ok());
        }
    }
}
