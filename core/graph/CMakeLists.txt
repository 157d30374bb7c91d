graft_library(graph
    SOURCES attributes.cpp constant.cpp diff.cpp edit.cpp fake_quant.cpp graph.cpp model.cpp order.cpp param_reader.cpp
            param_writer.cpp permutation.cpp print.cpp region.cpp scales.cpp stored_numbers.cpp tensor_type.cpp validate.cpp
    LINKS fmt::fmt)
target_precompile_headers(graft_graph PRIVATE ${GRAFT_STANDARD_HEADERS})
