//! Gives any module DWARF: a line for each instruction, and a variable for each local.

use gimli::constants as dw;
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, Expression, LineProgram, LineString, Sections,
};
use wasm_encoder::{CustomSection, Section};
use wasmparser::{Parser, ValidPayload, Validator, WasmFeatures};

use super::code_range;

/// The lowest entries of the operand stack are variables too.
const STACK_ENTRIES: u32 = 2;

/// `line` gives the line of the instruction at an offset of the module.
pub fn with_dwarf(wasm: &[u8], version: u16, line: impl Fn(usize) -> u64) -> Vec<u8> {
    let encoding = gimli::Encoding {
        address_size: 4,
        format: gimli::Format::Dwarf32,
        version,
    };
    let text = |text: &str| LineString::String(text.into());
    let mut dwarf = DwarfUnit::new(encoding);
    let unit = &mut dwarf.unit;
    let mut lines = LineProgram::new(
        encoding,
        Default::default(),
        text("/"),
        None,
        text("a.wat"),
        None,
    );
    let file = lines.add_file(text("a.wat"), lines.default_directory(), None);
    let number = unit.add(unit.root(), dw::DW_TAG_base_type);
    unit.get_mut(number)
        .set(dw::DW_AT_byte_size, AttributeValue::Udata(8));

    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let code_start = code_range(wasm).start;
    for payload in Parser::new(0).parse_all(wasm) {
        let ValidPayload::Func(func, body) = validator.payload(&payload.unwrap()).unwrap() else {
            continue;
        };
        let (range, name) = (body.range(), format!("f{}", func.index));
        let start = Address::Constant((range.start - code_start) as u64);
        lines.begin_sequence(Some(start));
        for operator in body
            .get_operators_reader()
            .unwrap()
            .into_iter_with_offsets()
        {
            let (offset, row) = (operator.unwrap().1, lines.row());
            (row.address_offset, row.file, row.line) =
                ((offset - range.start) as u64, file, line(offset));
            lines.generate_row();
        }
        lines.end_sequence(range.len() as u64);

        let function = unit.add(unit.root(), dw::DW_TAG_subprogram);
        let entry = unit.get_mut(function);
        entry.set(dw::DW_AT_name, AttributeValue::String(name.into()));
        entry.set(dw::DW_AT_low_pc, AttributeValue::Address(start));
        entry.set(dw::DW_AT_high_pc, AttributeValue::Udata(range.len() as u64));
        let mut locals = func.into_validator(Default::default());
        locals.read_locals(&mut body.get_binary_reader()).unwrap();
        for index in 0..locals.len_locals() + STACK_ENTRIES {
            let mut location = Expression::new();
            match index.checked_sub(locals.len_locals()) {
                Some(entry) => location.op_wasm_stack(entry),
                None => location.op_wasm_local(index),
            }
            location.op(dw::DW_OP_stack_value);
            let variable = unit.add(function, dw::DW_TAG_variable);
            let entry = unit.get_mut(variable);
            entry.set(
                dw::DW_AT_name,
                AttributeValue::String(format!("v{index}").into()),
            );
            entry.set(dw::DW_AT_type, AttributeValue::UnitRef(number));
            entry.set(dw::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }
    unit.line_program = lines;

    let mut sections = Sections::new(EndianVec::new(gimli::LittleEndian));
    dwarf.write(&mut sections).unwrap();
    let mut wasm = wasm.to_vec();
    let append = |id: gimli::SectionId, data: &EndianVec<_>| {
        let (name, data) = (id.name().into(), data.slice().into());
        if !matches!(id, gimli::SectionId::EhFrame) {
            CustomSection { name, data }.append_to(&mut wasm);
        }
        Ok::<_, ()>(())
    };
    sections.for_each(append).unwrap();
    wasm
}
