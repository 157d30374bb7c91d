#pragma once

#include <QObject>

#include <memory>
#include <vector>

namespace graft::test {

/// Defining one adds a class of tests to `rules_test`, so that a new file in this folder needs no line elsewhere.
struct RuleSuite {
    template <typename Suite>
    explicit RuleSuite(std::type_identity<Suite> /*suite*/) noexcept
    {
        all().push_back([]() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });
    }

    static std::vector<std::unique_ptr<QObject> (*)()>& all()
    {
        static std::vector<std::unique_ptr<QObject> (*)()> suites;
        return suites;
    }
};

} // namespace graft::test
