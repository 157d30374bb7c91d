#pragma once

#include "core/graph/tensor_type.h"

#include <map>

namespace graft::onnx {

/// Arithmetic on sizes that are known only when the model runs. Such a size is a *symbol*: an integer from a range that
/// no real list of sizes uses. Equal symbols are equal sizes, and none is negative.
class Symbols {
public:
    /// A number of which nothing is known. It equals no other, and not itself.
    static constexpr std::int64_t unknown = -(std::int64_t{1} << 61);

    static bool isSymbol(std::int64_t number) { return number > unknown && number < unknown / 2; }
    static bool isNumber(std::int64_t number) { return number != unknown && !isSymbol(number); }

    std::int64_t fresh() { return ++m_last; }
    std::int64_t named(const std::string& name);

    std::int64_t sum(std::int64_t first, std::int64_t second);
    std::int64_t product(std::int64_t first, std::int64_t second);
    std::int64_t product(const Ints& sizes);
    /// Unknown unless it is sure to leave no remainder.
    std::int64_t exactQuotient(std::int64_t dividend, std::int64_t divisor);
    /// Throws `Error` if the two cannot be broadcast.
    std::int64_t broadcast(std::int64_t first, std::int64_t second);

private:
    /// A number, and then symbols in ascending order.
    Ints factorsOf(std::int64_t size) const;
    std::int64_t ofFactors(Ints factors);
    std::int64_t derived(char operation, const Ints& operands);

    std::int64_t m_last = unknown;
    std::map<std::string, std::int64_t> m_named;
    std::map<std::pair<char, Ints>, std::int64_t> m_derived;
    std::map<std::int64_t, std::pair<char, Ints>> m_origins;
};

} // namespace graft::onnx
