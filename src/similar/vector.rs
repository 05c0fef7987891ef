//! The vectors that `embed` gives.

const MAX_DIMENSIONS: usize = 8192;
/// Sums in 32 bits stay just below 1 for two equal vectors, which a threshold of 1 has to take.
const ROUNDING: f64 = 1e-6;

/// The vector at length 1. `None` if it has no direction, too many numbers, or one that is not finite.
pub fn unit(vector: &[f32]) -> Option<Vec<f32>> {
    let length = dot(vector, vector).sqrt();
    let is_sound = vector.len() <= MAX_DIMENSIONS && length.is_finite() && length > 0.0;
    is_sound.then(|| vector.iter().map(|number| (f64::from(*number) / length) as f32).collect())
}

/// Of two vectors at length 1. `None` if they come from different models.
pub fn cosine(one: &[f32], other: &[f32]) -> Option<f32> {
    (one.len() == other.len()).then(|| (dot(one, other) + ROUNDING) as f32)
}

fn dot(one: &[f32], other: &[f32]) -> f64 {
    one.iter().zip(other).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum()
}
