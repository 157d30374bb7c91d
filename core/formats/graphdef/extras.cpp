#include "core/formats/graphdef/extras.h"

#include <graph.pb.h>

#include <charconv>

namespace graft::graphdef {

Attributes NodeExtra::describe() const
{
    return device.empty() ? Attributes{} : Attributes{{"device", device}};
}

const NodeExtra& extraOf(const std::shared_ptr<const Native>& native)
{
    static const NodeExtra none;
    const auto* extra = dynamic_cast<const NodeExtra*>(native.get());
    return extra ? *extra : none;
}

Attributes ModelExtra::describe() const
{
    Attributes facts;
    if (stored->versions().producer() != 0)
        facts.set("producer version", std::int64_t{stored->versions().producer()});
    if (stored->library().function_size() > 0)
        facts.set("functions", std::int64_t{stored->library().function_size()});
    return facts;
}

Reference::Reference(std::string_view text) : node(text), isControl(text.starts_with('^'))
{
    node.remove_prefix(isControl ? 1 : 0);
    const std::size_t colon = node.rfind(':');
    if (colon == std::string_view::npos)
        return;
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(node.data() + colon + 1, node.data() + node.size(), number);
    if (error != std::errc() || end != node.data() + node.size())
        return;
    slot = isControl ? 0 : number;
    node = node.substr(0, colon);
}

} // namespace graft::graphdef
