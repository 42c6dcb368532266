use ml_nlp::dates;

/// The text with each date in square brackets and each time in braces.
fn marked(text: &str) -> String {
    dates(text).iter().rev().fold(text.to_owned(), |mut text, found| {
        let [open, close] = if found.label == "DATE" { ['[', ']'] } else { ['{', '}'] };
        text.insert(found.end, close);
        text.insert(found.start, open);
        text
    })
}

fn check(cases: impl IntoIterator<Item = String>) {
    let found =
        cases.into_iter().map(|case| (marked(&case.replace(['[', ']', '{', '}'], "")), case));
    let wrong: Vec<_> = found.filter(|(found, case)| found != case).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn dates_are_found_however_they_are_written() {
    let forms = "2024-03-05|2024/3/5|2024.03.05|3/5/2024|03/05/24|25/12/2024|5-3-2024|5.3.2024|05.03.24|\
        2024-03-05T14:30:00Z|5-Mar-2024|05MAR24|Mar-05-2024|03/2024|March 5|March 5th|march 5, 2024|\
        Mar. 5, 2024|MARCH 5 2024|Sept 5,2024|March the fifth|5 March|5th March 2024|5th of March, 2024|\
        twenty-first of May|3–5 June 2024|June 3-5, 2024|March 2024|May of 1999|Jan '24|5\u{a0}May\u{a0}2024|\
        Tuesday, March 5, 2024|Tue, 5 Mar 2024|Sat 3/5|Friday the 13th|monday|next Tuesday|last week|\
        this summer|yesterday|the day after tomorrow|3 days ago|two weeks from now|in a few months|\
        January|April|mid-June|Christmas Eve|New Year’s Day|1990s|19th century|44 BC|Q3 2024|1999|\
        1939-1945|spring 2020|May to July";
    check(forms.split('|').map(|form| format!("It was [{form}], I think")));
}

#[test]
fn times_are_found_however_they_are_written() {
    let forms = "14:30|9:05:59|3pm|3 PM|3 p.m.|3:45pm|3.45 P.M.|3:45\u{202f}PM|930am|10:00 a.m. EST|\
        14:30 UTC+2|9am-5pm|9-5 pm|10:00–11:30|17h30|1400 hrs|noon|12 midnight|five o'clock|5 o’clock|\
        half past two|quarter to 9|ten past six|seven thirty pm|7 in the morning|tonight|\
        this afternoon|20 minutes ago|in half an hour";
    check(forms.split('|').map(|form| format!("It was {{{form}}}, I think")));
}

#[test]
fn the_words_around_a_form_decide() {
    let cases = [
        "Come [tomorrow] {morning} at {9}, or on [3/5] at {five thirty}.",
        "In [May], in [1492], on [the 3rd], since [may], on [Sat], the [80s].",
        "From [2024-03-05] {14:30} to [May 6] at {5 p.m.} We left on [May 7].",
        "[1 Jan 21], [1 May] {10:30}, [2 May] {10 am}, by [March] {9 pm}, {12:00 noon}, in [May] 2000 people came.",
        "You may march 5 miles. May I? These 2 may be. Good morning.",
        "April Smith met Theresa May. Dear June, the sun sat on the 3rd shelf.",
        "It costs $1999, or 2000 dollars for 1900 cars in room 2012, up by 1/2 of 3.2015%.",
        "Look at 5 dogs, v1.2.10, 10.0.0.12, 555-1999, 13/13/2020, 25:61, a.org/2020/x, mañana1999.",
    ];
    check(cases.map(String::from));
}

#[test]
fn long_repetitions_end() {
    for unit in ["1 ", "May ", "1999 m ", "1:", "night . ", "at 5 x"] {
        assert!(dates(&unit.repeat(50_000)).len() <= 50_000);
    }
}
