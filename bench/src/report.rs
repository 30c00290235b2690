//! Medians, and the lines that results are printed as.

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub fn figure(name: &str, what: &str, value: f64) {
    let decimals = if value < 100.0 { 2 } else { 0 };
    println!("{name:<12} {what:<58} {value:>10.decimals$}");
}

pub fn verdict(name: &str, what: &str, value: f64, target: Target) {
    let (sign, bound, met) = match target {
        Target::AtLeast(bound) => (">=", bound, value >= bound),
        Target::AtMost(bound) => ("<=", bound, value <= bound),
    };
    let met = if met { "met" } else { "MISSED" };
    println!("{name:<12} {what:<58} {value:>10.2}   target {sign} {bound}: {met}");
}
