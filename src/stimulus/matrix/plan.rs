//! Chooses the form, shape and post-processing of a legal matrix block.

use crate::isa::{
    Addend, BlockKind, CONVERSIONS, Command, DataType, Layout, MAX_PE_ROWS, MatrixForm, MatrixOperand,
    MatrixSignature, ParameterSource, PeMask, PeMode, PostProcessing, SharedInputs, TileType, TypeSet,
};
use crate::stimulus::builders::block_builder::BlockBuilder;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::rng::StimulusRng;

/// The number of sources that four `B.IOT`s can bind.
const MAX_LOCAL_SOURCES: usize = 8;
/// The maximum number of valid elements in an existing tile that becomes A.
const MAX_CHAINED_ELEMENTS: usize = 256;

/// Everything about a block except its operands' values and storage.
#[derive(Clone, Copy, Debug)]
pub(super) struct MatrixPlan {
    pub signature: MatrixSignature,
    /// The layout of A, C and D.
    pub layout: Layout,
    pub mode: PeMode,
    /// If `true`, an existing tile or register is used for each operand that it fits.
    pub reuses_operands: bool,
    /// If `true`, the values are at a boundary of the conversion or, without one, of the accumulation.
    pub aims_at_boundary: bool,
    /// A Local operand that must be a view, even if its role does not allow one.
    pub forced_view: Option<MatrixOperand>,
}

/// Returns the types of A and B: usually those of `builder`, and otherwise types that more bins depend on. Half of
/// the conversions need signed integers, and only wide floats reach the limits of the accumulator.
fn choose_input_types(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    builder: &BlockBuilder,
) -> (DataType, DataType) {
    let usable_types = constraints.get_usable_types(builder.block.op);
    let preferred_types: &[_] = match rng.gen_u32_below(100) {
        _ if builder.chain_source.is_some() => &[],
        0..28 => &[DataType::S16, DataType::S8, DataType::S4X2],
        28..45 => &[DataType::Fp32, DataType::Bf16],
        _ => &[],
    };
    let preferred_types =
        usable_types.difference(TypeSet::ALL.difference(TypeSet::from_types(preferred_types)));
    constraints
        .choose_type(rng, preferred_types)
        .zip(constraints.choose_type(rng, preferred_types))
        .unwrap_or_else(|| {
            let is_distinct = usable_types.contains(builder.second_type) && rng.gen_bool(85);
            (builder.block.ty, if is_distinct { builder.second_type } else { builder.block.ty })
        })
}

/// Returns M, N and K. Most blocks are tiny, so that single elements determine the flags, and few are large.
fn gen_dimensions(rng: &mut StimulusRng, has_scales: bool) -> [u32; 3] {
    let gen_each = |limits: [u32; 3], rng: &mut StimulusRng| limits.map(|limit| rng.gen_log_uniform(limit));
    let mut dimensions = match rng.gen_u32_below(1000) {
        0..380 => gen_each([2, 3, 4], rng),
        380..700 => gen_each([12, 12, 12], rng),
        700..980 => {
            // One axis crosses the edges of cells, of scale groups and of any likely multiplier array.
            let (mut dimensions, axis) = (gen_each([3, 4, 4], rng), rng.gen_u32_below(3) as usize);
            let edge = 8 * rng.gen_log_uniform([4, 20, 20][axis]);
            dimensions[axis] = edge.saturating_add_signed(rng.choose_item(&[-3, -1, 0, 0, 1, 2]));
            dimensions
        }
        980..991 => [MAX_PE_ROWS, 40, 40].map(|limit| rng.gen_u32_in_range(4, limit)),
        991..993 => [MAX_PE_ROWS, 64, 128].map(|limit| rng.gen_boundary_biased(limit / 2, limit)),
        _ => {
            let mut dimensions = gen_each([2, 2, 2], rng);
            // The largest D holds 1024 accumulators in a row.
            let (axis, limit) = rng.choose_item(&[(1, 768), (2, 3840)]);
            dimensions[axis] = 256 + rng.gen_log_uniform(limit);
            dimensions
        }
    };
    if has_scales && dimensions[0] + dimensions[1] <= 6 && rng.gen_bool(35) {
        dimensions[2] = rng.gen_u32_in_range(31, 140);
    }
    dimensions[0] = dimensions[0].min(MAX_PE_ROWS);
    dimensions
}

/// Returns legal post-processing for `signature`, whose own `post` is ignored.
fn gen_post_processing(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    signature: &MatrixSignature,
) -> PostProcessing {
    let allows_vectors = constraints.types.contains(DataType::U64);
    let conversions = CONVERSIONS.iter().filter(|conversion| {
        conversion.accumulator_type == signature.accumulator_type
            && constraints.types.contains(conversion.result_type)
            && (allows_vectors || conversion.quant_source != ParameterSource::Vector)
    });
    let conversion_percent = if signature.accumulator_type.is_float() { 45 } else { 75 };
    let conversion = rng.choose_from_iter(conversions).filter(|_| rng.gen_bool(conversion_percent));
    let has_group_max = rng.gen_bool(if signature.columns > 8 { 50 } else { 12 });
    let group_codes = (1..=9).filter(|&group_code| {
        let width = PostProcessing { group_code, ..PostProcessing::default() }.get_group_width();
        has_group_max && signature.columns.div_ceil(width).is_power_of_two()
    });
    let group_code = rng.choose_from_iter(group_codes).unwrap_or(0);
    let has_row_max = rng.gen_bool(30);
    let mut post = PostProcessing {
        quant_mode: conversion.map_or(0, |conversion| conversion.mode),
        relu_mode: if rng.gen_bool(if conversion.is_some() { 50 } else { 30 }) {
            rng.gen_u32_in_range(1, 2 + u32::from(allows_vectors)) as u8
        } else {
            0
        },
        group_code,
        has_row_max,
        has_group_max: group_code != 0,
        has_row_max_input: has_row_max && rng.gen_bool(55),
        uses_magnitudes: (has_row_max || group_code != 0) && rng.gen_bool(45),
        // A Shared tile has a power of two of columns.
        transposes_a: signature.is_shared(MatrixOperand::A)
            && signature.total_rows.is_power_of_two()
            && rng.gen_bool(50),
        transposes_b: signature.is_cooperative() && rng.gen_bool(50),
        has_c_scale: signature.form.allows_c_scale()
            && signature.accumulator_type.is_float()
            && constraints.types.contains(DataType::U8)
            && constraints.allows_layout(Layout::M32)
            && rng.gen_bool(45),
    };
    post.has_row_max_input &=
        MatrixSignature { post, ..*signature }.iter_local_operands().count() <= MAX_LOCAL_SOURCES;
    post
}

impl MatrixPlan {
    /// Returns a plan of `form` with the types of `builder`. Its chain source becomes A if it can.
    pub fn generate(emitter: &mut Emitter, builder: &BlockBuilder, form: MatrixForm) -> Option<Self> {
        let (rng, constraints) = (&mut emitter.rng, emitter.constraints);
        let (a_type, b_type) = choose_input_types(rng, constraints, builder);
        let chained_a = builder.chain_source.map(|source| source.descriptor).filter(|tile| {
            tile.ty == TileType::Data(a_type)
                && matches!(tile.layout, Layout::M16 | Layout::M32)
                && tile.valid_rows <= if form.is_vector { 1 } else { MAX_PE_ROWS }
                && tile.count_valid_elements() <= MAX_CHAINED_ELEMENTS
        });
        let shared_inputs = match rng.gen_u32_below(100) {
            _ if a_type == DataType::HiF4X2 => SharedInputs::Both,
            choice if b_type == DataType::HiF4X2 => SharedInputs::ALL[1 + choice as usize % 2],
            _ if form.is_vector || !constraints.allows_shared || chained_a.is_some() => SharedInputs::None,
            0..55 => SharedInputs::None,
            55..75 => SharedInputs::Right,
            _ => SharedInputs::Both,
        };
        let has_scales = form.get_scale_format(a_type).or(form.get_scale_format(b_type)).is_some();
        let [mut total_rows, mut columns, mut depth] = gen_dimensions(rng, has_scales);
        if shared_inputs != SharedInputs::None {
            [columns, depth] = [columns, depth].map(|length| 1 << (length + length / 3).ilog2());
            // A view has at least 128 bytes, so PEs can view different scales only if there are that many.
            if form.get_scale_format(b_type).is_some() && rng.gen_bool(15) {
                (total_rows, columns, depth) = (32, 128, 1);
            } else if total_rows > 16 || columns * depth <= 16 && rng.gen_bool(35) {
                total_rows = rng.choose_item(&[16, 32, 48, 64, 96, 128]);
            }
        } else if let Some(tile) = chained_a {
            (total_rows, depth, columns) = (tile.valid_rows, tile.valid_columns, columns.min(8));
        }
        let signature = MatrixSignature {
            form,
            a_type,
            b_type,
            accumulator_type: form.find_input_class(a_type)?.0,
            post: PostProcessing::default(),
            shared_inputs,
            total_rows: if form.is_vector { 1 } else { total_rows },
            columns,
            depth,
        };
        let mode = if signature.is_cooperative() { PeMode::ALL } else { builder.block.mode };
        let layout =
            chained_a.map_or_else(|| rng.choose_item(&[Layout::M16, Layout::M32]), |tile| tile.layout);
        let mut plan = Self {
            signature,
            layout,
            mode,
            reuses_operands: chained_a.is_some(),
            aims_at_boundary: false,
            forced_view: None,
        };
        plan.signature.post = gen_post_processing(rng, constraints, &signature);
        plan.with_legal_layout(constraints)
    }

    /// Returns the plan with the layout of D that the signature and `constraints` require, if there is one.
    pub fn with_legal_layout(self, constraints: &Constraints) -> Option<Self> {
        let signature = &self.signature;
        let smallest = if signature.get_pe_rows() <= 16 { Layout::M16 } else { Layout::M32 };
        let is_implied =
            signature.is_shared(MatrixOperand::A) && signature.form.addend != Addend::Accumulator;
        let is_legal = |&layout: &Layout| {
            constraints.allows_layout(layout) && (layout == smallest || layout == Layout::M32 && !is_implied)
        };
        Some(Self { layout: [self.layout, Layout::M16, Layout::M32].into_iter().find(is_legal)?, ..self })
    }

    /// Returns a plan with the same inputs, which usually accumulates onto this plan's result.
    pub fn generate_successor(self, emitter: &mut Emitter) -> Option<Self> {
        let (rng, constraints, mut signature) = (&mut emitter.rng, emitter.constraints, self.signature);
        let addend = rng.choose_item(&[Addend::Accumulator, Addend::Accumulator, Addend::Bias, Addend::None]);
        let op = BlockKind::Matrix(MatrixForm { addend, ..signature.form });
        if constraints.get_usable_types(op) != TypeSet::NONE
            && constraints.get_weight(op, signature.a_type) > 0.0
        {
            signature.form.addend = addend;
        }
        let PostProcessing { transposes_a, transposes_b, .. } = signature.post;
        signature.post = PostProcessing {
            transposes_a,
            transposes_b,
            ..gen_post_processing(rng, constraints, &signature)
        };
        Self { signature, reuses_operands: true, ..self }.with_legal_layout(constraints)
    }

    pub fn make_start_command(&self) -> Command {
        Command::StartMatrix(self.signature.form, self.signature.a_type)
    }

    /// Returns the PEs that have rows.
    pub fn get_active_pes(&self) -> PeMask {
        self.signature.get_active_pes(self.mode.to_mask())
    }
}
