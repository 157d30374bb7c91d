#pragma once

#include "core/outline/structure.h"

namespace graft {

enum class SummedBy : std::uint8_t { Op, Type, Group };

/// For one run of the root. A row of an op or a type leaves out the bodies, whose ops have rows of their own. That of a
/// group takes them in.
struct CostRow {
    /// An op's type, or a group's label.
    std::string title;
    /// An op's result, or the labels of the groups around a group.
    std::string place;
    std::size_t graph = 0;
    NodeId node = noNode;
    GroupId group = noGroup;
    std::int64_t ops = 1;
    Cost cost;
};

std::vector<CostRow> costRows(const Structure& structure, SummedBy by);

/// With the share of each amount in the `total`. No name can be taken for a formula.
std::string csvOf(const std::vector<CostRow>& rows, SummedBy by, const Cost& total);

/// From 0 to 1.
double shareOf(std::int64_t amount, std::int64_t total);
/// "12%", "0.3%", "<0.1%".
std::string shareText(double share);
/// "1.2 M multiply-adds · 3 k parameters in 12 kB · …"
std::string totalsText(const Structure& structure);

} // namespace graft
