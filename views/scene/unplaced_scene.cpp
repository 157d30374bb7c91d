#include "views/scene/unplaced_scene.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "views/scene/box_content.h"
#include "views/scene/text.h"

#include <map>
#include <ranges>
#include <unordered_map>

namespace graft {
namespace {

/// The source of an input whose box is left out.
constexpr std::size_t outside = Scene::noBox - 1;

/// Whether a scene has a box for every op of its graph, and nothing else.
bool isPlain(const Scene& scene)
{
    return !scene.folding.isFolded && scene.parts.size() <= 1;
}

/// Adds the boxes and edges of the scene's last part.
class PartFiller {
public:
    PartFiller(Scene& scene, Rulers& rulers, const Scene* earlier)
        : m_scene(scene),
          m_part(scene.parts.back()),
          m_graph(*m_part.graph),
          m_writer(m_graph, scene.options, rulers),
          m_earlier(earlier)
    {
    }

    /// `arguments` are the names of the tensors that a caller feeds it.
    void fill(bool showsInterface, const QStringList& arguments)
    {
        for (const Signature& signature : m_scene.structure ? m_scene.structure->model.signatures : noSignatures) {
            for (const auto* ports : {&signature.inputs, &signature.outputs}) {
                for (const auto& [key, value] : signature.graph == m_part.index ? *ports : noPorts)
                    m_keys.try_emplace({ports == &signature.inputs, value}, shown(key));
            }
        }
        for (qsizetype slot = 0; const ValueId id : m_graph.inputs())
            m_inputs[id] = showsInterface ? addEnd(SceneBox::Role::Input, id, arguments.value(slot++)) : outside;
        const std::size_t first = m_scene.boxes.size();
        m_part.outline ? addMembers(m_part.outline->whole(), m_part.frame) : addAllOps();
        for (std::size_t box = first; box < m_scene.boxes.size(); ++box)
            m_scene.boxes[box].group ? fillGroup(box) : fillOp(box);
        for (const ValueId id : m_graph.outputs()) {
            if (showsInterface)
                connect(id, addEnd(SceneBox::Role::Output, id, {}));
        }
    }

private:
    static inline const std::vector<Signature> noSignatures;
    static inline const std::vector<Signature::Port> noPorts;

    std::size_t addBox(SceneBox::Role role, const Target& target, std::size_t parent)
    {
        m_scene.boxes.push_back({.role = role,
                                 .target = m_scene.targetOf({m_part.index, target}),
                                 .parent = parent,
                                 .part = m_scene.parts.size() - 1});
        return m_scene.boxes.size() - 1;
    }

    std::size_t addEnd(SceneBox::Role role, ValueId id, const QString& argument)
    {
        const std::size_t box = m_part.ends.emplace_back(addBox(role, {.value = id}, m_part.frame));
        const auto key = m_keys.find({role == SceneBox::Role::Input, id});
        QString name = shown(labelOf(m_graph, id));
        // Converters often make the name from the key.
        if (key != m_keys.end())
            name = name.contains(key->second) ? key->second : key->second + " · " + name;
        m_writer.writeEnd(m_scene.boxes[box], argument.isEmpty() ? name : "← " + argument,
                          m_part.outline || m_part.frame != layout::noFrame);
        return box;
    }

    void addAllOps()
    {
        if (m_scene.parts.size() == 1) {
            m_scene.boxes.reserve(m_graph.inputs().size() + m_graph.order().size() + m_graph.outputs().size());
            m_scene.edges.reserve(2 * m_graph.order().size());
        }
        m_part.boxes.assign(m_graph.nodeLimit(), Scene::noBox);
        for (const NodeId id : m_graph.order()) {
            if (!isPartOfReaders(m_graph, id))
                m_part.boxes[indexOf(id)] = addBox(SceneBox::Role::Op, {.node = id}, m_part.frame);
        }
        for (const NodeId id : m_graph.order() | std::views::reverse) {
            if (m_part.boxOf(id) == Scene::noBox)
                m_part.boxes[indexOf(id)] = m_part.boxOf(m_graph.readers(m_graph.output(id)).front());
        }
    }

    void addMembers(const Group& outer, std::size_t parent)
    {
        for (const auto& [node, group, range] : m_part.outline->membersOf(outer)) {
            const std::size_t box = group ? addBox(SceneBox::Role::Group, {.group = group->id}, parent)
                                          : addBox(SceneBox::Role::Op, {.node = node}, parent);
            m_scene.boxes[box].group = group;
            if (group)
                m_part.groups[group->id] = box;
            if (group && m_scene.folding.open.contains(group->id)) {
                addMembers(*group, box);
            } else {
                m_part.starts.push_back(range.begin);
                m_part.boxes.push_back(box);
            }
        }
    }

    /// The box that makes a tensor, or `noBox` for weights.
    std::size_t sourceOf(ValueId id) const
    {
        const NodeId producer = m_graph.producer(id);
        if (producer == noNode) {
            const auto input = m_inputs.find(id);
            return input == m_inputs.end() ? Scene::noBox : input->second;
        }
        const std::size_t box = m_part.boxOf(producer);
        const NodeId shownThere =
            m_part.outline ? m_part.outline->order[m_part.outline->placeOf(producer)] : m_scene.boxes[box].target.node;
        return shownThere == producer ? box : Scene::noBox;
    }

    bool isRow(ValueId id) const { return id != noValue && sourceOf(id) == Scene::noBox; }

    void connect(ValueId id, std::size_t to, bool isControl = false)
    {
        if (const std::size_t from = id == noValue ? Scene::noBox : sourceOf(id);
            from != Scene::noBox && from != outside)
            m_scene.edges.push_back({from, to, id, isControl});
    }

    /// Of the edges from `first` on, which all enter one box.
    void bundleEdges(std::size_t first)
    {
        constexpr std::ptrdiff_t mostApart = 2;
        std::vector<SceneEdge> all(m_scene.edges.begin() + static_cast<std::ptrdiff_t>(first), m_scene.edges.end());
        m_scene.edges.resize(first);
        std::ranges::stable_sort(all, {}, &SceneEdge::from);
        for (auto edge = all.begin(); edge != all.end();) {
            const auto end = std::ranges::upper_bound(all, edge->from, {}, &SceneEdge::from);
            const bool isBundle =
                end - edge > mostApart && (m_scene.boxes[edge->from].group || m_scene.boxes[edge->to].group);
            edge->tensors = isBundle ? static_cast<std::size_t>(end - edge) : 1;
            m_scene.edges.insert(m_scene.edges.end(), edge, isBundle ? edge + 1 : end);
            edge = end;
        }
    }

    void fillGroup(std::size_t index)
    {
        SceneBox& box = m_scene.boxes[index];
        box.canOpen = true;
        if (m_scene.folding.open.contains(box.group->id))
            return m_writer.makeFrame(box, shown(box.group->title()));
        m_writer.writeGroup(box, *m_part.outline, m_scene.structure->shareOf(m_part.index, *box.group));
        const std::size_t first = m_scene.edges.size();
        for (const ValueId input : box.group->inputs)
            connect(input, index);
        bundleEdges(first);
    }

    /// The op's box in the earlier scene, if it would be filled just the same now.
    const SceneBox* unchangedBox(NodeId id) const
    {
        if (!m_earlier || m_earlier->graph->sharedNode(id) != m_graph.sharedNode(id))
            return nullptr;
        const Graph& before = *m_earlier->graph;
        const auto hadBox = [&](NodeId node) {
            const std::size_t box = m_earlier->parts.front().boxOf(node);
            return box != Scene::noBox && m_earlier->boxes[box].target.node == node;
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
                   ? &m_earlier->boxes[m_earlier->parts.front().boxOf(id)]
                   : nullptr;
    }

    void fillOp(std::size_t index)
    {
        SceneBox& box = m_scene.boxes[index];
        const Node& node = m_graph.node(box.target.node);
        const std::size_t first = m_scene.edges.size();
        for (const ValueId input : node.inputs)
            connect(input, index);
        for (const ValueId control : node.controls)
            connect(control, index, true);
        if (m_part.outline)
            bundleEdges(first);
        box.canOpen = m_scene.structure && !callsOf(m_scene.structure->model, node).empty();
        if (const SceneBox* unchanged = unchangedBox(box.target.node); unchanged && unchanged->canOpen == box.canOpen)
            box = *unchanged;
        else
            m_writer.writeOp(box, std::bind_front(&PartFiller::isRow, this));
    }

    Scene& m_scene;
    ScenePart& m_part;
    const Graph& m_graph;
    BoxWriter m_writer;
    const Scene* m_earlier;
    std::unordered_map<ValueId, std::size_t> m_inputs;
    /// A signature's, by whether it is of an input.
    std::map<std::pair<bool, ValueId>, QString> m_keys;
};

QStringList argumentsOf(const Model& model, const Caller& caller, std::size_t callee)
{
    const Graph& graph = model.graph(caller.graph);
    const Node& node = graph.node(caller.node);
    const std::vector<Call> calls = callsOf(model, node);
    const auto first = std::ranges::find(calls, callee, &Call::graph)->firstArgument;
    QStringList names;
    for (const ValueId input : node.inputs | std::views::drop(first.value_or(node.inputs.size()))) {
        const auto number = input == noValue ? std::nullopt : constantText(graph, input, 1);
        names.append(input == noValue ? "" : shown(number.value_or(labelOf(graph, input))));
    }
    return names;
}

void addPart(Scene& scene, std::size_t index, std::size_t frame)
{
    const Structure& structure = *scene.structure;
    scene.parts.push_back(
        {.index = index,
         .graph = structure.model.graphs[index],
         .outline = scene.folding.foldsGraph(structure, index) ? structure.parts.at(index).outline : nullptr,
         .frame = frame});
}

void openBodies(Scene& scene, Rulers& rulers)
{
    const Structure& structure = *scene.structure;
    for (std::size_t box = 0; box < scene.boxes.size(); ++box) {
        if (!scene.boxes[box].canOpen || scene.boxes[box].group)
            continue;
        const Graph& graph = scene.graphOf(box);
        const Caller caller{scene.parts[scene.boxes[box].part].index, scene.boxes[box].target.node};
        const std::vector<Call> calls = callsOf(structure.model, graph.node(caller.node));
        for (const Call& call : calls) {
            const auto chosen = scene.folding.bodies.find(call.graph);
            if (chosen == scene.folding.bodies.end() || chosen->second != caller ||
                !structure.parts.contains(call.graph) ||
                std::ranges::count(scene.parts, call.graph, &ScenePart::index) > 0)
                continue;
            BoxWriter writer(graph, scene.options, rulers);
            writer.makeFrame(scene.boxes[box], scene.boxes[box].title);
            if (calls.size() > 1) {
                scene.boxes.push_back({.role = SceneBox::Role::Body,
                                       .target = {.body = call.graph},
                                       .parent = box,
                                       .part = scene.parts.size()});
                writer.makeFrame(scene.boxes.back(), shown(call.title));
            }
            addPart(scene, call.graph, calls.size() > 1 ? scene.boxes.size() - 1 : box);
            PartFiller(scene, rulers, nullptr).fill(true, argumentsOf(structure.model, caller, call.graph));
        }
    }
}

const std::vector<std::size_t>& boxesAround(Scene& scene, std::size_t closed)
{
    const Structure& structure = *scene.structure;
    const auto [entry, isNew] = scene.closedBodies.try_emplace(closed);
    if (!isNew)
        return entry->second;
    std::vector<std::size_t> boxes;
    for (const Caller& caller : structure.callers.at(closed)) {
        if (const auto part = std::ranges::find(scene.parts, caller.graph, &ScenePart::index);
            part != scene.parts.end())
            boxes.push_back(part->boxOf(caller.node));
        else if (structure.parts.contains(caller.graph))
            append(boxes, boxesAround(scene, caller.graph));
    }
    sortUnique(boxes);
    return entry->second = boxes;
}

} // namespace

Scene unplacedScene(const SceneSubject& subject, const SceneOptions& options, Rulers& rulers, bool showsInterface,
                    const Scene* earlier)
{
    Scene scene{subject.graph, options, subject.structure, subject.folding};
    const Structure* structure = subject.structure.get();
    structure ? addPart(scene, subject.graphIndex, layout::noFrame)
              : scene.parts.push_back({subject.graphIndex, subject.graph});
    const bool reuses = earlier && isPlain(*earlier) && isPlain(scene) && earlier->options == options &&
                        !options.showsNames && earlier->graph->inputs() == subject.graph->inputs();
    const bool isBody = structure && structure->callers.contains(structure->root);
    PartFiller(scene, rulers, reuses ? earlier : nullptr)
        .fill(showsInterface,
              isBody && structure->callers.at(structure->root).size() == 1
                  ? argumentsOf(structure->model, structure->callers.at(structure->root)[0], structure->root)
                  : QStringList());
    if (structure) {
        openBodies(scene, rulers);
        for (const std::size_t index : structure->parts | std::views::keys) {
            if (std::ranges::count(scene.parts, index, &ScenePart::index) == 0)
                boxesAround(scene, index);
        }
    }
    scene.indexEdges();
    return scene;
}

} // namespace graft
