#include "core/notation/expression.h"

#include "core/graph/attributes.h"
#include "core/graph/names.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <iomanip>
#include <span>
#include <sstream>

namespace graft::notation {
namespace {

std::optional<double> numberIn(std::string_view word)
{
    double number = 0;
    word.remove_prefix(word.starts_with('+') ? 1 : 0);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    return error == std::errc() && end == word.end() && !std::isnan(number) ? std::optional(number) : std::nullopt;
}

std::string listText(std::span<const double> numbers, std::span<const std::int64_t> shape)
{
    if (shape.empty())
        return fmt::format("{}", numbers.front());
    std::vector<std::string> parts;
    const auto count = static_cast<std::size_t>(shape.front());
    for (std::size_t index = 0; index < count; ++index)
        parts.push_back(
            listText(numbers.subspan(index * numbers.size() / count, numbers.size() / count), shape.subspan(1)));
    return fmt::format("[{}]", fmt::join(parts, ", "));
}

class Parser {
public:
    Parser(std::string_view text, std::size_t& position) : m_text(text), m_at(position) {}

    Expression expression(int depth)
    {
        skipSpaces();
        requireShallow(depth);
        Expression read{Expression::Form::Name};
        read.position = m_at;
        if (sees('[')) {
            read.form = Expression::Form::Numbers;
            read.literal = list(depth);
        } else if (sees('"')) {
            read.name = quoted();
        } else if (const std::string_view name = word("a name, a number or an op"); takes('(')) {
            read.form = Expression::Form::Op;
            read.name = name;
            readArguments(read, depth);
        } else if (const auto number = numberIn(name)) {
            read.form = Expression::Form::Numbers;
            read.literal.numbers = {*number};
        } else if (name == "_") {
            read.form = Expression::Form::AtHand;
        } else {
            read.name = name;
        }
        skipSpaces();
        return read;
    }

private:
    [[noreturn]] void expect(std::string_view what) const
    {
        throw PlacedError(
            m_at < m_text.size() ? fmt::format("{} is expected", what) : fmt::format("{} is missing", what), m_at);
    }

    void requireShallow(int depth) const
    {
        if (depth > deepestNesting)
            throw PlacedError(fmt::format("it is nested more than {} deep", deepestNesting), m_at);
    }

    void skipSpaces() { m_at = std::min(m_text.size(), m_text.find_first_not_of(" \t\r\n", m_at)); }

    bool sees(char mark)
    {
        skipSpaces();
        return m_text.substr(m_at).starts_with(mark);
    }

    bool takes(char mark)
    {
        const bool isThere = sees(mark);
        m_at += isThere ? 1 : 0;
        return isThere;
    }

    /// A sign belongs to it only as a part of a number.
    std::string_view word(std::string_view what)
    {
        skipSpaces();
        const std::size_t start = m_at;
        for (; m_at < m_text.size(); ++m_at) {
            const std::string_view sofar = m_text.substr(start, m_at - start);
            const bool isSign =
                (m_text[m_at] == '-' || m_text[m_at] == '+') && !m_text.substr(m_at).starts_with("->") &&
                (sofar.empty() || (std::tolower(sofar.back()) == 'e' && numberIn(sofar.substr(0, sofar.size() - 1))));
            if (!isSign && !isNameCharacter(m_text[m_at]))
                break;
        }
        if (m_at == start)
            expect(what);
        return m_text.substr(start, m_at - start);
    }

    std::string quoted()
    {
        std::string name;
        for (++m_at; m_at < m_text.size() && m_text[m_at] != '"'; ++m_at) {
            m_at += m_text[m_at] == '\\' && m_at + 1 < m_text.size() ? 1 : 0;
            name += m_text[m_at];
        }
        if (!takes('"'))
            expect("a closing \"");
        return name;
    }

    Literal list(int depth)
    {
        requireShallow(depth);
        if (!takes('[')) {
            const std::size_t start = m_at;
            const auto number = numberIn(word("a number"));
            m_at = number ? m_at : start;
            return number ? Literal{{*number}} : (expect("a number"), Literal{});
        }
        Literal all{{}, {0}};
        for (bool isFirst = true; !takes(']'); isFirst = false) {
            if (!isFirst && !takes(','))
                expect("a comma or ]");
            const std::size_t start = m_at;
            const Literal part = list(depth + 1);
            if (isFirst)
                all.shape.insert(all.shape.end(), part.shape.begin(), part.shape.end());
            if (!std::ranges::equal(part.shape, std::span(all.shape).subspan(1)))
                throw PlacedError("the parts of a list must have one shape", start);
            all.numbers.insert(all.numbers.end(), part.numbers.begin(), part.numbers.end());
            ++all.shape.front();
        }
        return all;
    }

    void readArguments(Expression& op, int depth)
    {
        for (bool isFirst = true; !takes(')'); isFirst = false) {
            if (!isFirst && !takes(','))
                expect("a comma or )");
            Expression argument = expression(depth + 1);
            if (argument.form != Expression::Form::Name || !takes('=')) {
                if (!op.settings.empty())
                    throw PlacedError("inputs must come before attributes", argument.position);
                op.inputs.push_back(std::move(argument));
                continue;
            }
            if (findNamed(op.settings, argument.name, &Setting::name))
                throw PlacedError(fmt::format("{} is given twice", argument.name), argument.position);
            const Expression value = expression(depth + 1);
            if (value.form != Expression::Form::Name && value.form != Expression::Form::Numbers)
                throw PlacedError("an attribute takes a word, a number or a list", value.position);
            op.settings.push_back({argument.name, value.form == Expression::Form::Name ? value.name : print(value)});
        }
    }

    std::string_view m_text;
    std::size_t& m_at;
};

/// A number or a list goes without quotes.
std::string settingText(const std::string& text)
{
    try {
        if (const Expression value = parse(text); value.form == Expression::Form::Numbers && print(value) == text)
            return text;
    } catch (const PlacedError&) {
        // Then it is a word.
    }
    return printName(text);
}

} // namespace

bool Expression::operator==(const Expression& other) const
{
    return std::tie(form, name, literal, inputs, settings) ==
           std::tie(other.form, other.name, other.literal, other.inputs, other.settings);
}

void Expression::forEach(const std::function<void(const Expression&)>& visit) const
{
    visit(*this);
    for (const Expression& input : inputs)
        input.forEach(visit);
}

PlacedError::PlacedError(const std::string& why, std::size_t at)
    : Error(fmt::format("{}, at column {}", why, at + 1)), position(at)
{
}

Expression parsePart(std::string_view text, std::size_t& position)
{
    return Parser(text, position).expression(0);
}

Expression parse(std::string_view text, std::size_t start)
{
    Expression whole = parsePart(text, start);
    if (start < text.size())
        throw PlacedError("there is more after the end of the expression", start);
    return whole;
}

std::string print(const Expression& expression)
{
    using enum Expression::Form;
    if (expression.form == Numbers)
        return listText(expression.literal.numbers, expression.literal.shape);
    if (expression.form != Op)
        return expression.form == AtHand ? "_" : printName(expression.name);
    std::vector<std::string> arguments(expression.inputs.size());
    std::ranges::transform(expression.inputs, arguments.begin(), print);
    for (const auto& [name, text] : expression.settings)
        arguments.push_back(printName(name) + "=" + settingText(text));
    return fmt::format("{}({})", expression.name, fmt::join(arguments, ", "));
}

std::string printName(std::string_view name)
{
    if (!name.empty() && name != "_" && std::ranges::all_of(name, isNameCharacter) && !numberIn(name))
        return std::string(name);
    std::ostringstream text;
    text << std::quoted(name);
    return text.str();
}

bool isNameCharacter(char character)
{
    return std::isalnum(character, std::locale::classic()) ||
           std::string_view("_./:;").find(character) != std::string_view::npos;
}

} // namespace graft::notation
