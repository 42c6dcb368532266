//! Models chosen and set by name, as the command line and configuration files do.

use ml_core::{Estimator, Result, bail, error};
use ml_data::spelling::quoted;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::tuning::Tuned;
use crate::{Needs, Scale, Task};

/// One entry of the list of models.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ModelInfo {
    /// Its name, as `extra-trees`.
    pub name: &'static str,
    /// What it is for.
    pub task: Task,
    /// What it is, in a line.
    pub about: &'static str,
    /// The name and the documentation of each setting.
    pub fields: &'static [(&'static str, &'static str)],
    /// Gives the default settings, as a JSON object.
    pub defaults: fn() -> Value,
    /// Gives the settings that are worth tuning, from the standard deviation of the target.
    pub(crate) tune: fn(f64) -> Tuned,
}

/// The settings of any model for one task. In JSON they are `"forest"` or `{"forest": {...}}`.
pub trait Family: Estimator + Clone + Serialize {
    /// The models.
    const MODELS: &'static [ModelInfo];

    /// The default settings of the model called `name`.
    fn named(name: &str) -> Result<Self>;

    /// The model's name.
    fn name(&self) -> &'static str;

    /// The preprocessing that the model needs, beyond what its `Accepts` shows.
    fn needs(&self) -> Needs;

    /// Whether it is an ensemble of other listed models.
    fn has_members(&self) -> bool;

    /// Passes a choice of scaling on to an ensemble's members.
    fn scale_members(&mut self, scale: Scale);

    /// The settings, as a JSON object.
    fn settings(&self) -> Value;

    /// The same model with the settings of a JSON object.
    fn with_settings(&self, settings: Value) -> serde_json::Result<Self>;

    /// Changes one setting to a value typed by a person: `50`, `sqrt`, `none`, `[64,64]` or JSON.
    /// Dots in `key` reach into a member, as in `estimator.max_depth`; in a list, by its name or
    /// place, as in `estimators.forest.max_depth` or `estimators.0.max_depth`.
    fn set(&mut self, key: &str, text: &str) -> Result<()> {
        let parse = |settings| self.with_settings(settings);
        *self = changed(&self.settings(), self.name(), key, text, parse)?;
        Ok(())
    }
}

/// As [`Family::set`], for any settings, such as a vectoriser's. `name` stands for them in errors.
pub fn change_setting<S: Serialize + DeserializeOwned>(
    settings: &S,
    name: &str,
    key: &str,
    text: &str,
) -> Result<S> {
    let settings = serde_json::to_value(settings).unwrap_or_default();
    changed(&settings, name, key, text, serde_json::from_value)
}

fn changed<S>(
    settings: &Value,
    name: &str,
    key: &str,
    text: &str,
    parse: impl Fn(Value) -> serde_json::Result<S>,
) -> Result<S> {
    let mut refusal = None;
    for value in readings(text.trim()) {
        let mut settings = settings.clone();
        *find(&mut settings, key, name)? = value;
        match parse(settings) {
            Ok(changed) => return Ok(changed),
            Err(cause) => refusal = refusal.or(Some(cause.to_string())),
        }
    }
    let refusal = refusal.unwrap_or_default().replace("usize", "a whole number, 0 or more");
    let refusal = refusal.replace("u64", "a whole number, 0 or more").replace("f64", "a number");
    bail!(Setting, "{key} cannot be {}: {refusal}", quoted(text))
}

fn find<'a>(settings: &'a mut Value, key: &str, model: &str) -> Result<&'a mut Value> {
    key.split('.').try_fold(settings, |value, part| {
        let part = part.trim().to_lowercase();
        let path = match &*value {
            Value::Array(items) => match Vec::from_iter(places_of(&part, items))[..] {
                [place] => format!("/{place}"),
                _ => format!("/{part}"),
            },
            member => match member_name(member) {
                Some(name) if name != part => format!("/{name}/{part}"),
                _ => format!("/{part}"),
            },
        };
        let known = known_keys(value);
        value.pointer_mut(&path).ok_or_else(|| {
            error!(Setting, "{model} has no setting {}; the settings are {known}", quoted(key))
        })
    })
}

/// The name of a member of an ensemble, which is stored as `{"tree": {...}}`.
fn member_name(value: &Value) -> Option<&str> {
    let (name, settings) = value.as_object().filter(|tagged| tagged.len() == 1)?.iter().next()?;
    settings.is_object().then_some(name)
}

fn places_of(name: &str, members: &[Value]) -> impl Iterator<Item = usize> {
    (0..members.len()).filter(move |&place| member_name(&members[place]) == Some(name))
}

fn known_keys(value: &Value) -> String {
    let place = |(place, item): (usize, _)| match member_name(item) {
        Some(name) => format!("{place} ({name})"),
        None => place.to_string(),
    };
    match member_name(value).map_or(value, |name| &value[name]) {
        Value::Object(fields) => fields.keys().cloned().collect::<Vec<_>>().join(", "),
        Value::Array(items) => items.iter().enumerate().map(place).collect::<Vec<_>>().join(", "),
        _ => "none".into(),
    }
}

/// What `text` may mean, likeliest first. The setting's type decides.
fn readings(text: &str) -> Vec<Value> {
    let json = |text: &str| serde_json::from_str::<Value>(text).ok();
    let lower = text.to_lowercase();
    let mut readings = Vec::from_iter(json(text).or_else(|| json(&lower)));
    if let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
        readings.push(number.into());
        readings
            .extend((number.fract() == 0.0 && number.abs() < 9e15).then(|| (number as i64).into()));
    }
    readings.push(lower.as_str().into());
    readings.extend((lower == "none").then_some(Value::Null));
    let items = lower.trim_matches(['[', ']', '(', ')']).split(',').map(str::trim);
    let list =
        items.filter(|item| !item.is_empty()).map(|item| json(item).unwrap_or_else(|| item.into()));
    let place =
        if readings[0].is_string() && text.contains([',', '[']) { 0 } else { readings.len() };
    readings.insert(place, list.collect());
    readings
}

pub(super) fn unknown<F: Family>(name: &str, task: Task) -> ml_core::Error {
    let known: Vec<&str> = F::MODELS.iter().map(|model| model.name).collect();
    error!(
        Setting,
        "there is no model {} for {task}; the models are {}",
        quoted(name),
        known.join(", ")
    )
}

/// Reads a name, or a name with the settings that differ from its defaults.
pub(super) fn from_json<F: Family>(value: Value) -> Result<F> {
    let (name, changes) = match value {
        Value::String(name) => return F::named(&name),
        Value::Object(tagged) if tagged.len() == 1 => tagged.into_iter().next().unwrap_or_default(),
        _ => Default::default(),
    };
    let Value::Object(changes) = changes else {
        bail!(Setting, "expected a model, as \"tree\" or {{\"tree\": {{\"max_depth\": 3}}}}");
    };
    let model = F::named(&name)?;
    let mut settings = model.settings();
    changes.into_iter().for_each(|(key, value)| settings[key] = value);
    model.with_settings(settings).map_err(|cause| error!(Setting, "{name}: {cause}"))
}
