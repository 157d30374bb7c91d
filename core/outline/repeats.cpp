#include "core/outline/repeats.h"

#include <bit>
#include <unordered_map>

namespace graft {
namespace {

constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
/// Fewer ops than this in copies after the first may well be chance.
constexpr Place leastSaved = 5;

Place savedBy(const Repeat& repeat)
{
    return (repeat.copies() - 1) * repeat.period;
}

/// Where a window of tokens comes again, the distance may be a period. It is followed both ways as far as it holds.
class RepeatFinder {
public:
    RepeatFinder(std::span<const std::uint32_t> tokens, PlaceRange range) : m_tokens(tokens), m_range(range) {}

    void scan(Place window)
    {
        constexpr Place mostRemembered = 1 << 16;
        const auto bits = static_cast<int>(std::bit_width(std::min(4 * m_range.size(), mostRemembered)));
        std::vector<std::pair<std::uint32_t, Place>> seen(std::size_t{1} << bits, {0, noPlace});
        std::uint64_t oldest = 1;
        for (Place step = 0; step < window; ++step)
            oldest *= multiplier;
        std::uint64_t hash = 0;
        for (Place place = m_range.begin; place < m_range.end; ++place) {
            const bool isFull = place - m_range.begin >= window;
            hash = hash * multiplier + m_tokens[place] + 1 - (isFull ? oldest * (m_tokens[place - window] + 1) : 0);
            const std::uint64_t mixed = hash * multiplier;
            const auto [check, last] = std::exchange(seen[mixed >> (64 - bits)], {mixed >> 8, place});
            if (last != noPlace && check == static_cast<std::uint32_t>(mixed >> 8) && place - last > 1)
                follow(place, place - last);
        }
    }

    std::vector<Repeat> repeats() && { return std::move(m_repeats); }

private:
    void follow(Place place, Place period)
    {
        Place& followedTo = m_followedTo[period];
        if (place < followedTo)
            return;
        Place end = place;
        while (end < m_range.end && m_tokens[end] == m_tokens[end - period])
            ++end;
        Place begin = place - period;
        while (begin > m_range.begin && m_tokens[begin - 1] == m_tokens[begin - 1 + period])
            --begin;
        followedTo = end;
        if (const Repeat repeat{{begin, end}, period}; savedBy(repeat) >= leastSaved)
            m_repeats.push_back(repeat);
    }

    std::span<const std::uint32_t> m_tokens;
    PlaceRange m_range;
    /// By period.
    std::unordered_map<Place, Place> m_followedTo;
    std::vector<Repeat> m_repeats;
};

} // namespace

std::vector<Repeat> repeatsIn(std::span<const std::uint32_t> tokens, PlaceRange range)
{
    std::vector<Repeat> repeats;
    // A block with repeats of its own shows only through a window that is longer than those.
    for (const Place window : {3, 16, 128}) {
        if (2 * window > range.size())
            break;
        RepeatFinder finder(tokens, range);
        finder.scan(window);
        std::ranges::move(std::move(finder).repeats(), std::back_inserter(repeats));
    }
    std::ranges::stable_sort(repeats, std::greater(), [](const Repeat& repeat) {
        return std::pair(repeat.copies() * repeat.period + savedBy(repeat) / 4, repeat.copies());
    });
    return repeats;
}

std::uint64_t hashOf(std::span<const std::uint32_t> tokens, PlaceRange range)
{
    std::uint64_t hash = range.size();
    for (const std::uint32_t token : tokens.subspan(range.begin, range.size()))
        hash = (std::rotl(hash, 23) ^ token) * multiplier;
    return hash;
}

} // namespace graft
