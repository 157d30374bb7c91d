#include "core/data/cells.h"
#include "core/data/sample_stream.h"
#include "core/graph/limits.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "core/io/text.h"

#include <charconv>
#include <ranges>

namespace graft {
namespace {

/// The rows of a text as numbers. Lines above the first row of numbers are its heading.
class TableReader {
public:
    std::vector<double> numbers;
    std::size_t columns = 0;
    std::int64_t headingLines = 0;

    explicit TableReader(std::string_view text)
    {
        for (std::size_t line = 1; !text.empty(); ++line) {
            const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
            if (const std::string_view row = text.substr(0, end); row.find_first_not_of(" \t,;|\"") != row.npos)
                readRow(row, line);
            text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
        }
    }

private:
    /// Beside another separator, or within quotes, a comma is the decimal point.
    static std::optional<double> numberIn(std::string cell)
    {
        std::ranges::replace(cell, ',', '.');
        std::string_view text = trimmed(cell);
        text.remove_prefix(text.starts_with('+') ? 1 : 0);
        double number = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
        return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
    }

    void readRow(std::string_view text, std::size_t line)
    {
        if (numbers.empty())
            m_separator = separatorOf(text);
        const std::vector<std::string> cells = cellsOf(text, m_separator);
        std::vector<double> row;
        const std::string* other = nullptr;
        for (const std::string& cell : cells) {
            if (const auto number = numberIn(cell))
                row.push_back(*number);
            else if (!other)
                other = &cell;
        }
        if (numbers.empty() && (row.empty() || isColumnNumbering(row, line)))
            return static_cast<void>(++headingLines);
        if (other)
            fail("line {} has '{}' where a number should be", line, trimmed(*other).substr(0, 40));
        if (!numbers.empty() && row.size() != columns)
            fail("line {} has {}, and the lines before it have {}", line, countText(std::ssize(row), "number"),
                 columns);
        columns = row.size();
        numbers.insert(numbers.end(), row.begin(), row.end());
    }

    /// pandas names columns 0, 1, 2 and so on.
    static bool isColumnNumbering(const std::vector<double>& row, std::size_t line)
    {
        return line == 1 && row.size() > 2 &&
               std::ranges::equal(row, std::views::iota(std::size_t{0}, row.size()), {}, {},
                                  [](std::size_t index) { return static_cast<double>(index); });
    }

    char m_separator = ',';
};

} // namespace

SampleStream openTable(const std::filesystem::path& path, const SampleTarget& target)
{
    const Value& input = target.soleInput();
    const Shape shape = fixedShapeOf(input);
    const Buffer file = readFile(path);
    if (std::ssize(file) > limits::tableBytes)
        fail("it is over Graft's limit of {} for a table. Split it, or save it as .npy", byteText(limits::tableBytes));
    TableReader table(withoutByteOrderMark(file).text());
    const auto size = static_cast<std::size_t>(staticCount(shape));
    if (table.numbers.empty())
        fail("it has no row of numbers");
    // A row is a sample, or the last axes of one.
    bool rowFits = table.columns == 1;
    for (auto axis = shape.begin(); axis != shape.end(); ++axis)
        rowFits |= std::cmp_equal(staticCount({axis, shape.end()}), table.columns);
    if (!rowFits || table.numbers.size() % size != 0)
        fail("it has {} of {}, and a sample for the input '{}' is {}. Leave out any column of labels or times",
             countText(static_cast<std::int64_t>(table.numbers.size() / table.columns), "row"),
             countText(static_cast<std::int64_t>(table.columns), "number"), input.name, shapeText(shape));
    SampleStream stream{static_cast<std::int64_t>(table.numbers.size() / size)};
    stream.next = [=, &input, numbers = Buffer::of(std::move(table.numbers))](std::int64_t index) -> Sample {
        const std::size_t bytes = size * sizeof(double);
        return {
            sampleOf({DType::Float64, shape, numbers.slice(static_cast<std::size_t>(index) * bytes, bytes)}, input)};
    };
    if (table.headingLines > 0)
        stream.remark = fmt::format("its heading of {} was left out", countText(table.headingLines, "line"));
    return stream;
}

} // namespace graft
