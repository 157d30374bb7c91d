#include "core/notation/typed_rule.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/notation/building.h"
#include "core/notation/pattern.h"

#include <mutex>
#include <set>

namespace graft::notation {
namespace {

std::string_view withoutComment(std::string_view line)
{
    bool isQuoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '#' && !isQuoted)
            return line.substr(0, at);
        isQuoted = isQuoted != (line[at] == '"');
        at += isQuoted && line[at] == '\\' ? 1 : 0;
    }
    return line;
}

void readHeading(std::string_view heading, TypedRule& rule)
{
    const std::size_t mark = std::min(heading.find('('), heading.size());
    rule.name = trimmed(heading.substr(0, mark));
    if (rule.name.empty() || !std::ranges::all_of(rule.name, [](char c) { return isNameCharacter(c) || c == '-'; }))
        fail("a rule starts with a name of letters, digits and hyphens, and a colon");
    std::string given(heading.substr(mark));
    std::erase_if(given, [](char c) { return c == ' ' || c == '\t'; });
    for (const Fidelity fidelity : {Fidelity::Exact, Fidelity::Rounding, Fidelity::Lossy}) {
        if (isSameName(given, fmt::format("({})", nameOf(fidelity)))) {
            rule.fidelity = fidelity;
            return;
        }
    }
    if (!given.empty())
        fail("a rule can be marked (lossy) or (exact), and starts with its name and a colon");
}

TypedRule parseRule(std::string_view line)
{
    TypedRule rule;
    std::size_t at = line.find(':');
    readHeading(line.substr(0, at == std::string_view::npos ? 0 : at), rule);
    rule.pattern = parsePart(line, ++at);
    if (rule.pattern.form != Expression::Form::Op)
        throw PlacedError("a pattern must start with an op", rule.pattern.position);
    const std::string_view arrow = line.substr(at).starts_with("→") ? "→" : "->";
    if (!line.substr(at).starts_with(arrow))
        throw PlacedError("-> is expected", at);
    rule.replacement = parse(line, at + arrow.size());
    std::set<std::string> variables;
    rule.pattern.forEach([&](const Expression& part) {
        if (part.form == Expression::Form::Name)
            variables.insert(part.name);
    });
    rule.replacement.forEach([&](const Expression& part) {
        if (part.form == Expression::Form::AtHand ||
            (part.form == Expression::Form::Name && !variables.contains(part.name)))
            throw PlacedError(fmt::format("the pattern does not say what {} is", print(part)), part.position);
    });
    return rule;
}

} // namespace

std::string TypedRule::text() const
{
    return fmt::format("{}{}: {} -> {}", name,
                       fidelity == Fidelity::Rounding ? "" : fmt::format(" ({})", nameOf(fidelity)), print(pattern),
                       print(replacement));
}

Outcome TypedRule::match(const Graph& graph, NodeId root) const
{
    const Fit fit = fitAt(graph, root, pattern);
    const auto* found = std::get_if<Occurrence>(&fit);
    if (!found)
        return fit.index() == 0 ? Outcome() : Declined{std::get<std::string>(fit)};
    const ValueId tensor = graph.output(root);
    const Resolver resolve = [variables = found->variables](const Expression& name) { return variables.at(name.name); };
    const Destination destination{labelOf(graph, tensor), graph.value(tensor), true};
    try {
        const TensorType type = resultOf(graph, replacement, resolve, destination).type;
        const auto admits = [](std::int64_t one, std::int64_t other) {
            return one == other || std::min(one, other) < 0;
        };
        if (type.ranked && graph.type(tensor).ranked && !std::ranges::equal(type.shape, graph.shape(tensor), admits))
            return Declined{fmt::format("it would give {} in the place of {}", shapeText(type.shape),
                                        shapeText(graph.shape(tensor)))};
    } catch (const Error& error) {
        return Declined{error.what()};
    }
    return Match{found->nodes,
                 fmt::format("{} → {}", graph.node(root).op,
                             replacement.form == Expression::Form::Op ? replacement.name : print(replacement)),
                 [=, expression = replacement](Rewriter& edit) {
                     const std::size_t firstNew = edit.graph().nodeLimit();
                     const ValueId result = build(edit, expression, resolve, destination);
                     edit.releaseProducer(tensor);
                     // It keeps the shape that the file gives it, which may say more.
                     if (edit.graph().producer(result) != noNode &&
                         indexOf(edit.graph().producer(result)) >= firstNew) {
                         Value value = edit.graph().value(result);
                         value.type = edit.graph().type(tensor);
                         edit.replace(result, std::move(value));
                     }
                     handOver(edit, tensor, result, firstNew);
                 }};
}

std::vector<TypedRule> parseRules(std::string_view text)
{
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    text.remove_prefix(text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
    std::vector<TypedRule> rules;
    std::set<std::string> names;
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(
            std::min(text.size(), whole.size() + (text.substr(whole.size()).starts_with("\r\n") ? 2 : 1)));
        const std::string_view line = withoutComment(whole);
        try {
            if (!trimmed(line).empty() && !names.insert(lowerCase(rules.emplace_back(parseRule(line)).name)).second)
                fail("an earlier rule is named {} too", rules.back().name);
        } catch (const PlacedError& error) {
            throw PlacedError(fmt::format("in line {}, {}", number, error.cause()), error.position);
        } catch (const Error& error) {
            fail("in line {}, {}", number, error.what());
        }
    }
    return rules;
}

Outcome firstMatch(const std::vector<TypedRule>& forms, const Graph& graph, NodeId root)
{
    for (const TypedRule& form : forms) {
        if (Outcome outcome = form.match(graph, root); std::holds_alternative<Match>(outcome))
            return outcome;
    }
    return NoMatch{};
}

const Rule& ruleOf(const TypedRule& typed)
{
    static std::mutex mutex;
    static std::map<std::string, std::pair<TypedRule, Rule>> known;
    const std::scoped_lock lock(mutex);
    const auto [entry, isNew] = known.try_emplace(typed.text(), typed, Rule{});
    auto& [kept, rule] = entry->second;
    if (isNew)
        rule = {.name = kept.name,
                .title = kept.name,
                .family = RuleFamily::Own,
                .description = entry->first,
                .fidelity = kept.fidelity,
                .isDefault = false,
                .match = std::bind_front(&TypedRule::match, &kept)};
    return rule;
}

} // namespace graft::notation
