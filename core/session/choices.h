#pragma once

#include "core/data/dataset.h"
#include "core/rewrite/rule.h"

#include <QJsonObject>

/// What the user has chosen, in a form that a recipe can hold.
namespace graft {

struct Command;

struct DataChoice {
    std::filesystem::path path;
    SampleFormat format;
    bool isRandom = false;

    bool empty() const { return path.empty() && !isRandom; }
    /// Throws `Error` for a folder with no samples.
    std::optional<Dataset> open() const;
    /// This, with whatever it leaves open taken from what a step has stored.
    DataChoice over(const DataChoice& stored) const;
    /// With the value range that will be used. Throws `NeedsChoice` if that would be a guess.
    DataChoice settledFor(const Model& model) const;

    QJsonObject toJson() const;
    static DataChoice fromJson(const QJsonObject& json);
    static DataChoice of(const Command& command);
    bool operator==(const DataChoice&) const = default;
};

struct RuleChoices {
    std::int64_t fakeQuantBits = 8;
    bool narrowRange = false;
    /// Empty for none.
    std::string target;
    DataChoice data;
    /// The oldest release of the runtime that the model is for; empty for the newest.
    std::string runtime;
    /// The names of rules that are left out of the default set, and open no match up.
    std::vector<std::string> skipped;
    /// The user's own rules, which can be named like any other.
    RuleList own;

    /// Graft's and the user's.
    RuleList rules() const;

    bool skips(const Rule& rule) const;
    /// The rule that computes constants, unless it is skipped, and those with these names.
    RuleList openers(const std::vector<std::string>& names = {}) const;
    /// Throws `Error` for a choice that is out of range.
    RuleSettings settings(bool areRulesNamed = false) const;

    /// Only what differs from the defaults.
    QJsonObject toJson() const;
    static RuleChoices fromJson(const QJsonObject& json);
    bool operator==(const RuleChoices&) const = default;
};

/// Throws `FullError`.
std::string readRuleFile(const std::filesystem::path& path);

} // namespace graft
