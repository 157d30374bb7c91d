#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

/// Boxes and edges in, geometry out. Units are pixels at 100%, and y grows downwards.
namespace graft::layout {

struct Point {
    double x = 0;
    double y = 0;

    static auto fields(auto& self) { return std::tie(self.x, self.y); }
    Point operator+(const Point& other) const { return {x + other.x, y + other.y}; }
    Point operator-(const Point& other) const { return {x - other.x, y - other.y}; }
    bool operator==(const Point&) const = default;
};

struct Size {
    double width = 0;
    double height = 0;

    static auto fields(auto& self) { return std::tie(self.width, self.height); }
};

/// A start, then three points for each cubic Bézier piece.
using Curve = std::vector<Point>;

/// Continues a curve to a point, leaving and arriving vertically.
inline void flowTo(Curve& curve, const Point& to)
{
    if (curve.empty()) {
        curve.push_back(to);
    } else if (const Point from = curve.back(); from != to) {
        const double middle = (from.y + to.y) / 2;
        curve.insert(curve.end(), {{from.x, middle}, {to.x, middle}, to});
    }
}

inline constexpr double rankGap = 36;
inline constexpr double boxGap = 24;

} // namespace graft::layout
