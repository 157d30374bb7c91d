#pragma once

#include "core/graph/buffer.h"

#include <fmt/format.h>
#include <zip.h>

#include <filesystem>
#include <map>

namespace graft::test {

template <typename Number>
std::string npyOf(std::string_view type, std::string_view shape, std::vector<Number> numbers,
                  bool isColumnMajor = false)
{
    const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type,
                                           isColumnMajor ? "True" : "False", shape);
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
           std::string(Buffer::of(std::move(numbers)).text());
}

inline void writeZip(const std::filesystem::path& path, const std::map<std::string, std::string>& files,
                     const std::string& extension = {})
{
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, file] : files)
        zip_file_add(archive, (name + extension).c_str(), zip_source_buffer(archive, file.data(), file.size(), 0), 0);
    zip_close(archive);
}

inline void writeNpz(const std::filesystem::path& path, const std::map<std::string, std::string>& arrays)
{
    writeZip(path, arrays, ".npy");
}

} // namespace graft::test
