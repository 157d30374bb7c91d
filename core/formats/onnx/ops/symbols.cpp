#include "core/formats/onnx/ops/symbols.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"

namespace graft::onnx {
namespace {

constexpr std::size_t mostOperands = 16;

/// No sum or product of two such numbers overflows, or looks like a symbol.
bool isModest(std::int64_t number)
{
    return number >= -(1 << 28) && number <= INT32_MAX;
}

} // namespace

std::int64_t Symbols::named(const std::string& name)
{
    return m_named.try_emplace(name, fresh()).first->second;
}

std::int64_t Symbols::derived(char operation, const Ints& operands)
{
    if (operands.size() > mostOperands)
        return fresh();
    const auto entry = m_derived.try_emplace({operation, operands}, fresh()).first;
    m_origins.emplace(entry->second, entry->first);
    return entry->second;
}

std::int64_t Symbols::sum(std::int64_t first, std::int64_t second)
{
    if (first == 0 || second == 0)
        return first + second;
    if (isModest(first) && isModest(second))
        return first + second;
    const auto isSize = [](std::int64_t number) { return isSymbol(number) || (number > 0 && isModest(number)); };
    return isSize(first) && isSize(second) ? derived('+', {std::min(first, second), std::max(first, second)}) : unknown;
}

Ints Symbols::factorsOf(std::int64_t size) const
{
    if (!isSymbol(size))
        return {size};
    const auto origin = m_origins.find(size);
    return origin != m_origins.end() && origin->second.first == '*' ? origin->second.second : Ints{1, size};
}

std::int64_t Symbols::ofFactors(Ints factors)
{
    std::sort(factors.begin() + 1, factors.end());
    if (factors.size() == 1 || factors.front() <= 0)
        return factors.size() == 1 || factors.front() == 0 ? factors.front() : unknown;
    return factors.size() == 2 && factors.front() == 1 ? factors.back() : derived('*', factors);
}

std::int64_t Symbols::product(std::int64_t first, std::int64_t second)
{
    Ints factors = factorsOf(first);
    const Ints others = factorsOf(second);
    if (!isModest(factors.front()) || !isModest(others.front()))
        return unknown;
    factors.front() *= others.front();
    factors.insert(factors.end(), others.begin() + 1, others.end());
    return ofFactors(std::move(factors));
}

std::int64_t Symbols::product(const Ints& sizes)
{
    std::int64_t all = 1;
    for (const std::int64_t size : sizes)
        all = product(all, size);
    return all;
}

std::int64_t Symbols::exactQuotient(std::int64_t dividend, std::int64_t divisor)
{
    const Ints above = factorsOf(dividend);
    const Ints below = factorsOf(divisor);
    if (above.front() < 0 || below.front() <= 0 || above.front() % below.front() != 0 ||
        !std::includes(above.begin() + 1, above.end(), below.begin() + 1, below.end()))
        return unknown;
    Ints factors{above.front() / below.front()};
    std::set_difference(above.begin() + 1, above.end(), below.begin() + 1, below.end(), std::back_inserter(factors));
    return ofFactors(std::move(factors));
}

std::int64_t Symbols::broadcast(std::int64_t first, std::int64_t second)
{
    if (first == second || second == 1 || first == 1)
        return first == 1 ? second : first;
    if (isNumber(first) && isNumber(second))
        fail("the sizes {} and {} do not broadcast", first, second);
    if (isNumber(first) || isNumber(second))
        return isNumber(first) ? first : second;
    // Either may be 1, so the result is whichever of them all is not.
    Ints members;
    for (const std::int64_t size : {first, second}) {
        const auto origin = m_origins.find(size);
        append(members, origin != m_origins.end() && origin->second.first == '|' ? origin->second.second : Ints{size});
    }
    sortUnique(members);
    return contains(members, unknown) ? fresh() : derived('|', members);
}

} // namespace graft::onnx
