//! Parsing: writes records as JSON, then reads them back typed, untyped and damaged.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use workload::{Checksum, Rng};

#[derive(Serialize, Deserialize)]
struct Order {
    id: u32,
    customer: String,
    note: Option<String>,
    status: Status,
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
enum Status {
    Open,
    Shipped { days: u32 },
    Returned(String),
}

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
    price: f64,
    in_stock: bool,
}

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    for _ in 0..60 {
        let orders: Vec<_> = (0..50).map(|_| order(&mut rng)).collect();
        let text = serde_json::to_string_pretty(&orders).unwrap();

        let typed: Vec<Order> = serde_json::from_str(&text).unwrap();
        checksum.bytes(serde_json::to_vec(&typed).unwrap());
        let untyped: Value = serde_json::from_str(&text).unwrap();
        checksum.bytes(untyped.to_string());

        let mut damaged = text.into_bytes();
        let position = rng.within(0..damaged.len() as u32) as usize;
        damaged[position] = rng.pick(b"{]\"\\7x");
        if let Err(error) = serde_json::from_slice::<Vec<Order>>(&damaged) {
            checksum.bytes(error.to_string());
        }
    }
    checksum.finish()
}

fn order(rng: &mut Rng) -> Order {
    Order {
        id: rng.bits(),
        customer: rng.words(2),
        note: (rng.within(0..3) == 0).then(|| format!("\"{}\"\n\u{e9}\u{1}", rng.words(6))),
        status: match rng.within(0..3) {
            0 => Status::Open,
            1 => Status::Shipped {
                days: rng.within(1..30),
            },
            _ => Status::Returned(rng.words(3)),
        },
        items: (0..rng.within(0..6)).map(|_| item(rng)).collect(),
    }
}

fn item(rng: &mut Rng) -> Item {
    Item {
        name: rng.word(),
        price: f64::from(rng.within(1..100_000)) / 100.0,
        in_stock: rng.within(0..2) == 0,
    }
}
