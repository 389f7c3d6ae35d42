faulty_unit.sv
