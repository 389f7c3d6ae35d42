//! Runs a CSV file of single scalar instructions: `cargo run --example scalar_conformance CASES.csv`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("the path of a CSV file is missing")?;
    let (case_count, failures) = pto_cosim::scalar::conformance::run_cases(&std::fs::read_to_string(path)?)?;
    failures.iter().for_each(|failure| println!("{failure}"));
    println!("{case_count} cases, {} failures", failures.len());
    if case_count > 0 && failures.is_empty() { Ok(()) } else { Err("the cases did not pass".into()) }
}
