#pragma once

#include <string>
#include <vector>

/// The commands of graft-cli. Each prints its report, and throws `Error` for input that it cannot use.
namespace graft::cli {

enum class Status : int { Done = 0, Negative = 1, BadInput = 2, CouldNotRun = 3 };

struct Arguments {
    std::string model;
    std::string otherModel;
    std::string output;
    std::string data;
    std::vector<std::string> rules;
    bool json = false;
    bool noVerify = false;
    bool latency = false;
    std::size_t subgraph = 0;
    bool dark = false;
    bool allEdges = false;
    bool highlight = false;
};

Status info(const Arguments& arguments);
Status listRules(const Arguments& arguments);
Status matches(const Arguments& arguments);
Status optimize(const Arguments& arguments);
Status verify(const Arguments& arguments);
Status convert(const Arguments& arguments);
Status render(const Arguments& arguments);

} // namespace graft::cli
