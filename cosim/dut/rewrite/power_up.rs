//! Makes each variable's power-up value a function of the seed and of its hierarchical name and indices.
//!
//! Verilator 5.006 draws the values from one sequence, so they depend on which variables a build keeps, and
//! 5.052 gives every element of an array the same value. Each call of a `VL_*RAND_RESET_*` function is replaced
//! by a call that takes the variable's key.

use super::is_function_header;

/// The base of the polynomial hash of a name. It equals `pto::hash_base` in `power_up.h`. A polynomial lets the
/// instance's part of a name be hashed at run time and the rest here, wherever inlining divides the name.
const HASH_BASE: u64 = 0x9e37_79b9_7f4a_7c15;
const CALL_MARKER: &str = "RAND_RESET_";

/// Rewrites every power-up call in `text`. `is_slow` is `true` for code that runs once; other code
/// initializes only automatic variables, whose keys omit the instance so that no name is hashed in each
/// cycle.
pub fn assign_variable_keys(text: &str, is_slow: bool) -> String {
    let mut output = String::with_capacity(text.len());
    for function in split_functions(text) {
        let (header, body) = function.split_at(function.find('\n').map_or(0, |index| index + 1));
        let has_instance = is_slow && header.contains("* vlSelf") && body.contains(CALL_MARKER);
        output += header;
        if has_instance {
            output +=
                "    const uint64_t pto_instance = pto::hash_name(pto::get_instance_name(vlSelf, 0));\n";
        }
        let mut rest = body;
        while let Some(marker) = rest.find(CALL_MARKER) {
            let (start, end, replacement) =
                rewrite_call(rest, marker, has_instance).unwrap_or((marker + 1, marker + 1, String::new()));
            output += &rest[..start];
            output += &replacement;
            rest = &rest[end..];
        }
        output += rest;
    }
    output
}

/// Splits `text` before each function header.
fn split_functions(text: &str) -> Vec<&str> {
    let (mut functions, mut start, mut offset) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if is_function_header(line) {
            functions.push(&text[start..offset]);
            start = offset;
        }
        offset += line.len();
    }
    functions.push(&text[start..]);
    functions
}

/// Returns the range of the call whose name has `CALL_MARKER` at offset `marker`, and its replacement.
fn rewrite_call(text: &str, marker: usize, has_instance: bool) -> Option<(usize, usize, String)> {
    let start = ["VL_", "VL_SCOPED_"].iter().find_map(|prefix| text[..marker].strip_suffix(prefix))?.len();
    let open = marker + text[marker..].find('(')?;
    let mut depth = 0;
    let close = open
        + text[open..].find(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0
        })?;
    let mut arguments = text[open + 1..close].split(',').map(str::trim);
    let bit_count: u32 = arguments.next()?.parse().ok()?;
    let is_wide = text[..open].ends_with('W');
    let target = if is_wide {
        arguments.next()?.to_owned()
    } else {
        let statement = text[..start].rsplit([';', '{', '}']).next()?;
        let lines = statement.lines().map(str::trim).filter(|line| !line.starts_with("//"));
        lines.collect::<String>().split_once('=')?.0.trim().to_owned()
    };
    // 5.006 fills a numbered temporary, and then copies it to the variable that holds an assigned X.
    let is_temporary = is_wide && target.starts_with("__Vtemp");
    let key = format_key(if is_temporary { find_x_variable(&text[close..])? } else { &target }, has_instance);
    let replacement = match target.rsplit_once("[__Vi").filter(|_| target.ends_with(']')) {
        Some((array, _)) => {
            let stride = get_index_multiplier(target.matches('[').count());
            format!("PTO_POWER_UP_ARRAY({bit_count}, {array}, {key}, {stride:#x}ULL)")
        }
        None if is_wide => format!("PTO_POWER_UP_W({bit_count}, {target}, {key})"),
        None => format!("PTO_POWER_UP_{}({bit_count}, {key})", if bit_count > 32 { 'Q' } else { 'I' }),
    };
    Some((start, close + 1, replacement))
}

/// Returns the first variable in `text` that Verilator made for an assigned X.
fn find_x_variable(text: &str) -> Option<&str> {
    let is_delimiter = |character: char| character.is_whitespace() || "[(),;".contains(character);
    text.split(is_delimiter).find(|word| word.contains("__Vxrand"))
}

/// Returns the C++ expression for the key of `variable`, such as `vlSelf->top__DOT__ram[__Vi0]`.
fn format_key(variable: &str, has_instance: bool) -> String {
    let member = variable.strip_prefix("vlSelf->").or(variable.strip_prefix("vlSelfRef."));
    let (mut name, mut index_terms) = (String::from("."), String::new());
    for (dimension, part) in member.unwrap_or(variable).split('[').enumerate() {
        let (index, suffix) = part.split_once(']').unwrap_or(("", part));
        name += suffix;
        if !index.is_empty() {
            let multiplier = get_index_multiplier(dimension);
            index_terms += &format!(" + uint64_t({index}) * {multiplier:#x}ULL");
        }
    }
    let name = decode_name(&name);
    let hash = name.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(HASH_BASE).wrapping_add(byte.into()));
    if has_instance && member.is_some() {
        let scale = HASH_BASE.wrapping_pow(name.len() as u32);
        format!("pto_instance * {scale:#x}ULL + {hash:#x}ULL{index_terms}")
    } else {
        format!("{hash:#x}ULL{index_terms}")
    }
}

/// Returns the odd number by which the key grows with each index of array dimension `dimension`, from 1.
fn get_index_multiplier(dimension: usize) -> u64 {
    HASH_BASE.wrapping_pow(1000 + dimension as u32)
}

/// Converts a C++ member name to the hierarchical name that Verilator gives an instance that is not inlined.
fn decode_name(encoded: &str) -> String {
    const ESCAPES: [(&str, &str); 5] =
        [("__PVT__", ""), ("__DOT__", "."), ("__BRA__", "["), ("__KET__", "]"), ("__05F", "_")];
    let name = ESCAPES.iter().fold(encoded.to_owned(), |name, (from, to)| name.replace(from, to));
    if !name.contains("__Vfunc_") && !name.contains("__Vtask_") {
        return name;
    }
    // The variables of an inlined call, like `__Vfunc_add__12__sum`, are numbered across the whole DUT.
    name.split("__").filter(|part| part.parse::<u32>().is_err()).collect::<Vec<_>>().join("__")
}
