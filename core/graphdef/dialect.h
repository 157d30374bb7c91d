#pragma once

#include "core/graph/graph.h"

namespace graft::graphdef {

const Dialect& dialect();

inline bool isGraphDef(const Graph& graph)
{
    return &graph.dialect() == &dialect();
}

} // namespace graft::graphdef
