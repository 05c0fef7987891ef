//! The default index: every vector of a scope is compared, at one byte for each of its numbers.

use crate::encoding::sha256;

/// What a vector takes beside its numbers: its slot, its id, and the allocator's share.
const OVERHEAD_BYTES: usize = 128;
/// A margin for rounding. Storing each number in one byte changes a cosine by less than this.
const SLACK: f32 = 0.02;

pub struct Index {
    max_bytes: usize,
    dimensions: usize,
    slots: Vec<Slot>,
}

struct Slot {
    scope: [u8; 16],
    id: Box<str>,
    expires_at: f64,
    vector: Rounded,
}

/// Each number is about `scale` times its byte.
struct Rounded {
    bytes: Box<[i8]>,
    scale: f32,
}

impl Index {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, dimensions: 0, slots: Vec::new() }
    }

    /// Adds a vector. It replaces one with the same id, or else an expired one. If the index is full, it replaces the
    /// one that expires next.
    pub fn add(&mut self, scope: &str, vector: &[f32], id: &str, expires_at: f64, now: f64) {
        let capacity = self.max_bytes / (vector.len() + OVERHEAD_BYTES);
        if vector.len() != self.dimensions {
            // A new length means a new embedding model, so the old vectors are dropped. Room for all slots is reserved
            // now, because a `Vec` that grows is copied.
            self.slots = Vec::new();
            self.slots.reserve_exact(capacity);
            self.dimensions = vector.len();
        }
        let slot = Slot { scope: short(scope), id: id.into(), expires_at, vector: Rounded::of(vector) };
        let is_full = self.slots.len() >= capacity;
        let is_same = |old: &Slot| old.scope == slot.scope && old.id == slot.id;
        let urgency = |old: &Slot| if is_same(old) { f64::NEG_INFINITY } else { old.expires_at };
        match self.slots.iter_mut().min_by(|one, other| urgency(one).total_cmp(&urgency(other))) {
            Some(old) if is_full || urgency(old) <= now => *old = slot,
            _ if is_full => {}
            _ => self.slots.push(slot),
        }
    }

    /// Up to `limit` ids whose cosine may reach `threshold`, the nearest first.
    pub fn search(&self, scope: &str, vector: &[f32], threshold: f32, limit: usize, now: f64) -> Vec<String> {
        let (scope, asked) = (short(scope), Rounded::of(vector));
        let mut best: Vec<(f32, &str)> = Vec::new();
        for slot in
            self.slots.iter().filter(|it| it.scope == scope && now < it.expires_at && vector.len() == self.dimensions)
        {
            let cosine = slot.vector.cosine(&asked);
            if cosine >= threshold - SLACK {
                best.insert(best.partition_point(|it| it.0 >= cosine), (cosine, &slot.id));
                best.truncate(limit);
            }
        }
        best.into_iter().map(|(_, id)| id.into()).collect()
    }
}

impl Rounded {
    fn of(vector: &[f32]) -> Self {
        let largest = vector.iter().fold(0.0, |largest: f32, number| largest.max(number.abs()));
        let bytes: Box<[i8]> = vector.iter().map(|number| (127.0 * number / largest).round() as i8).collect();
        Self { scale: 1.0 / (dot(&bytes, &bytes) as f32).sqrt(), bytes }
    }

    fn cosine(&self, other: &Self) -> f32 {
        dot(&self.bytes, &other.bytes) as f32 * self.scale * other.scale
    }
}

/// Whole numbers may be added in any order, so this compiles to SIMD.
fn dot(one: &[i8], other: &[i8]) -> i32 {
    one.iter().zip(other).map(|(a, b)| i32::from(i16::from(*a) * i16::from(*b))).sum()
}

fn short(scope: &str) -> [u8; 16] {
    sha256(scope.as_bytes()).first_chunk().copied().unwrap_or_default()
}
