use super::reachability::{SIGN_SYMBOLS, TABLE};
use super::{Boundary, BoundarySet, Function, Kernel, Operands, Position, Region, Solver};
use crate::isa::DataType::{self, Bf16, E8m0, Fp16, Fp32, Fp64, S32, U8};
use crate::isa::Flags;
use crate::numeric::{RoundingControl, is_well_formed};

fn make_kernel(function: Function, source_type: DataType, result_type: DataType) -> Kernel {
    Kernel { function, source_type, result_type }
}

fn add_classes(sets: &mut [BoundarySet; 2], kernel: Kernel, cases: impl IntoIterator<Item = Operands>) {
    for class in cases.into_iter().map(|operands| kernel.classify_case(operands)) {
        let set = &mut sets[usize::from(class.negative)];
        *set = set.union(class.boundaries);
    }
}

fn format_table_line(kernel: Kernel, sets: [BoundarySet; 2]) -> String {
    let get_symbol = |boundary| {
        let [positive, negative] = sets.map(|set| usize::from(set.contains(boundary)));
        char::from(SIGN_SYMBOLS[positive + 2 * negative])
    };
    format!("{} {kernel}", String::from_iter(Boundary::ALL.map(get_symbol)))
}

/// Returns the classes that `kernel` hits: with all operands if they are few, else with the solver's cases and
/// a search for each class that the table lacks.
fn search_classes(kernel: Kernel) -> [BoundarySet; 2] {
    let mut sets = [BoundarySet::default(); 2];
    let (width, source_count) = (kernel.source_type.get_bit_width(), kernel.function.count_sources() as u32);
    let max_width = if kernel.function.is_conversion() { 8 } else { 16 };
    if width * source_count <= max_width && kernel.function != Function::Dequantize {
        let cases = (0..1u64 << (width * source_count)).map(|bits| [bits % (1 << width), bits >> width, 0]);
        add_classes(&mut sets, kernel, cases.filter(|case| is_well_formed(kernel.source_type, case[0])));
        return sets;
    }
    let mut solver = Solver::new(kernel, 0);
    add_classes(&mut sets, kernel, solver.solve_nearest_cases());
    let effort: u32 = std::env::var("PTO_BOUNDARY_EFFORT").map_or(1, |text| text.parse().unwrap());
    let attempt_count = effort * if kernel.function == Function::Convert { 4 } else { 20 };
    for boundary in Boundary::ALL.into_iter().filter(|boundary| boundary.has_finite_result()) {
        for negative in [false, true] {
            if !sets[usize::from(negative)].contains(boundary) {
                add_classes(&mut sets, kernel, solver.solve_class(boundary, negative, true, attempt_count));
            }
        }
    }
    sets
}

/// `PTO_BOUNDARY_EFFORT` multiplies the number of attempts for each class that the table lacks.
#[test]
fn reachability_table_matches_the_search() {
    let mut table_lines = TABLE.lines();
    let lines =
        Kernel::list_all().into_iter().map(|kernel| format_table_line(kernel, search_classes(kernel)));
    let differing_lines: Vec<_> = lines.filter(|line| table_lines.next() != Some(line)).collect();
    assert!(differing_lines.is_empty(), "reachable.txt needs these lines:\n{}", differing_lines.join("\n"));
    assert_eq!(table_lines.next(), None);
}

#[test]
fn solver_hits_every_reachable_class_with_legal_operands() {
    for (seed, kernel) in (1..).zip(Kernel::list_all()) {
        let (cases, mut sets) = (Solver::new(kernel, seed).solve_nearest_cases(), Default::default());
        let mut sources = cases.iter().flat_map(|case| &case[..kernel.function.count_sources()]);
        assert!(sources.all(|&bits| is_well_formed(kernel.source_type, bits)), "{kernel}");
        add_classes(&mut sets, kernel, cases);
        assert_eq!(
            format_table_line(kernel, sets),
            format_table_line(kernel, kernel.get_reachable_classes())
        );
    }
}

#[test]
fn classifier_locates_known_results() {
    use {Function::*, Position::*, Region::*};
    let cases = [
        (make_kernel(Convert, Fp32, Fp16), [0x387f_e000, 0, 0], LargestSubnormal, Tie, false),
        (make_kernel(Convert, Fp32, Fp16), [0x387f_f000, 0, 0], LargestSubnormal, ThreeQuarters, false),
        (make_kernel(Convert, Fp32, Fp16), [0x477f_f000, 0, 0], Limit, Tie, false),
        (make_kernel(Convert, Fp32, Bf16), [0x3f80_8001, 0, 0], Even, AboveTie, false),
        (make_kernel(Convert, Fp32, S32), [0xcf00_0000, 0, 0], Limit, Exact, true),
        (make_kernel(Convert, Fp32, S32), [0x4f00_0000, 0, 0], AboveLimit, Exact, false),
        (make_kernel(Convert, Fp32, U8), [0xbf00_0000, 0, 0], Limit, Tie, true),
        (make_kernel(Convert, Fp32, E8m0), [0x3fb5_04f3, 0, 0], Even, BelowTie, false),
        (make_kernel(Convert, Fp32, E8m0), [0x3fb5_04f4, 0, 0], Even, AboveTie, false),
        (make_kernel(Mul, Fp32, Fp32), [0x007f_ffff, 0x3f80_0001, 0], LargestSubnormal, BelowNext, false),
        (make_kernel(Div, Fp16, Fp16), [0x0001, 0xc000, 0], Zero, Tie, true),
        (make_kernel(Add, Fp16, Fp16), [0x3fff, 0x1000, 0], Carry, Tie, false),
    ];
    for (kernel, operands, region, position, negative) in cases {
        let class = kernel.classify_case(operands);
        assert!(class.boundaries.contains(Boundary::Result(region, position)), "{kernel} {operands:x?}");
        assert_eq!(class.negative, negative, "{kernel} {operands:x?}");
    }
}

#[test]
fn classes_determine_the_flags_of_arithmetic() {
    use {Position::*, Region::*};
    let expectations = [
        (Zero, Tie, Flags::UF | Flags::NX),
        (LargestSubnormal, Exact, Flags::default()),
        (LargestSubnormal, AboveTie, Flags::UF | Flags::NX),
        (LargestSubnormal, ThreeQuarters, Flags::NX),
        (Even, AboveExact, Flags::NX),
        (Limit, BelowTie, Flags::NX),
        (Limit, AboveTie, Flags::OF | Flags::NX),
    ];
    let is_rounded_once =
        |kernel: &Kernel| !kernel.function.is_conversion() && kernel.function != Function::ExpDif;
    for kernel in Kernel::list_all().into_iter().filter(is_rounded_once) {
        for operands in Solver::new(kernel, 3).solve_varied_cases() {
            let (class, flags) = (
                kernel.classify_case(operands),
                kernel.evaluate_case(operands, RoundingControl::ARITHMETIC).1,
            );
            for (region, position, expected) in expectations {
                if class.boundaries.contains(Boundary::Result(region, position)) {
                    assert_eq!(flags, expected, "{kernel} {operands:x?}");
                }
            }
        }
    }
}

#[test]
fn nearest_cases_have_far_sticky_bits_that_vary_with_the_seed() {
    for function in [Function::Add, Function::Mul, Function::Fma, Function::Div, Function::Sqrt] {
        let kernel = make_kernel(function, Fp32, Fp32);
        let cases = Solver::new(kernel, 1).solve_nearest_cases();
        let has_far_sticky_bit = |&operands: &Operands| {
            let class = kernel.classify_case(operands);
            let is_near_tie =
                |region| class.boundaries.contains(Boundary::Result(region, Position::AboveTie));
            class.distance < 1 << (128 - 16) && (is_near_tie(Region::Even) || is_near_tie(Region::Odd))
        };
        assert!(cases.iter().any(has_far_sticky_bit), "{kernel}");
    }
    let kernel = make_kernel(Function::Mul, Fp64, Fp64);
    assert_eq!(Solver::new(kernel, 1).solve_varied_cases(), Solver::new(kernel, 1).solve_varied_cases());
    assert_ne!(Solver::new(kernel, 1).solve_varied_cases(), Solver::new(kernel, 2).solve_varied_cases());
}
