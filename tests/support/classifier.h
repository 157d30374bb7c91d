#pragma once

#include "core/data/npy.h"
#include "core/io/file.h"
#include "tests/support/support.h"

namespace graft::test {

/// Its scores are its eight inputs, each times a factor.
inline Model classifier(const std::vector<float>& factors = std::vector<float>(8, 1))
{
    Builder b;
    return Model::of(b.finish({b.map("MUL", {b.map("ABS", {b.input({1, 8})}), b.floats({8}, factors)})}));
}

/// Each sample scores one class highest, and those after it, round the end, less and less.
inline void saveSamples(const std::filesystem::path& path, const Ints& best)
{
    std::vector<float> numbers;
    for (const std::int64_t first : best) {
        for (std::int64_t index = 0; index < 8; ++index)
            numbers.push_back(static_cast<float>(8 - (index - first + 8) % 8));
    }
    create_directories(path.parent_path());
    writeFile(path, writeNpy({DType::Float32, {std::ssize(best), 8}, Buffer::of(numbers)}));
}

} // namespace graft::test
