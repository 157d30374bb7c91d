#include "views/panels/search_query.h"

#include "core/graph/lists.h"
#include "core/notation/pattern.h"

#include <QRegularExpression>

namespace graft {
namespace {

/// Matches the text of a tensor's type, or nothing if the query is not a type, a shape or both.
std::optional<QRegularExpression> typePattern(const QString& query)
{
    static const QRegularExpression form(
        R"(^(?:(\p{L}+\d*)(?:\s+|$))?(?:\[?((?:\d+|[?*])(?:\s*[x×,]\s*(?:\d+|[?*]))*)\]?)?$)");
    const QRegularExpressionMatch parts = form.match(query.toLower());
    if (!parts.hasMatch())
        return std::nullopt;
    QStringList sizes = parts.captured(2).split(QRegularExpression(R"([x×,\s]+)"), Qt::SkipEmptyParts);
    sizes.replaceInStrings("?", "\\?").replaceInStrings("*", "[^×]+");
    return QRegularExpression(QString("^%1%2$").arg(parts.captured(1).isEmpty() ? "\\S+" : parts.captured(1),
                                                    sizes.isEmpty() ? "( .*)?" : " " + sizes.join("×")));
}

std::vector<Location> byIndex(const Model& model, const QString& query)
{
    static const QRegularExpression form(R"(\b(node|op|tensor)(?: number| index)?\s+#?(\d+)\b)",
                                         QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch parts = form.match(query);
    bool isNumber = false;
    const std::size_t number = parts.captured(2).toUInt(&isNumber);
    const bool isTensor = parts.captured(1).toLower() == "tensor";
    std::vector<Location> hits;
    for (std::size_t index = 0; isNumber && index < model.graphs.size(); ++index) {
        const Graph& graph = model.graph(index);
        if (isTensor && number < graph.valueLimit() && graph.has(idAt<ValueId>(number)))
            hits.push_back({index, {.value = idAt<ValueId>(number)}});
        else if (!isTensor && number < graph.order().size())
            hits.push_back({index, {.node = graph.order()[number]}});
    }
    return hits;
}

SearchResult byText(const Model& model, const QString& query)
{
    const bool isPattern = query.startsWith('/');
    const QString source = isPattern ? query.mid(1, query.size() - (query.size() > 1 && query.endsWith('/') ? 2 : 1))
                                     : QRegularExpression::escape(query);
    const QRegularExpression pattern(source, QRegularExpression::CaseInsensitiveOption);
    if (source.isEmpty() || !pattern.isValid())
        return {{}, pattern.isValid() ? QString() : pattern.errorString()};
    const auto types = isPattern ? std::nullopt : typePattern(query);
    const auto holds = [](const QRegularExpression& wanted, const std::string& text) {
        return wanted.match(QString::fromStdString(text)).hasMatch();
    };
    SearchResult result{isPattern ? std::vector<Location>() : byIndex(model, query)};
    std::vector<Location> tensors;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        const Graph& graph = model.graph(index);
        for (const NodeId id : graph.order()) {
            const std::string composite = graph.dialect().compositeName(graph.node(id));
            if (holds(pattern, graph.node(id).op) || (!composite.empty() && holds(pattern, composite)))
                result.hits.push_back({index, {.node = id}});
        }
        for (const ValueId id : graph.values()) {
            if (holds(pattern, graph.value(id).name) ||
                (types && holds(*types, typeText(graph.value(id).declaredType()))))
                tensors.push_back({index, {.value = id}});
        }
    }
    append(result.hits, tensors);
    return result;
}

} // namespace

SearchResult search(const Model& model, const QString& query)
{
    static const QRegularExpression start(R"(^\w+\s*\()");
    if (!start.match(query).hasMatch())
        return byText(model, query);
    SearchResult result;
    try {
        for (const auto& [graph, found] : notation::occurrencesOf(model, notation::parse(query.toStdString()))) {
            for (const NodeId id : found.nodes)
                (id == found.nodes.back() ? result.hits : result.parts).push_back({graph, {.node = id}});
        }
    } catch (const Error& error) {
        // Names from JAX start like a pattern.
        result = byText(model, query);
        result.problem = result.hits.empty() ? error.what() : "";
    }
    return result;
}

} // namespace graft
