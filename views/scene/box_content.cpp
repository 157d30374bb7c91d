#include "views/scene/box_content.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/outline/cost_table.h"
#include "core/outline/scopes.h"
#include "views/scene/text.h"

#include <cmath>
#include <ranges>

namespace graft {
namespace {

constexpr double widestText = 220;
constexpr double widestGroupText = 330;
constexpr qsizetype mostRows = 8;

/// Coarse widths make more segments alike, and let their layouts be shared.
double boxWidth(double content)
{
    constexpr double step = 8;
    return std::max(72.0, std::ceil((content + 2 * SceneStyle::padding) / step) * step);
}

QString constantSummary(const Graph& graph, ValueId id, ValueId stored)
{
    const Value& weights = graph.value(stored);
    const bool isIndex = !isFloat(weights.type.dtype) && weights.quantization.empty();
    if (const auto numbers = constantText(graph, id, isIndex ? 8 : 1))
        return shown(*numbers);
    // With its type in front, a shape cannot be taken for a number or a list.
    QString type = QString("%1[%2]").arg(shortName(weights.type.dtype), shown(shapeText(weights.type.shape)));
    constexpr std::size_t mostScanned = 1 << 20;
    const auto constant = constantOf(graph, id);
    const auto number = constant && constant->size() <= mostScanned ? constant->uniform() : std::nullopt;
    if (!number)
        return type;
    return type + (*number == 1 ? " ones" : (*number == 0 ? " zeros" : shown(fmt::format(" all {:.4g}", *number))));
}

/// The names of the largest groups inside, in their order. Those in a stack are those of its first copy.
QString namesInside(const Outline& outline, const Group& group)
{
    constexpr std::size_t mostNames = 3;
    const Group* told = &group;
    while (told->origin == Group::Origin::Stack && !told->children.empty())
        told = &outline.groups[told->children.front()];
    std::vector<std::pair<std::string_view, Place>> sizes;
    for (const std::uint32_t child : told->children) {
        const Group& inner = outline.groups[child];
        const std::string_view name = withoutNumber(inner.name);
        const auto same = std::ranges::find(sizes, name, [](const auto& entry) { return entry.first; });
        if (!name.empty() && name.find("…") == std::string_view::npos)
            (same == sizes.end() ? sizes.emplace_back(name, 0) : *same).second += inner.range.size();
    }
    while (sizes.size() > mostNames)
        sizes.erase(std::ranges::min_element(sizes, {}, [](const auto& entry) { return entry.second; }));
    return sizes.size() < 2 ? QString() : shown(fmt::format("{}", fmt::join(sizes | std::views::keys, ", ")));
}

} // namespace

void BoxWriter::setTitle(SceneBox& box, const QString& title, double limit, Qt::TextElideMode mode)
{
    box.title = m_rulers.title.elided(title, limit, mode);
    box.titleWidth = m_rulers.title.width(box.title);
}

void BoxWriter::writeEnd(SceneBox& box, const QString& title, bool isBrief)
{
    setTitle(box, title, isBrief ? 0.6 * widestText : widestText, Qt::ElideMiddle);
    box.rect.setSize({boxWidth(box.titleWidth + 8), SceneStyle::headerHeight});
}

void BoxWriter::addConstantRows(SceneBox& box, const Node& node, const std::function<bool(ValueId)>& isRow)
{
    std::size_t hidden = 0;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        const ValueId id = node.inputs[slot];
        if (!isRow(id))
            continue;
        if (box.rows.size() == mostRows) {
            ++hidden;
            continue;
        }
        const ValueId stored = storedWeights(m_graph, id);
        const QString text =
            stored == noValue ? shown(typeText(m_graph.type(id))) : constantSummary(m_graph, id, stored);
        box.rows.push_back({shown(inputRole(m_graph, node, slot)),
                            m_rulers.row.elided(text, widestText, Qt::ElideRight), 0, stored == noValue ? id : stored});
    }
    if (hidden > 0)
        box.rows.back() = {QString("%1 more").arg(hidden + 1)};
}

void BoxWriter::addChosenRows(SceneBox& box, const Node& node)
{
    if (m_options.showsNames)
        box.rows.prepend({m_rulers.row.elided(shown(labelOf(m_graph, box.target.node)), widestText, Qt::ElideLeft)});
    if (!m_options.showsAttributes)
        return;
    const Attributes attributes = m_graph.dialect().decodedAttributes(node);
    for (const auto& [name, value] : attributes.entries() | std::views::take(2 * mostRows))
        box.rows.push_back({m_rulers.row.elided(shown(name), widestText, Qt::ElideRight),
                            m_rulers.row.elided(shown(attributeText(value)), widestText / 2, Qt::ElideRight)});
}

void BoxWriter::measure(SceneBox& box)
{
    constexpr double columnGap = 10;
    const double besideTitle = box.canOpen ? 2 * (SceneStyle::toggleWidth - SceneStyle::padding) : 0;
    double width = std::max(box.titleWidth + besideTitle, m_rulers.title.width(box.activation));
    for (SceneBox::Row& row : box.rows) {
        row.textWidth = m_rulers.row.width(row.text);
        width = std::max(width, m_rulers.row.width(row.label) + columnGap + row.textWidth);
    }
    double height = SceneStyle::headerHeight + (box.activation.isEmpty() ? 0 : SceneStyle::activationHeight);
    if (!box.rows.empty())
        height += static_cast<double>(box.rows.size()) * SceneStyle::rowHeight + 2 * SceneStyle::rowsMargin;
    box.rect.setSize({boxWidth(width), height + (box.group && !box.isOpen ? SceneStyle::barHeight : 0)});
}

void BoxWriter::writeOp(SceneBox& box, const std::function<bool(ValueId)>& isRow)
{
    const Node& node = m_graph.node(box.target.node);
    const std::string composite = m_graph.dialect().compositeName(node);
    addConstantRows(box, node, isRow);
    addChosenRows(box, node);
    if (!composite.empty())
        box.rows.prepend({shown(node.op)});
    box.family = m_graph.dialect().family(node);
    setTitle(box, shown(composite.empty() ? node.op : composite), composite.empty() ? widestText : widestGroupText,
             Qt::ElideRight);
    box.activation = shown(m_graph.dialect().activationName(node));
    measure(box);
}

void BoxWriter::writeGroup(SceneBox& box, const Outline& outline, std::optional<double> share)
{
    const Group& group = *box.group;
    const auto& families = group.families;
    box.family = families[static_cast<std::size_t>(Family::Layer)] > 0
                     ? Family::Layer
                     : static_cast<Family>(std::ranges::max_element(families) - families.begin());
    setTitle(box, shown(group.title()), widestGroupText, Qt::ElideMiddle);
    for (const QString& text : {group.name.empty() ? QString() : shown(group.contents), namesInside(outline, group)}) {
        if (!text.isEmpty())
            box.rows.push_back({m_rulers.row.elided(text, widestGroupText, Qt::ElideRight)});
    }
    const bool isEven = group.copies > 1 && group.ops % group.copies == 0;
    box.rows.push_back({shown(isEven ? fmt::format("{} × {}", group.copies, countText(group.ops / group.copies, "op"))
                                     : countText(group.ops, "op")),
                        share.value_or(0) > 0 ? shown(shareText(*share) + " of multiply-adds") : QString()});
    measure(box);
    if (group.copies > 1)
        box.rect.adjust(0, 0, SceneStyle::stackDepth, SceneStyle::stackDepth);
}

void BoxWriter::makeFrame(SceneBox& box, const QString& title)
{
    box.isOpen = true;
    box.rows.clear();
    setTitle(box, title, widestGroupText, Qt::ElideMiddle);
    measure(box);
}

QString shortName(DType dtype)
{
    return shown(nameOf(dtype)).replace("float", "f").replace("uint", "u").replace("int", "i");
}

} // namespace graft
