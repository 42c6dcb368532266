//! URLs, e-mail addresses, and the names of sites and files.

use super::{is_among, is_gap, run, words};

/// How far to look for the `@` or the ending that shows an address.
const LONGEST_NAME: usize = 128;
const ENDINGS: &str = "com org net edu gov mil info biz io ai dev uk de fr ca au eu ru cn jp nl ly \
    txt csv json xml pdf doc docx xls xlsx ppt pptx htm html php jpg jpeg png gif zip gz exe js py rs";

/// The length of the address at the start of `text`, whose first word is `word_len` long.
pub(super) fn len(text: &str, word_len: usize) -> Option<usize> {
    let (word, after) = text.split_at(word_len);
    let goes_on =
        |mark| after.strip_prefix(mark).is_some_and(|rest| rest.starts_with(words::starts_word));
    if after.starts_with("://")
        || goes_on(':') && word.eq_ignore_ascii_case("mailto")
        || goes_on('.') && word.eq_ignore_ascii_case("www")
    {
        return Some(url_len(text));
    }
    if !['.', '@', '-', '+'].into_iter().any(goes_on) {
        return None;
    }
    let near = &text[..text.floor_char_boundary(LONGEST_NAME)];
    let name = dotted_name(near, &['.', '-', '+']);
    if let Some(host) = text[name.len()..].strip_prefix('@')
        && host.starts_with(words::starts_word)
    {
        return Some(name.len() + 1 + dotted_name(host, &['.', '-']).len());
    }
    let (_, ending) = name.rsplit_once('.')?;
    // `home.De` lacks a space between two sentences.
    let is_one_case = !ending.contains(char::is_uppercase) || !ending.contains(char::is_lowercase);
    let has_path = text[name.len()..].starts_with('/');
    (is_one_case && is_among(ending, ENDINGS))
        .then(|| if has_path { url_len(text) } else { name.len() })
}

/// Words with one of `marks` between each two.
fn dotted_name<'a>(text: &'a str, marks: &[char]) -> &'a str {
    let mut end = run(text, words::continues_word);
    while let Some(rest) = text[end..].strip_prefix(marks)
        && rest.starts_with(words::continues_word)
    {
        end += 1 + run(rest, words::continues_word);
    }
    &text[..end]
}

/// A URL runs to a space, a quote or a bracket that it did not open, less final punctuation.
fn url_len(text: &str) -> usize {
    let mut depth = 0_usize;
    let end = text.find(|c: char| match c {
        '(' | '[' => {
            depth += 1;
            false
        }
        ')' | ']' => depth.checked_sub(1).map(|less| depth = less).is_none(),
        '<' | '>' | '"' => true,
        _ => is_gap(c) || !c.is_ascii() && !words::continues_word(c) && !c.is_alphabetic(),
    });
    text[..end.unwrap_or(text.len())].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'']).len()
}
