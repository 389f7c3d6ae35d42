//! Compares tile storage and memory with element-by-element reference implementations.

use super::dense::TileBuilder;
use super::{Descriptor, Memory, Permission, Shape, bits};
use crate::isa::{DataType, Layout, PeMask};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn make_descriptor(ty: DataType, layout: Layout, valid: (u32, u32), columns: u32) -> Option<Descriptor> {
    let shape = Shape { valid_rows: valid.0, valid_columns: valid.1, columns };
    Descriptor::new(ty, layout, 6, PeMask(1), shape).filter(Descriptor::has_whole_fractals)
}

#[test]
fn element_indices_match_the_specification() {
    // The expected indices are derived from the ASL's index functions, for 4 KiB tiles.
    for (ty, layout, valid, columns, position, expected_index) in [
        (DataType::U32, Layout::Nd, (20, 20), 32, (17, 9), 17 * 32 + 9),
        (DataType::U32, Layout::Dn, (20, 10), 16, (17, 9), 9 * 64 + 17),
        (DataType::U32, Layout::Zn, (20, 20), 32, (17, 10), (4 + 1) * 128 + 2 * 16 + 1),
        (DataType::U32, Layout::Nz, (20, 20), 32, (17, 10), (2 + 1) * 128 + 8 + 2),
        (DataType::U16, Layout::M32, (20, 20), 0, (17, 9), 4 * 64 + 17 * 2 + 1),
        (DataType::U16, Layout::M32, (40, 20), 0, (35, 9), (10 + 4) * 64 + 3 * 2 + 1),
        (DataType::U8, Layout::M16, (10, 20), 0, (3, 18), 2 * 128 + 3 * 8 + 2),
        (DataType::U4X2, Layout::M16, (10, 40), 0, (3, 21), 256 + 3 * 16 + 9),
        (DataType::U16, Layout::N8, (20, 20), 0, (17, 10), (3 + 2) * 64 + 2 * 8 + 1),
    ] {
        assert_eq!(
            make_descriptor(ty, layout, valid, columns).unwrap().compute_index(position.0, position.1),
            expected_index,
            "{layout} {ty}"
        );
    }
}

#[test]
fn tile_builder_stores_elements_and_padding_in_every_layout() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut tile_count = 0;
    while tile_count < 1000 {
        let (ty, layout) = (DataType::ALL[rng.random_range(0..25)], Layout::ALL[tile_count % 7]);
        let valid = (rng.random_range(1..70), rng.random_range(1..36));
        let Some(descriptor) = make_descriptor(ty, layout, valid, 1 << rng.random_range(0..8)) else {
            continue;
        };
        tile_count += 1;
        let width = descriptor.get_element_bits();
        let padding = rng.random_bool(0.5).then(|| rng.random::<u64>() & bits::make_low_mask(width));
        let mut dense = vec![0; descriptor.get_dense_bytes()];
        (0..descriptor.count_valid_elements())
            .for_each(|index| bits::set_element(&mut dense, index, width, rng.random()));

        let tile = TileBuilder::new(descriptor, padding).build_tile(|_| dense.clone());
        assert_eq!(tile.to_dense(0), dense, "{descriptor}");
        assert!(descriptor.is_defined_in(tile.expect_payload(0)), "{descriptor}");
        for index in 0..(descriptor.rows * descriptor.columns) as usize {
            let (row, column) = descriptor.compute_position(index);
            assert_eq!(descriptor.compute_index(row, column), index, "{descriptor}");
            let is_valid = row < valid.0 && column < valid.1;
            let element =
                is_valid.then(|| bits::get_element(&dense, (row * valid.1 + column) as usize, width));
            assert_eq!(tile.element(0, row, column), element.or(padding), "{descriptor} at {row}, {column}");
        }
    }
}

#[test]
fn memory_matches_a_reference_array_across_address_wraparound() {
    const SIZE: usize = 4096;
    let address = |offset: usize| (offset as u64).wrapping_sub(SIZE as u64 / 2);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let (mut memory, mut contents, mut permissions) =
        (Memory::new(), [0; SIZE], [Permission::default(); SIZE]);
    for _ in 0..4000 {
        // A coarse `alignment` makes range bounds coincide with each other and with the top of the address
        // space.
        let alignment = [1, 256][rng.random_range(0..2)];
        let bounds = [(); 2].map(|()| rng.random_range(0..=SIZE) / alignment * alignment);
        let range = bounds[0].min(bounds[1])..bounds[0].max(bounds[1]);
        let (start, length) = (address(range.start), range.len() as u64);
        if rng.random_bool(0.2) {
            let permission = Permission { read: rng.random_bool(0.8), write: rng.random() };
            memory.map_range(start, length, permission);
            permissions[range].fill(permission);
        } else if rng.random_bool(0.2) {
            rng.fill(&mut contents[range.clone()]);
            memory.write(start, &contents[range]);
        } else {
            let (write, mut bytes) = (rng.random(), vec![1; range.len()]);
            let allowed =
                permissions[range.clone()].iter().take_while(|p| if write { p.write } else { p.read });
            assert_eq!(memory.count_permitted_bytes(start, length, write), allowed.count() as u64);
            memory.read(start, &mut bytes);
            assert_eq!(bytes, contents[range]);
        }
    }
}

#[test]
fn full_address_space_mapping_permits_a_wrapping_range() {
    let mut memory = Memory::new();
    memory.map_range(5, u64::MAX, Permission { read: true, write: true });
    assert_eq!(memory.count_permitted_bytes(u64::MAX - 1, 100, true), 6);
    memory.map_range(4, 1, Permission { read: true, write: true });
    assert_eq!(memory.count_permitted_bytes(7, u64::MAX, true), u64::MAX);
    assert_eq!(memory.get_resident_bytes(), 0);
}
