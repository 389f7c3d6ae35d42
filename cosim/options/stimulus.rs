//! The command-line constraints of the stimulus generator.

use anyhow::{Context, Result};
use pto_cosim::profile::Units;
use pto_cosim::stimulus::Options;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Stimulus")]
pub struct StimulusArgs {
    /// Use only these operations, such as TLOAD,TSTORE,TADD
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    ops: Option<Vec<String>>,
    /// Use only these element types, such as U32,FP16
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    types: Option<Vec<String>>,
    /// Use only these tile layouts, such as ND,NZ
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    layouts: Option<Vec<String>>,
    /// Use only these optional units: matrix, indexed or none
    #[arg(long, value_name = "NAMES", value_parser = parse_units)]
    units: Option<Units>,
    /// Use no Shared tiles
    #[arg(long)]
    no_shared: bool,
    /// Use only tiles of this size or range of sizes, such as 64KB or 128B..4KB
    #[arg(long, value_name = "RANGE", value_parser = parse_sizes)]
    sizes: Option<(u32, u32)>,
    /// Multiply how often operations, types or sizes are chosen, such as TADD=4,FP16=0.5,64KB=10
    #[arg(long, value_name = "NAME=WEIGHT", value_delimiter = ',', value_parser = parse_weight)]
    weights: Vec<(String, f64)>,
    /// The fraction of operations, from 0 to 1, that are first issued with an injected rule violation
    #[arg(long, value_name = "RATE")]
    fault_rate: Option<f64>,
    /// The average number of blocks in a random test
    #[arg(long, value_name = "N")]
    blocks: Option<u32>,
}

fn parse_bytes(text: &str) -> Result<u32> {
    let upper = text.trim().to_ascii_uppercase();
    let units = [("KIB", 1024), ("KB", 1024), ("K", 1024), ("B", 1), ("", 1)];
    let parse = |(unit, scale)| upper.strip_suffix(unit)?.trim().parse::<u32>().ok()?.checked_mul(scale);
    units.into_iter().find_map(parse).with_context(|| format!("`{text}` is not a size such as 128B or 4KB"))
}

fn parse_sizes(text: &str) -> Result<(u32, u32)> {
    let (min_size, max_size) = text.split_once("..").unwrap_or((text, text));
    Ok((parse_bytes(min_size)?, parse_bytes(max_size)?))
}

fn parse_units(text: &str) -> Result<Units> {
    Ok(Units::from_names(text.split(',').map(str::trim).filter(|name| !name.eq_ignore_ascii_case("none")))?)
}

fn parse_weight(text: &str) -> Result<(String, f64)> {
    let (name, weight) = text.split_once('=').context("expected NAME=WEIGHT")?;
    let weight = weight.trim().parse().ok().with_context(|| format!("`{weight}` is not a number"))?;
    Ok((name.trim().to_owned(), weight))
}

impl StimulusArgs {
    /// Returns `config` with these flags applied to its `[stimulus]` table.
    pub fn override_config(&self, mut config: super::Config) -> Result<super::Config> {
        config.design.units = self.units.or(config.design.units);
        config.file_stimulus = Some(config.stimulus.clone());
        self.override_options(&mut config.stimulus).map(|()| config)
    }

    /// Overrides `options`, which come from the TOML file, with these flags, and validates the result.
    pub fn override_options(&self, options: &mut Options) -> Result<()> {
        let lists = [
            (&self.ops, &mut options.operations),
            (&self.types, &mut options.types),
            (&self.layouts, &mut options.layouts),
        ];
        for (flag, list) in lists {
            if let Some(names) = flag {
                *list = names.iter().map(|name| name.trim().to_owned()).collect();
            }
        }
        for (name, weight) in &self.weights {
            options.weights.retain(|other, _| !other.eq_ignore_ascii_case(name));
            options.weights.insert(name.clone(), *weight);
        }
        options.shared &= !self.no_shared;
        (options.min_bytes, options.max_bytes) = self.sizes.unwrap_or((options.min_bytes, options.max_bytes));
        options.fault_rate = self.fault_rate.unwrap_or(options.fault_rate);
        options.blocks = self.blocks.unwrap_or(options.blocks);
        options.validate().context("invalid stimulus options")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::{Args, Command, FromArgMatches};

    fn parse_options(file: &str, flags: &str) -> Result<Options> {
        let command = StimulusArgs::augment_args(Command::new("run").no_binary_name(true));
        let args = StimulusArgs::from_arg_matches(&command.try_get_matches_from(flags.split(' '))?)?;
        let mut options = Options::from_toml(file)?;
        args.override_options(&mut options).map(|()| options)
    }

    #[test]
    fn flags_override_only_their_own_toml_keys() {
        let file = "types = ['U8']\nblocks = 9\nweights = { tadd = 2, U8 = 3 }";
        let flags = "--types U32,fp16 --sizes 256B..4KB --weights TADD=5 --no-shared --fault-rate 0";
        let expected = "types = ['U32', 'fp16']\nblocks = 9\nweights = { TADD = 5, U8 = 3 }\n\
                        min_bytes = 256\nmax_bytes = 4096\nshared = false\nfault_rate = 0";
        assert_eq!(parse_options(file, flags).unwrap(), Options::from_toml(expected).unwrap());
    }

    #[test]
    fn rejects_invalid_flags_with_cause() {
        let cases = [
            ("--sizes big", "not a size"),
            ("--sizes 3KB", "power of two"),
            ("--weights TADD", "NAME=WEIGHT"),
            ("--ops TADD", "needs TLOAD"),
        ];
        for (flags, cause) in cases {
            let error = format!("{:#}", parse_options("", flags).unwrap_err());
            assert!(error.contains(cause), "{flags} gave: {error}");
        }
    }
}
