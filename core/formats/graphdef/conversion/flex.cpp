#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/conversion/conversion.h"
#include "core/formats/graphdef/format.h"
#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/types.h"
#include "core/graph/edit.h"

#include <graph.pb.h>

namespace graft::graphdef {

Model nodeToTflite(const std::string& definition, const std::vector<Value>& inputs, std::size_t resultCount)
{
    proto::NodeDef stored;
    if (!stored.ParseFromString(definition))
        fail("its NodeDef is damaged");
    Node node{.op = stored.op(), .kind = opInfo(stored.op()).kind, .attributes = attributesOf(stored)};
    std::vector<Value> values;
    std::vector<ValueId> computed;
    for (const Value& input : inputs) {
        node.inputs.push_back(idAt<ValueId>(values.size()));
        values.push_back({.name = fmt::format("input_{}", values.size()),
                          .type = input.type,
                          .data = input.isConstant() ? input.data : std::nullopt});
        if (!input.isConstant())
            computed.push_back(node.inputs.back());
    }
    while (node.outputs.size() < resultCount) {
        node.outputs.push_back(idAt<ValueId>(values.size()));
        values.push_back({.name = fmt::format("result_{}", node.outputs.size()), .type = {DType::Unknown, {}, false}});
    }
    inferTypes({node}, values);

    Edit edit{Graph(dialect())};
    for (Value& value : values)
        edit.addValue(std::move(value));
    edit.setInterface(std::move(computed), node.outputs);
    edit.addNode(std::move(node));
    return toTflite(std::move(edit).assembled(), Purpose::Export);
}

} // namespace graft::graphdef
