//! The matrix.
fn main() {}
