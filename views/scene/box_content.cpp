#include "views/scene/box_content.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "views/scene/text.h"

#include <cmath>
#include <ranges>

namespace graft {
namespace {

constexpr double widestText = 220;
constexpr qsizetype mostRows = 8;
/// The source of an input whose box is left out.
constexpr std::size_t outside = Scene::noBox - 1;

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
    const QString type = QString("%1[%2]").arg(shortName(weights.type.dtype), shown(shapeText(weights.type.shape)));
    constexpr std::size_t mostScanned = 1 << 20;
    const auto constant = constantOf(graph, id);
    const auto number = constant && constant->size() <= mostScanned ? constant->uniform() : std::nullopt;
    if (!number)
        return type;
    return type + (*number == 1 ? " ones" : (*number == 0 ? " zeros" : shown(fmt::format(" all {:.4g}", *number))));
}

/// Whether an op is shown as a row inside the boxes of its readers.
bool isFoldedIntoReaders(const Graph& graph, NodeId id)
{
    if (!unpacksWeights(graph, id) || graph.isPinned(graph.output(id)))
        return false;
    const auto& readers = graph.readers(graph.output(id));
    return !readers.empty() && std::ranges::none_of(readers, [&](NodeId reader) {
        return contains(graph.node(reader).controls, graph.output(id));
    });
}

class SceneFiller {
public:
    SceneFiller(Scene& scene, Rulers& rulers, const Scene* earlier)
        : m_scene(scene),
          m_graph(*scene.graph),
          m_rulers(rulers),
          m_earlier(earlier && earlier->graph->inputs() == m_graph.inputs() && earlier->options == scene.options &&
                            !scene.options.showsNames
                        ? earlier
                        : nullptr),
          m_sources(m_graph.valueLimit(), Scene::noBox)
    {
    }

    void fill(bool showsInterface)
    {
        m_scene.boxes.reserve(m_graph.inputs().size() + m_graph.order().size() + m_graph.outputs().size());
        m_scene.edges.reserve(2 * m_graph.order().size());
        m_scene.nodeBoxes.assign(m_graph.nodeLimit(), Scene::noBox);
        for (const ValueId id : m_graph.inputs())
            m_sources[indexOf(id)] = showsInterface ? addEnd(SceneBox::Role::Input, id) : outside;
        const std::size_t firstOp = m_scene.boxes.size();
        for (const NodeId id : m_graph.order()) {
            if (isFoldedIntoReaders(m_graph, id))
                continue;
            m_scene.nodeBoxes[indexOf(id)] = m_scene.boxes.size();
            for (const ValueId output : m_graph.node(id).outputs) {
                if (output != noValue)
                    m_sources[indexOf(output)] = m_scene.boxes.size();
            }
            m_scene.boxes.push_back({.target = {.node = id}});
        }
        for (std::size_t box = firstOp; box < m_scene.boxes.size(); ++box)
            fillOp(box);
        for (const ValueId id : m_graph.outputs()) {
            if (showsInterface)
                connect(id, addEnd(SceneBox::Role::Output, id));
        }
        for (auto id = m_graph.order().rbegin(); id != m_graph.order().rend(); ++id) {
            if (m_scene.boxOf(*id) == Scene::noBox)
                m_scene.nodeBoxes[indexOf(*id)] = m_scene.boxOf(m_graph.readers(m_graph.output(*id)).front());
        }
        m_scene.indexEdges();
    }

private:
    std::size_t addEnd(SceneBox::Role role, ValueId id)
    {
        SceneBox box{.role = role, .target = {.value = id}};
        box.title = m_rulers.title.elided(shown(labelOf(m_graph, id)), widestText, Qt::ElideMiddle);
        box.titleWidth = m_rulers.title.width(box.title);
        box.rect.setSize({boxWidth(box.titleWidth + 8), SceneStyle::headerHeight});
        m_scene.boxes.push_back(std::move(box));
        return m_scene.boxes.size() - 1;
    }

    /// Whether an input is shown inside the box of its reader, rather than as an edge.
    bool isRow(ValueId id) const { return id != noValue && m_sources[indexOf(id)] == Scene::noBox; }

    void connect(ValueId id, std::size_t to, bool isControl = false)
    {
        const std::size_t from = m_sources[indexOf(id)];
        if (from != Scene::noBox && from != outside)
            m_scene.edges.push_back({from, to, id, isControl});
    }

    void addRows(std::size_t index, const Node& node)
    {
        std::size_t hidden = 0;
        auto& rows = m_scene.boxes[index].rows;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId id = node.inputs[slot];
            if (!isRow(id))
                continue;
            if (rows.size() == mostRows) {
                ++hidden;
                continue;
            }
            const ValueId stored = storedWeights(m_graph, id);
            const QString text =
                stored == noValue ? shown(typeText(m_graph.type(id))) : constantSummary(m_graph, id, stored);
            rows.push_back({shown(inputRole(m_graph, node, slot)),
                            m_rulers.row.elided(text, widestText, Qt::ElideRight), 0, stored == noValue ? id : stored});
        }
        if (hidden > 0)
            rows.back() = {QString("%1 more").arg(hidden + 1)};
    }

    void addChosenRows(SceneBox& box, const Node& node)
    {
        if (m_scene.options.showsNames)
            box.rows.prepend(
                {m_rulers.row.elided(shown(labelOf(m_graph, box.target.node)), widestText, Qt::ElideLeft)});
        if (!m_scene.options.showsAttributes)
            return;
        for (const auto& [name, value] : node.attributes.entries() | std::views::take(2 * mostRows))
            box.rows.push_back({m_rulers.row.elided(shown(name), widestText, Qt::ElideRight),
                                m_rulers.row.elided(shown(attributeText(value)), widestText / 2, Qt::ElideRight)});
    }

    /// The op's box in the earlier scene, if it would be filled just the same now.
    const SceneBox* unchangedBox(NodeId id) const
    {
        if (!m_earlier || m_earlier->graph->sharedNode(id) != m_graph.sharedNode(id))
            return nullptr;
        const Graph& before = *m_earlier->graph;
        const auto hadBox = [&](NodeId node) {
            return node != noNode && m_earlier->boxOf(node) != Scene::noBox &&
                   m_earlier->boxes[m_earlier->boxOf(node)].target.node == node;
        };
        const auto isShownAlike = [&](ValueId input) {
            const NodeId producer = before.producer(input);
            if (!isRow(input))
                return producer == noNode ? m_graph.producer(input) == noNode : hadBox(producer);
            return producer == m_graph.producer(input) && !hadBox(producer) &&
                   before.sharedValue(input) == m_graph.sharedValue(input) &&
                   (producer == noNode || (before.sharedNode(producer) == m_graph.sharedNode(producer) &&
                                           before.sharedValue(storedWeights(before, input)) ==
                                               m_graph.sharedValue(storedWeights(m_graph, input))));
        };
        return hadBox(id) && std::ranges::all_of(m_graph.node(id).inputs, isShownAlike)
                   ? &m_earlier->boxes[m_earlier->boxOf(id)]
                   : nullptr;
    }

    void fillOp(std::size_t index)
    {
        const NodeId id = m_scene.boxes[index].target.node;
        const Node& node = m_graph.node(id);
        for (const ValueId input : node.inputs) {
            if (input != noValue)
                connect(input, index);
        }
        for (const ValueId control : node.controls)
            connect(control, index, true);
        if (const SceneBox* unchanged = unchangedBox(id))
            m_scene.boxes[index] = *unchanged;
        else
            measureOp(index, node);
    }

    void measureOp(std::size_t index, const Node& node)
    {
        constexpr double columnGap = 10;
        addRows(index, node);
        SceneBox& box = m_scene.boxes[index];
        addChosenRows(box, node);
        box.family = m_graph.dialect().family(node);
        box.title = m_rulers.title.elided(shown(node.op), widestText, Qt::ElideRight);
        box.titleWidth = m_rulers.title.width(box.title);
        box.activation = shown(m_graph.dialect().activationName(node));

        double width = std::max(box.titleWidth, m_rulers.title.width(box.activation));
        for (SceneBox::Row& row : box.rows) {
            row.textWidth = m_rulers.row.width(row.text);
            width = std::max(width, m_rulers.row.width(row.label) + columnGap + row.textWidth);
        }
        double height = SceneStyle::headerHeight + (box.activation.isEmpty() ? 0 : SceneStyle::activationHeight);
        if (!box.rows.empty())
            height += static_cast<double>(box.rows.size()) * SceneStyle::rowHeight + 2 * SceneStyle::rowsMargin;
        box.rect.setSize({boxWidth(width), height});
    }

    Scene& m_scene;
    const Graph& m_graph;
    Rulers& m_rulers;
    const Scene* m_earlier;
    /// By value id, the box that makes it.
    std::vector<std::size_t> m_sources;
};

} // namespace

double Ruler::width(const QString& text)
{
    constexpr qsizetype mostRemembered = 100'000;
    if (const auto found = m_widths.constFind(text); found != m_widths.constEnd())
        return *found;
    if (m_widths.size() > mostRemembered)
        m_widths.clear();
    return m_widths[text] = m_metrics.horizontalAdvance(text);
}

qsizetype Ruler::fitting(const QString& text, double limit, bool fromEnd)
{
    for (qsizetype count = 0; count < text.size(); ++count) {
        const QChar character = text[fromEnd ? text.size() - 1 - count : count];
        double& advance = m_advances.at(character.unicode());
        if (advance == 0)
            advance = m_metrics.horizontalAdvance(character);
        limit -= advance;
        if (limit < 0)
            return count;
    }
    return text.size();
}

QString Ruler::elided(const QString& text, double limit, Qt::TextElideMode mode)
{
    constexpr qsizetype keptAtEachEnd = 100;
    QString brief = text.size() > 2 * keptAtEachEnd ? text.left(keptAtEachEnd) + text.right(keptAtEachEnd) : text;
    // Qt lays a text out several times to elide it, and a model has hundreds of long names.
    if (std::ranges::any_of(std::as_const(brief), [](QChar character) { return character.unicode() >= 128; }))
        return width(brief) <= limit ? brief : m_metrics.elidedText(brief, mode, limit);
    if (fitting(brief, limit, false) == brief.size())
        return brief;
    const QString ellipsis("…");
    const double room = (limit - width(ellipsis)) / (mode == Qt::ElideMiddle ? 2 : 1);
    return brief.left(mode == Qt::ElideLeft ? 0 : fitting(brief, room, false)) + ellipsis +
           brief.right(mode == Qt::ElideRight ? 0 : fitting(brief, room, true));
}

Scene unplacedScene(std::shared_ptr<const Graph> graph, const SceneOptions& options, Rulers& rulers,
                    bool showsInterface, const Scene* earlier)
{
    Scene scene{std::move(graph), options};
    SceneFiller(scene, rulers, earlier).fill(showsInterface);
    return scene;
}

QString shortName(DType dtype)
{
    return shown(nameOf(dtype)).replace("float", "f").replace("uint", "u").replace("int", "i");
}

} // namespace graft
