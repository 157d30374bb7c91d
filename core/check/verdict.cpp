#include "core/check/verdict.h"
#include "core/run/runtime.h"

#include <fmt/core.h>

#include <array>

namespace graft {

Verdict Verdict::notRun(const Error& error)
{
    return notChecked(dynamic_cast<const RuntimeUnavailable*>(&error) ? Gap::NoRuntime : Gap::DoesNotRun, error.what());
}

Verdict Verdict::nothingToCompare()
{
    return notChecked(Gap::NothingToCompare, "nothing used what it removed, so there is nothing to compare");
}

void Verdict::merge(const Verdict& other)
{
    difference = difference.empty() ? other.difference : difference;
    largestError = std::max(largestError, other.largestError);
    basis = std::max(basis, other.basis);
    if (other.status > status) {
        status = other.status;
        gap = other.gap;
        reason = other.reason;
    }
}

std::string_view nameOf(Verdict::Status status)
{
    constexpr std::array names{"passed", "not checked", "failed"};
    return names.at(static_cast<std::size_t>(status));
}

std::string verdictText(const Verdict& verdict)
{
    if (verdict.status != Verdict::Status::Passed)
        return fmt::format("{}: {}", nameOf(verdict.status), verdict.reason);
    if (!verdict.difference.empty())
        return "passed, but " + verdict.difference;
    return verdict.largestError == 0 ? "passed, identical"
                                     : fmt::format("passed, largest error {:.2g}", verdict.largestError);
}

} // namespace graft
