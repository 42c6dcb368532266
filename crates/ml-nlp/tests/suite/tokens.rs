use ml_nlp::{sentences, tokens};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Checks a text against its tokens, which are written with spaces between them.
fn check(text: &str, expected: &str) {
    let found: Vec<_> = tokens(text).map(|token| token.text).collect();
    assert_eq!(found.join(" "), expected);
    let again: Vec<_> = tokens(expected).map(|token| token.text).collect();
    assert_eq!(again, found, "tokens with spaces between them stay as they are");
}

#[test]
fn contractions_are_split() {
    check("I can't, won't and SHOULDN'T've", "I ca n't , wo n't and SHOULD N'T 've");
    check("She’s O'Brien's, the dogs' o'clock", "She ’s O'Brien 's , the dogs ' o'clock");
    check("I cannot, dont wanna; '90s 'sad'", "I can not , do nt wan na ; '90s ' sad '");
}

#[test]
fn abbreviations_keep_their_full_stops() {
    check("Dr. J. Li, Ph.D., of the U.S.A. etc.", "Dr. J. Li , Ph.D. , of the U.S.A. etc.");
    check("No. 5 said no. So do I.", "No. 5 said no . So do I .");
    check("at 5p.m., e.g. home.Then", "at 5p.m. , e.g. home . Then");
}

#[test]
fn hyphens_join_and_dashes_part() {
    check("state-of-the-art COVID-19 e-mail", "state-of-the-art COVID-19 e-mail");
    check("yes--no—maybe pre- London-based", "yes -- no — maybe pre - London - based");
}

#[test]
fn numbers_stay_whole() {
    check("($1,234.50) -3.5% 1,2 .5 v1.2.3.", "( $ 1,234.50 ) -3.5 % 1 , 2 .5 v1.2.3 .");
    check("2024-03-01, 3/4/21 at 10:30:15.", "2024-03-01 , 3/4/21 at 10:30:15 .");
}

#[test]
fn addresses_stay_whole() {
    check("(see https://a.org/x_(y)?q=1&r=2).", "( see https://a.org/x_(y)?q=1&r=2 ) .");
    check("<jo.li+x@mail.example.co.uk>, a.pdf!", "< jo.li+x@mail.example.co.uk > , a.pdf !");
    check("www.example.org, example.com/a. @jo #ml", "www.example.org , example.com/a . @jo #ml");
    check("AT&T and/or C++ :-) [ok]?!...", "AT&T and / or C++ :-) [ ok ] ?! ...");
}

#[test]
fn other_scripts_keep_their_characters_whole() {
    check("Привет, мир! cafe\u{301}s हिन्दी", "Привет , мир ! cafe\u{301}s हिन्दी");
    check("東京タワー。👩‍👩‍👧🇫🇷🇩🇪", "東 京 タワー 。 👩‍👩‍👧 🇫🇷 🇩🇪");
}

#[test]
fn sentences_end_where_a_reader_would_end_them() {
    for expected in [
        &["Dr. Li paid $3.50 to J. A. Smith.", "Was it enough?", "No!"][..],
        &["\"Stop!\" he said.", "(She didn't.)", "\"Why?\"", "Nobody knew."],
        &["She joined Acme Inc. in the U.S.", "The U.S. Army called... and called."],
        &["ok see you.", "bring food"],
        &["1. Buy milk, e.g. This One.", "2. Go."],
        &["你好。", "再见！"],
    ] {
        let text = expected.join(" ");
        assert_eq!(sentences(&text).map(|s| s.text).collect::<Vec<_>>(), expected);
    }
    let found: Vec<_> = sentences("Title\r\n\r\nOne\nline").map(|s| s.text).collect();
    assert_eq!(found, ["Title", "One\nline"]);
    assert_eq!(sentences(" \n").count(), 0);
}

#[test]
fn a_word_of_a_million_letters_is_one_token() {
    let text = format!("go {}", "z".repeat(1_000_000));
    assert_eq!(tokens(&text).map(|token| token.text.len()).collect::<Vec<_>>(), [2, 1_000_000]);
}

/// Each of these would take minutes if a token looked at all that follows it.
#[test]
fn long_repetitions_end() {
    for unit in
        ["a.", "ab+", "a's", "a@", "'", "🇫", "1,", "A-based-", ". ", "a://)", "\u{301}", ":"]
    {
        let text = unit.repeat(100_000);
        assert_eq!(sentences(&text).last().unwrap().end(), text.trim_end().len(), "{unit}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), cases: 2000, ..Default::default() })]

    #[test]
    fn tokens_and_sentences_cover_all_but_the_spaces(
        text in "([ntsA1 .,:'’@#/()\\-é東\u{301}👍\n]|www|://|com|Mr){0,24}",
    ) {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        for spans in [tokens(&text).collect::<Vec<_>>(), sentences(&text).collect()] {
            for span in &spans {
                prop_assert!(!span.text.is_empty());
                prop_assert_eq!(&text[span.start..span.end()], span.text);
            }
            prop_assert_eq!(spans.iter().map(|s| squeeze(s.text)).collect::<String>(), squeeze(&text));
        }
    }
}
