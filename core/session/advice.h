#pragma once

#include "core/session/command.h"

namespace graft {

/// A step that would help, but that changes what the model takes or gives, so the user must agree.
struct Offer {
    std::string title;
    std::string reason;
    Command command;
    /// The words of the graft-cli command for it, without the files.
    std::vector<std::string> words;
    /// For pinning: the sizes of each input. Those that the file gives no hint of stay dynamic, for the user to fill
    /// in.
    std::vector<std::pair<std::string, Shape>> shapes;

    bool isReady() const;
};

/// What is between a model and its target, or its conversion, and what would help.
struct Advice {
    /// Each with the rule that takes it out of the way, if optimizing for the target does.
    Diagnostics refused;
    std::vector<Offer> offers;

    std::int64_t curedCount() const;
};

/// Finds the cures by optimizing a copy. Without an evaluator, those that compute constants are missed.
Advice adviceFor(const Model& model, const std::string& target, const Evaluator& evaluator,
                 const std::stop_token& stop = {});
/// For a model that has to be converted first. Throws `Error` if it is not even sound.
Advice adviceForConverting(const Model& model, const std::stop_token& stop = {});

} // namespace graft
