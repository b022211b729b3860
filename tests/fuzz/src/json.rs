//! Mutations that keep JSON well formed, so that inputs reach the code behind the JSON parser.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::mutate_bytes;

/// Boundary values of types and limits, and the values of glTF's enumerations.
const BOUNDARY_VALUES: &[f64] = &[
    -1.0, 0.5, 1e-40, 3e38, -3e38, 1e300, 12.0, 16.0, 255.0, 256.0, 65_536.0, 2e9, 4e9, 1e19, 5120.0, 5121.0, 5122.0,
    5123.0, 5125.0, 5126.0, 9728.0, 9984.0, 9985.0, 9986.0, 33071.0, 33648.0,
];

/// Mutates one to three values of `text`. Mutates bytes instead if it is not JSON, and in 10% of other calls.
pub fn mutate_json(text: &[u8], rng: &mut Rng) -> Vec<u8> {
    let Some(mut root) = serde_json::from_slice::<Value>(text).ok().filter(|_| rng.u8(..10) > 0) else {
        return mutate_bytes(text);
    };
    for _ in 0..rng.usize(1..=3) {
        let donor = select_random_value(&mut root, rng).clone();
        mutate_value(select_random_value(&mut root, rng), donor, rng);
    }
    root.to_string().into_bytes()
}

fn select_random_value<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let child_count = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    if child_count == 0 || rng.u8(..10) == 0 {
        return value;
    }
    let index = rng.usize(..child_count);
    match value {
        Value::Object(members) => select_random_value(members.values_mut().nth(index).unwrap(), rng),
        items => select_random_value(&mut items[index], rng),
    }
}

fn mutate_value(value: &mut Value, donor: Value, rng: &mut Rng) {
    let mutate_string = |text: &str| String::from_utf8_lossy(&mutate_bytes(text.as_bytes())).into_owned();
    match (&mut *value, rng.u8(..10)) {
        (_, 0) => *value = Value::Null,
        (_, 1) => *value = donor,
        (Value::Bool(flag), _) => *flag = !*flag,
        (Value::Number(_), 2..=4) => *value = json!(BOUNDARY_VALUES[rng.usize(..BOUNDARY_VALUES.len())]),
        (Value::Number(_) | Value::Null, _) => *value = json!(rng.u8(..24).min(rng.u8(..24))),
        (Value::String(string), _) => *string = mutate_string(string),
        (Value::Array(items), 2..=4) => items.truncate(rng.usize(..=items.len())),
        (Value::Array(items), _) => items.push(rng.choice(&*items).cloned().unwrap_or(donor)),
        (Value::Object(members), _) => match (donor, rng.choice(&*members)) {
            (Value::Object(donor_members), _) => members.extend(donor_members),
            (_, Some((name, member))) => _ = members.insert(mutate_string(name), member.clone()),
            _ => {}
        },
    }
}
