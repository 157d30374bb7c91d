#include "core/graph/disjoint_sets.h"
#include "core/graph/error.h"
#include "core/layout/segment.h"

#include <graphviz/gvc.h>

#include <array>
#include <cmath>
#include <string>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library; // NOLINT(readability-identifier-naming)

namespace graft::layout {
namespace {

constexpr double pointsPerInch = 72;

// Graphviz 2.42 takes its strings as char*, and copies them.
char* text(const char* string)
{
    return const_cast<char*>(string);
}

/// fmt ignores the locale, as Graphviz's parser does in a process that never sets one.
std::string inches(double points)
{
    return fmt::format("{:.5f}", points / pointsPerInch);
}

GVC_t* context()
{
    static const std::array<lt_symlist_t, 2> plugins{
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {nullptr, nullptr}}};
    static GVC_t* const shared = gvContextPlugins(plugins.data(), 0);
    return shared;
}

class DotGraph {
public:
    explicit DotGraph(bool hurry) : m_context(context()), m_graph(agopen(text("segment"), Agdirected, nullptr))
    {
        declare(AGRAPH, "ranksep", inches(rankGap));
        declare(AGRAPH, "nodesep", inches(boxGap));
        if (hurry) {
            declare(AGRAPH, "nslimit", "0.1");
            declare(AGRAPH, "mclimit", "0.1");
        }
        declare(AGNODE, "shape", "box");
        declare(AGNODE, "fixedsize", "true");
        declare(AGNODE, "label", "");
        declare(AGEDGE, "dir", "none");
        m_width = declare(AGNODE, "width", "0.01");
        m_height = declare(AGNODE, "height", "0.02");
        m_ordering = declare(AGNODE, "ordering", "");
        m_length = declare(AGEDGE, "minlen", "1");
        m_weight = declare(AGEDGE, "weight", "1");
    }

    ~DotGraph()
    {
        gvFreeLayout(m_context, m_graph);
        agclose(m_graph);
    }

    DotGraph(const DotGraph&) = delete;
    DotGraph& operator=(const DotGraph&) = delete;

    Agnode_t* addBox(const Size& size)
    {
        Agnode_t* node = agnode(m_graph, std::to_string(agnnodes(m_graph)).data(), 1);
        if (size.width > 0) {
            // Graphviz rounds sizes to whole points, so a box is given room to spare.
            agxset(node, m_width, inches(std::ceil(size.width)).data());
            agxset(node, m_height, inches(std::ceil(size.height)).data());
        }
        return node;
    }

    Agedge_t* addLink(Agnode_t* from, Agnode_t* to, int ranks, int weight)
    {
        Agedge_t* edge = agedge(m_graph, from, to, nullptr, 1);
        agxset(edge, m_length, std::to_string(std::max(ranks, 1)).data());
        agxset(edge, m_weight, std::to_string(weight).data());
        return edge;
    }

    void keepOrderBelow(Agnode_t* node) { agxset(node, m_ordering, text("out")); }

    void layOut()
    {
        if (gvLayout(m_context, m_graph, "dot") != 0)
            fail("Graphviz could not lay out a segment");
    }

private:
    Agsym_t* declare(int kind, const char* name, const std::string& value)
    {
        return agattr(m_graph, kind, text(name), text(value.c_str()));
    }

    GVC_t* m_context;
    Agraph_t* m_graph;
    Agsym_t* m_width;
    Agsym_t* m_height;
    Agsym_t* m_ordering;
    Agsym_t* m_length;
    Agsym_t* m_weight;
};

/// Hangs the entry ports, and every part that they do not reach, from one unseen node, which fixes their ranks.
void tieToTop(DotGraph& graph, const Segment& segment, const std::vector<Agnode_t*>& nodes)
{
    DisjointSets parts(nodes.size());
    for (const Segment::Link& link : segment.links)
        parts.join(link.from, link.to);
    for (std::size_t port = 1; port < segment.entryCount; ++port)
        parts.join(0, port);
    std::vector<std::size_t> loose;
    for (std::size_t box = segment.entryCount; box < nodes.size(); ++box) {
        if (parts.find(box) == box)
            loose.push_back(box);
    }
    if (segment.entryCount + loose.size() < 2)
        return;

    Agnode_t* top = graph.addBox({});
    if (segment.entryCount > 0) {
        Agnode_t* entry = graph.addBox({});
        graph.addLink(top, entry, 1, 0);
        graph.keepOrderBelow(entry);
        for (std::size_t port = 0; port < segment.entryCount; ++port)
            graph.addLink(entry, nodes[port], 1, 0);
    }
    for (const std::size_t box : loose)
        graph.addLink(top, nodes[box], segment.boxes[box].rank + 2, 0);
}

Point pointOf(const pointf& point)
{
    return {point.x, -point.y};
}

} // namespace

SegmentLayout runDot(const DotRequest& request)
{
    const Segment& segment = request.segment;
    DotGraph graph(request.hurry);
    std::vector<Agnode_t*> nodes;
    nodes.reserve(segment.boxes.size());
    for (const Segment::Box& box : segment.boxes)
        nodes.push_back(graph.addBox(box.size));
    std::vector<Agedge_t*> edges;
    edges.reserve(segment.links.size());
    for (const auto& [from, to, weight] : segment.links)
        edges.push_back(
            graph.addLink(nodes.at(from), nodes.at(to), segment.boxes[to].rank - segment.boxes[from].rank, weight));
    tieToTop(graph, segment, nodes);
    graph.layOut();

    SegmentLayout layout;
    for (Agnode_t* node : nodes)
        layout.centers.push_back(pointOf(ND_coord(node)));
    for (Agedge_t* edge : edges) {
        const splines* route = ED_spl(edge);
        if (!route || route->size != 1 || route->list->size < 4)
            fail("Graphviz lost an edge");
        Curve& curve = layout.curves.emplace_back();
        for (int index = 0; index < route->list->size; ++index)
            curve.push_back(pointOf(route->list->list[index]));
    }
    return layout;
}

} // namespace graft::layout
