#pragma once

#include "core/edits/interface.h"

namespace graft::edits {

struct Renaming {
    std::string from;
    std::string to;
};

/// Renames all at once, so two can swap. A name stands for a tensor, or else for a signature or one of its keys. Throws
/// `Error` for a name that nothing has, and for a new one that something has already.
Rewrite renamed(const Model& model, const std::vector<Renaming>& renamings);
/// The same for the names and keys of signatures alone, which may equal the name of a tensor.
Rewrite renamedKeys(const Model& model, const std::vector<Renaming>& renamings);

} // namespace graft::edits
