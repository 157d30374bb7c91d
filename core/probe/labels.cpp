#include "core/probe/labels.h"

#include "core/data/cells.h"
#include "core/data/npy.h"
#include "core/graph/constant.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "core/io/text.h"

#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

namespace graft {
namespace {

using Files = std::vector<Dataset::File>;

std::int64_t countOf(const Files& files)
{
    std::int64_t count = 0;
    for (const Dataset::File& file : files)
        count += file.samples;
    return count;
}

void requireCount(std::int64_t labels, const Files& files)
{
    if (labels != countOf(files))
        fail("it has {}, and the data has {}", countText(labels, "label"), countText(countOf(files), "sample"));
}

class Classes {
public:
    explicit Classes(const std::vector<std::string>& names) : m_count(std::ssize(names))
    {
        for (std::int64_t index = 0; const std::string& name : names) {
            if (const auto [entry, isNew] = m_byName.try_emplace(lowerCase(name), index++); !isNew)
                entry->second = shared;
        }
        m_byName.erase("");
    }

    std::int64_t count() const { return m_count; }

    std::int64_t numbered(double number) const
    {
        if (!(number >= 0 && number < static_cast<double>(m_count)) || number != std::floor(number))
            fail("it has the class {}, and those of the model run from 0 to {}", number, m_count - 1);
        return static_cast<std::int64_t>(number);
    }

    /// Empty unless it is a packed label or a number.
    std::optional<std::int64_t> named(std::string_view text) const
    {
        text = trimmed(text);
        if (const auto found = m_byName.find(lowerCase(text)); found != m_byName.end()) {
            if (found->second == shared)
                fail("several classes of the model are called '{}'. Give its number instead", text);
            return found->second;
        }
        double number = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
        return error == std::errc() && end == text.end() ? std::optional(numbered(number)) : std::nullopt;
    }

private:
    static constexpr std::int64_t shared = -1;

    std::int64_t m_count;
    std::map<std::string, std::int64_t> m_byName;
};

Ints fromArray(const Buffer& file, const Files& files, const Classes& classes)
{
    const auto numbers = Constant::of(readNpy(file));
    if (!numbers)
        fail("it does not hold numbers");
    const bool isOneHot = numbers->shape().size() == 2 && numbers->shape()[1] == classes.count() &&
                          std::ssize(*numbers) != countOf(files);
    const auto width = static_cast<std::size_t>(isOneHot ? classes.count() : 1);
    requireCount(static_cast<std::int64_t>(numbers->size() / width), files);
    Ints labels;
    for (std::size_t first = 0; first < numbers->size(); first += width) {
        std::size_t best = 0;
        for (std::size_t index = 1; index < width; ++index)
            best = numbers->stored(first + index) > numbers->stored(first + best) ? index : best;
        labels.push_back(classes.numbered(isOneHot ? static_cast<double>(best) : numbers->stored(first)));
    }
    return labels;
}

struct Row {
    /// Empty in a table of one column.
    std::string file;
    std::int64_t label = 0;
};

/// A table may name a file by its path in the folder, by its name, or by that without its ending.
std::map<std::string, std::vector<std::size_t>> filesByName(const Files& files)
{
    std::map<std::string, std::vector<std::size_t>> byName;
    for (std::size_t index = 0; index < files.size(); ++index) {
        const std::filesystem::path& path = files[index].path;
        for (const std::string& name : std::set{path.string(), path.filename().string(), path.stem().string()})
            byName[lowerCase(name)].push_back(index);
    }
    return byName;
}

/// Lines above the first with a class are its heading, unless they name a sample.
std::vector<Row> rowsOf(const Buffer& file, const Files& files, const Classes& classes)
{
    const auto samples = filesByName(files);
    std::string all(withoutByteOrderMark(file).text());
    std::ranges::replace(all, '\\', '/');
    std::ranges::replace(all, '\r', all.find('\n') == std::string::npos ? '\n' : ' ');
    std::istringstream text(all);
    std::vector<Row> rows;
    std::int64_t number = 0;
    for (std::string line; std::getline(text, line);) {
        ++number;
        // A packed label may have spaces in it.
        const char separator = separatorOf(line);
        const auto whole = separator == ' ' ? classes.named(line) : std::nullopt;
        const std::vector<std::string> cells = cellsOf(trimmed(line), separator);
        if (cells.empty())
            continue;
        if (const auto label = whole ? whole : classes.named(cells.back()))
            rows.push_back({whole || cells.size() == 1 ? "" : lowerCase(trimmed(cells.front())), *label});
        else if (!rows.empty() || samples.contains(lowerCase(trimmed(cells.front()))))
            fail("line {} has '{}', which is neither a number nor a label of the model", number,
                 shortened(trimmed(cells.back())));
    }
    if (rows.empty())
        fail("no line of it ends in the number of a class, or in a label of the model");
    return rows;
}

Ints fromTable(const Buffer& file, const Files& files, const Classes& classes)
{
    const std::vector<Row> rows = rowsOf(file, files, classes);
    requireCount(std::ssize(rows), files);
    Ints labels(rows.size(), -1);
    // The samples of one array have no names.
    if (rows.front().file.empty() || files.size() < rows.size()) {
        std::ranges::transform(rows, labels.begin(), &Row::label);
        return labels;
    }
    const auto byName = filesByName(files);
    for (const auto& [name, label] : rows) {
        auto found = byName.find(name);
        found = found == byName.end() ? byName.find(std::filesystem::path(name).filename().string()) : found;
        if (found == byName.end() || found->second.size() > 1)
            fail("it names '{}', and the data has {} such file", name, found == byName.end() ? "no" : "more than one");
        if (std::exchange(labels[found->second.front()], label) >= 0)
            fail("it names '{}' twice", name);
    }
    return labels;
}

Ints fromFolders(const Files& files, const Classes& classes, Diagnostics& warnings)
{
    std::map<std::string, std::optional<std::int64_t>> folders;
    for (const Dataset::File& file : files)
        folders[file.path.parent_path().filename().string()];
    if (folders.size() == 1 && folders.contains(""))
        return {};
    bool areKnown = true;
    for (auto& [name, label] : folders) {
        try {
            label = classes.named(name);
        } catch (const Error&) {
            // A folder called 2024 is no class, and nobody has said that it is.
        }
        areKnown = areKnown && label;
    }
    if (!areKnown && (std::ssize(folders) != classes.count() || folders.contains(""))) {
        warn(warnings, "labels",
             "The folders are not taken for classes: not all are named by a class's number or label.");
        return {};
    }
    for (std::int64_t next = 0; auto& [name, label] : folders)
        label = areKnown ? label : next++;
    if (!areKnown)
        warn(warnings, "labels",
             "The folders are taken for the classes in the order of their names, so '{}' is class 0.",
             folders.begin()->first);
    Ints labels;
    for (const Dataset::File& file : files)
        labels.insert(labels.end(), static_cast<std::size_t>(file.samples),
                      folders.at(file.path.parent_path().filename().string()).value());
    return labels;
}

} // namespace

Ints labelsOf(const std::filesystem::path& file, const Files& samples, const std::vector<std::string>& names,
              Diagnostics& warnings)
{
    const Classes classes(names);
    if (file.empty())
        return fromFolders(samples, classes, warnings);
    return withFile("use", file, [&] {
        return (extensionOf(file) == ".npy" ? fromArray : fromTable)(readFile(file), samples, classes);
    });
}

} // namespace graft
