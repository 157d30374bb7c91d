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

/// The point at `t`, from 0 to 1, of the piece that starts at an index.
inline Point pointOnPiece(const Curve& curve, std::size_t start, double t)
{
    const double u = 1 - t;
    const auto blend = [&](double Point::*axis) {
        return u * u * u * curve[start].*axis + 3 * u * u * t * curve[start + 1].*axis +
               3 * u * t * t * curve[start + 2].*axis + t * t * t * curve[start + 3].*axis;
    };
    return {blend(&Point::x), blend(&Point::y)};
}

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
