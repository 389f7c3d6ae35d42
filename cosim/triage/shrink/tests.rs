//! Tests of the shrinker's rewrites, on the model alone.

use super::*;
use crate::options::Config;
use pto_cosim::model::Tile;
use pto_cosim::vector::parse_tests;

#[test]
fn minimization_tries_no_candidate_after_deadline() {
    let make_deadline = |time_limit| Deadline { start_time: Instant::now(), time_limit };
    let items: Vec<_> = (0..100).collect();
    let minimized =
        minimize_items(items.clone(), make_deadline(Duration::MAX), |rest| Ok(rest.contains(&42)));
    assert_eq!(minimized.unwrap(), [42]);
    let unchanged =
        minimize_items(items.clone(), make_deadline(Duration::ZERO), |_| panic!("tried a candidate"));
    assert_eq!(unchanged.unwrap(), items);
}

fn parse_steps(program: &str) -> Vec<Step> {
    parse_tests("case.s".as_ref(), program.as_bytes()).unwrap()[0].iter_steps().cloned().collect()
}

/// Runs `steps`, none of which may fault, and returns the last tile that they write.
fn compute_last_result(steps: &[Step]) -> Tile {
    let mut model = Model::new();
    let results = steps.iter().filter_map(|step| {
        let retire = model.step(step).unwrap();
        assert_eq!(retire.fault, None, "{step:?}");
        Some(retire.commit?.destinations.first()?.written.clone())
    });
    results.last().unwrap()
}

#[test]
fn gather_keeps_its_result_without_the_scatter_and_the_parent_of_its_view() {
    let steps = parse_steps(
        ".map 0 0x200 rw; .mem 0 U8 3 2 1 0 9 9 9 9 1 3 0 2; .gpr a0 0x100
        BSTART.TLOAD U8; B.DATR ND2M32; B.DIM LB0, 12; B.DIM LB1, 1; B.IOT mask=1000, last, ->t<512B>; BSTOP
        BSTART.TLOAD U8; B.DIM LB0, 4; B.IOT mask=1000, last, ->t<128B>; BSTOP
        BSTART.MSCATTER U8; B.DIM LB0, 4; B.IOR [a0]; B.IOT t#1, t#2, mask=1000, last; B.SUBVIEW 1, zero, 2, 128B; BSTOP
        BSTART.MGATHER U8; B.DIM LB0, 4; B.IOR [a0]; B.IOT t#2, mask=1000, last, ->u<128B>; B.SUBVIEW 0, zero, 0, 128B; BSTOP",
    );
    let dataflow = Dataflow::from_steps(&RunSetup::new(None, 1, &Config::default()), &steps).unwrap();
    let reduced = dataflow.build_steps(&[dataflow.len() - 1], None).unwrap();
    assert_eq!(count_blocks(Model::new(), &reduced), 2);
    // The scatter leaves 1 3 0 2 in memory, and the gather reverses that.
    let result = compute_last_result(&reduced);
    assert_eq!([0, 1, 2, 3].map(|column| result.element(0, 0, column)), [2, 0, 3, 1].map(Some));
}

#[test]
fn peer_move_of_a_view_stays_legal_on_one_pe_and_at_half_the_size() {
    let steps = parse_steps(
        ".map 0 0x200 r; .mem 0 U8 0..15
        BSTART.TLOAD U8; B.DATR ND2M32; B.DIM LB0, 16; B.DIM LB1, 1; B.IOT mask=1111, last, ->t<1KB>; BSTOP
        BSTART.GMOV U8; B.IOT t#1, mask=1111, last, ->u<256B>; B.SUBVIEW 0, zero, 1, 256B; BSTOP",
    );
    let result =
        compute_last_result(&halve_sizes(&narrow_blocks(Model::new(), &steps, 2, is_peer_move), 2, true));
    assert_eq!(
        (result.descriptor.mask, result.descriptor.size_code, result.element(2, 0, 0)),
        (PeMask(4), 1, Some(4))
    );
}
