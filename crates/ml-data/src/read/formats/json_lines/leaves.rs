//! The named values in one JSON object.

use std::borrow::Cow;
use std::fmt;

use ml_core::{Result, error};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

pub(super) enum Leaf<'a> {
    /// A number with a point or an exponent.
    Decimal(f64),
    Other(&'a dyn fmt::Display),
}

type Visit<'a> = dyn FnMut(&str, Leaf<'_>) + 'a;

/// Visits the name and the value of each leaf of the object on a line. Names are built in `path`.
pub(super) fn visit(
    number: u32,
    line: &str,
    path: &mut String,
    visit: &mut Visit<'_>,
) -> Result<()> {
    let line = without_nan(line);
    let mut parser = serde_json::Deserializer::from_str(&line);
    let parsed = de::Deserializer::deserialize_map(&mut parser, Leaves { path, visit });
    parsed.and_then(|()| parser.end()).map_err(|cause| {
        let cause = cause.to_string().replace("line 1 column", "character");
        error!(Data, "line {number}: expected one JSON object on each line: {cause}")
    })
}

/// With `null` for each `NaN` outside a string: Python writes those, though JSON has none.
fn without_nan(line: &str) -> Cow<'_, str> {
    if !line.contains("NaN") {
        return line.into();
    }
    let (mut mended, mut rest, mut in_string) = (Vec::new(), line.as_bytes(), false);
    loop {
        let (len, new): (usize, &[u8]) = match rest {
            [] => return String::from_utf8(mended).expect("only ASCII was changed").into(),
            [b'\\', _, ..] => (2, &rest[..2]),
            [b'N', b'a', b'N', ..] if !in_string => (3, b"null"),
            _ => (1, &rest[..1]),
        };
        in_string ^= new == b"\"";
        mended.extend(new);
        rest = &rest[len..];
    }
}

struct Leaves<'a, 'v> {
    path: &'a mut String,
    visit: &'a mut Visit<'v>,
}

impl Leaves<'_, '_> {
    fn leaf<E>(self, leaf: Leaf<'_>) -> Result<(), E> {
        (self.visit)(self.path, leaf);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Leaves<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

/// A key, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Leaves<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let len = self.path.len();
        while let Some(Key(key)) = object.next_key()? {
            self.path.extend((len > 0).then_some('.'));
            self.path.push_str(&key);
            object.next_value_seed(Leaves { path: self.path, visit: self.visit })?;
            self.path.truncate(len);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        let list = Value::deserialize(de::value::SeqAccessDeserializer::new(list))?;
        self.leaf(Leaf::Other(&list))
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.leaf(Leaf::Other(&""))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.leaf(Leaf::Other(&flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.leaf(Leaf::Other(&number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.leaf(Leaf::Other(&number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.leaf(Leaf::Decimal(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.leaf(Leaf::Other(&text))
    }
}
