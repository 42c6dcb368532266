//! The ways in which English writes dates and times.
//!
//! A pattern ignores case, a space in it is any white space, and `<NAME>` is one of the `PARTS`.

use super::Need::{self, After, Nothing};
use super::{DATE, TIME};

/// Each may use those below it.
#[rustfmt::skip]
pub(super) const PARTS: &[(&str, &str)] = &[
    ("<ON>", r"(?:<WEEKDAY>|mon|tue|wed|thu|sat|sun)(?:\.?,? |,)(?:the )?"),
    ("<DAYS>", r"<DAY>(?:(?:<DASH>| (?:to|and|&|through) )<DAY>)?"),
    ("<DAY>", r"(?:<D>(?:st|nd|rd|th)?)"),
    ("<NTH>", r"(?:<D>(?:st|nd|rd|th)|(?:(?:twenty|thirty)(?:-| ))?(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)|tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth)"),
    ("<IN_YEAR>", r"(?:(?:\.?,? (?:of )?|,)<YEAR>|\.?,? <APOSTROPHE>\d\d)"),
    ("<MONTH>", r"(?:<SURE_MONTH>|may|march|mar)"),
    ("<SURE_MONTH>", r"(?:<ONLY_MONTH>|april|june|august|jan|feb|apr|jun|jul|aug|sept|sep|oct|nov|dec|(?-i:May|MAY|March|MARCH|Mar|MAR))"),
    ("<ONLY_MONTH>", r"(?:january|february|july|september|october|november|december)"),
    ("<WEEKDAY>", r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues|weds|thurs|thur|fri)"),
    ("<SEASON>", r"(?:spring|summer|autumn|fall|winter)"),
    ("<PERIOD>", r"(?:day|weekend|week|fortnight|month|quarter|year|decade|centur(?:y|ie))"),
    ("<COUNT>", r"(?:\d{1,4}(?:\.5)?|<WORD_HOUR>|<WORD_MINUTES>|(?:a )?few|(?:a )?couple(?: of)?|several|half an?|an?)"),
    ("<CLOCK>", r"(?:<H>:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?)"),
    ("<HALF_DAY>", r"(?:(?: |)[ap](?:\.(?: |))?m|(?: )in the (?:morning|afternoon|evening)| at night)"),
    ("<HOUR>", r"(?:<M>|<WORD_HOUR>)"),
    ("<WORD_HOUR>", r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"),
    ("<WORD_MINUTES>", r"(?:(?:twenty|thirty|forty|fifty)(?:(?:-| )five)?|fifteen|ten|five)"),
    ("<ZONE>", r"(?:\.? (?:utc|gmt|[ecmp][sd]t|bst|ces?t|ist|jst|aest|(?-i:[ECP]T))(?:[+-]\d\d?(?::?\d\d)?)?)"),
    ("<YEAR>", r"(?:(?:1\d|20|21)\d\d)"),
    ("<D>", r"(?:[12]\d|3[01]|0?[1-9])"),
    ("<M>", r"(?:1[0-2]|0?[1-9])"),
    ("<H>", r"(?:1\d|2[0-4]|0?\d)"),
    ("<DASH>", r"(?:(?: |)(?u-i:[-–—])(?: |))"),
    ("<APOSTROPHE>", r"(?u-i:['’])"),
    (" ", r"(?:(?u-i:[\x20\t\r\n\xa0\u{202f}]){1,4})"),
];

const BEFORE_DAY: &str = "on by due until till since before after from dated";
const BEFORE_YEAR: &str = "in since until till year circa from between around";

/// Of those that match at one place the first wins, so longer forms come first.
#[rustfmt::skip]
pub(super) const RULES: &[(&str, Need, &str)] = &[
    // Dates in figures
    (DATE, Nothing, r"<YEAR>-<M>-<D>T<CLOCK>(?:Z|[+-]\d\d(?::?\d\d)?)?"),
    (DATE, Nothing, r"(?:<ON>)?(?:<YEAR>-<M>-<D>|<YEAR>/<M>/<D>|<YEAR>\.<M>\.<D>)"),
    (DATE, Nothing, r"(?:<ON>)?(?:<D>/<M>/|<M>/<D>/|<D>-<M>-|<M>-<D>-)(?:<YEAR>|\d\d)"),
    (DATE, Nothing, r"(?:<ON>)?(?:<D>\.<M>|<M>\.<D>)\.<YEAR>"),
    (DATE, Nothing, r"(?:[012]\d|3[01])\.(?:0\d|1[012])\.\d\d"),
    (DATE, Nothing, r"<D>[-/.]?<MONTH>[-/.]?(?:<YEAR>|\d\d)|<MONTH>[-/]<D>[-/](?:<YEAR>|\d\d)|<YEAR>[-/]<MONTH>[-/]<D>"),
    (DATE, Nothing, r"<ON>(?:<M>/<D>|<D>/<M>)|<M>/<YEAR>|<MONTH>-<YEAR>"),
    // Dates with the month's name
    (DATE, Nothing, r"(?:<ON>)?(?:(?:<DAYS>\.?|<NTH>) (?:(?:day )?of )?<MONTH><IN_YEAR>|<NTH> (?:day )?of <MONTH>)"),
    (DATE, Need::NoUnit, r"(?:<ON>)?<MONTH>(?:\.? |\.)(?:<DAYS>|(?:the )?<NTH>)(?:<IN_YEAR>)?"),
    (DATE, Need::NoUnit, r"(?:<ON>)?<DAY> <SURE_MONTH>\.? \d\d"),
    (DATE, Nothing, r"(?:<ON>)?(?:<DAYS>(?: |-|)|<NTH> )<SURE_MONTH>"),
    (DATE, After(BEFORE_DAY), r"<DAYS> <MONTH>"),
    (DATE, Need::NoUnit, r"(?:(?:early|late|mid)(?: |-))?(?:<MONTH>|<SEASON>|[qh][1-4]|<NTH> quarter)<IN_YEAR>"),
    (DATE, Nothing, r"<SURE_MONTH>(?:<DASH>| (?:to|through) )<SURE_MONTH>(?:<IN_YEAR>)?"),
    // Times
    (TIME, Nothing, r"(?:<M>(?:[:.][0-5]\d)?(?:<HALF_DAY>\.?)?(?:<DASH>| to ))?(?:<CLOCK>|<M>(?:\.?[0-5]\d)?)<HALF_DAY><ZONE>?"),
    (TIME, Nothing, r"(?:12(?::00)? )?(?:noon|midday|midnight)<ZONE>?"),
    (TIME, Nothing, r"<CLOCK>(?:<DASH><CLOCK>)?(?:Z|[+]\d\d:?\d\d| [+-][01]\d[03]0|(?: |)(?:hrs|h))?<ZONE>?"),
    (TIME, Nothing, r"(?:half(?: |-)past|(?:a )?quarter (?:past|after|to)|(?:<WORD_MINUTES>|[1-5]?\d)(?: minutes)? past|(?:<WORD_MINUTES>|[1-5]?\d) minutes to) (?:<HOUR>|noon|midnight)<HALF_DAY>?"),
    (TIME, Nothing, r"<HOUR>(?: |)o<APOSTROPHE>?(?: |)clock<HALF_DAY>?|<WORD_HOUR>(?:(?: |-)<WORD_MINUTES>)?<HALF_DAY>"),
    (TIME, Nothing, r"<H>h[0-5]\d|(?:[01]\d|2[0-3])[0-5]\d(?:(?: |)hrs|<ZONE>)|0\d[0-5]\d hours"),
    (TIME, Nothing, r"tonight|last night|this (?:morning|afternoon|evening)"),
    (TIME, Nothing, r"<COUNT> (?:second|minute|min|hour|hr)s? (?:ago|later|earlier|from now)|in <COUNT> (?:minute|min|hour|hr)s?"),
    (TIME, Need::Day, r"morning|afternoon|evening|night"),
    // Dates counted from now
    (DATE, Nothing, r"(?:the )?day (?:after tomorrow|before yesterday)|today|tomorrow|yesterday"),
    (DATE, Nothing, r"<COUNT> <PERIOD>s? (?:ago|later|earlier|from (?:now|today))|in <COUNT> <PERIOD>s?"),
    (DATE, Nothing, r"(?:last|next|past|coming) <COUNT> <PERIOD>s"),
    (DATE, Nothing, r"(?:last|next|this(?: coming| past)?) (?:<WEEKDAY>|<SURE_MONTH>|<SEASON>|weekend|week|month|quarter|year)"),
    // Days, months and years alone
    (DATE, Nothing, r"<WEEKDAY> the <NTH>|<ON><D>(?:st|nd|rd|th)|<WEEKDAY>s?"),
    (DATE, After("on next last this every until by"), r"(?-i:Mon|Tue|Wed|Thu|Sat|Sun)"),
    (DATE, Nothing, r"(?:christmas|xmas)(?: (?:eve|day))?|new year<APOSTROPHE>?s (?:eve|day)|easter(?: (?:sun|mon)day)?|good friday|thanksgiving(?: day)?|halloween|(?:boxing|labou?r|memorial|independence|valentine<APOSTROPHE>?s) day"),
    (DATE, Nothing, r"(?:early|late|mid)(?: |-)(?:<SURE_MONTH>|<YEAR>s?)|<ONLY_MONTH>"),
    (DATE, Need::NoName, r"(?-i:May|March|Jan|Feb|Apr|Aug|Sept|Sep|Oct|Nov|Dec)|april|june|august"),
    (DATE, After("in since until during"), r"<MONTH>"),
    (DATE, Nothing, r"(?:1\d|20)\d0<APOSTROPHE>?s|<NTH>(?: |-)century(?: (?:bce?|ad|ce))?"),
    (DATE, After("the ' ’"), r"[2-9]0<APOSTROPHE>?s"),
    (DATE, Nothing, r"(?-i:\d{1,4} (?:BCE?|AD|CE|B\.C|A\.D)|(?:AD|A\.D\.) \d{1,4}|FY(?: |)(?:<YEAR>|\d\d)|Q[1-4])"),
    (DATE, Need::NoUnit, r"(?:19|20)\d\d(?:(?:<DASH>|/)(?:<YEAR>|\d\d))?"),
    (DATE, After(BEFORE_YEAR), r"<YEAR>(?:<DASH><YEAR>)?"),
    (DATE, After(BEFORE_DAY), r"<M>/<D>|<D>/<M>"),
    (DATE, Need::EndAfter(BEFORE_DAY), r"the <D>(?:st|nd|rd|th)"),
    (TIME, Need::EndAfter("at until till"), r"<H>\.[0-5][05]|<WORD_HOUR> (?:<WORD_MINUTES>|to <WORD_HOUR>)|<HOUR>"),
];
