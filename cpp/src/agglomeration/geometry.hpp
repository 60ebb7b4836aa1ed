// What sets ART2A's rows apart from ART2AE's. Both are learned as points, by their distance.
#pragma once

#include <algorithm>
#include <cmath>

#include "resonart/rules/art2a.hpp"
#include "resonart/rules/art2ae.hpp"
#include "vector_coding.hpp"

namespace resonart {

template <class Coding>
class Geometry {
   public:
    using Point = typename Coding::Point;

    explicit Geometry(std::size_t width) : coding(width) {}
    Geometry(const Geometry&) = delete;
    Geometry& operator=(const Geometry&) = delete;
    virtual ~Geometry() = default;

    [[nodiscard]] virtual bool is_table() const { return false; }
    /// As the network encodes it. False for a blank row.
    virtual bool read(const Rows& rows, std::size_t row, Point& point) const = 0;
    /// From that to the point that is learned from.
    virtual void shorten(Point& /*point*/) const {}
    /// From a cluster's mean to the centre that its points are measured from.
    virtual void centre(Point& /*mean*/) const {}
    /// From a cluster's mean to what the network stores.
    virtual void prototype(Point& mean) const = 0;
    [[nodiscard]] virtual double match(const Point& point, const Point& prototype) const = 0;
    /// A typical row's, where this is the mean squared distance from the means.
    [[nodiscard]] virtual double typical_match(double variance) const = 0;
    /// From its prototype, of a row that has this match.
    [[nodiscard]] virtual double squared_distance_at(double match) const = 0;
    /// The match that one of a cluster's rows would have if the cluster had not learned it.
    [[nodiscard]] virtual double match_without(double match, double rows,
                                               double length_of_mean) const = 0;

    [[nodiscard]] std::vector<Point> centres_of(const Groups& means) const {
        return each(means, &Geometry::centre);
    }
    [[nodiscard]] std::vector<Point> prototypes_of(const Groups& means) const {
        return each(means, &Geometry::prototype);
    }

    Coding coding;

   private:
    [[nodiscard]] std::vector<Point> each(const Groups& means,
                                          void (Geometry::*change)(Point&) const) const {
        std::vector<Point> points = decoded(coding, means);
        for (Point& point : points) {
            (this->*change)(point);
        }
        return points;
    }
};

template <class Coding>
class Directions final : public Geometry<Coding> {
   public:
    using Point = typename Coding::Point;

    Directions(std::size_t width, double noise_threshold)
        : Geometry<Coding>(width), rule_(width, 0.0, noise_threshold) {}

    bool read(const Rows& rows, std::size_t row, Point& point) const override {
        return rule_.encode(rows, row, point);
    }

    void centre(Point& mean) const override { prototype(mean); }

    void prototype(Point& mean) const override {
        if (!this->coding.normalise(mean)) {  // Members that cancel out have no direction.
            this->coding.from_list({{0}, {1.0}}, mean);
        }
    }

    [[nodiscard]] double match(const Point& point, const Point& prototype) const override {
        return this->coding.snap_to_one(this->coding.dot(point, prototype));
    }

    [[nodiscard]] double typical_match(double variance) const override {
        return std::sqrt(std::max(1.0 - variance, 0.0));
    }

    [[nodiscard]] double squared_distance_at(double match) const override {
        return 2.0 - (2.0 * match);
    }

    [[nodiscard]] double match_without(double match, double rows,
                                       double length_of_mean) const override {
        const double sum = rows * length_of_mean;
        const double square = ((sum * sum) + 1.0) - (2.0 * sum * match);
        return std::clamp(((sum * match) - 1.0) / std::sqrt(std::max(square, 1e-12)), -1.0, 1.0);
    }

   private:
    Art2ALearning<Coding> rule_;
};

class Columns final : public Geometry<DenseCoding> {
   public:
    explicit Columns(const Bounds& bounds)
        : Geometry(bounds.width), bounds_(bounds), rule_(bounds) {}

    [[nodiscard]] bool is_table() const override { return true; }

    bool read(const Rows& rows, std::size_t row, Vector& point) const override {
        coding.read(rows, row, point);
        bounds_.scale(point.data(), coding.kernels());
        return true;
    }

    void shorten(Vector& point) const override {
        std::transform(point.begin(), point.end(), point.begin(), with_short_tail);
    }

    void prototype(Vector& mean) const override {
        std::transform(mean.begin(), mean.end(), mean.begin(), with_long_tail);
    }

    [[nodiscard]] double match(const Vector& point, const Vector& prototype) const override {
        return typical_match(
            coding.kernels().squared_distance(point.data(), prototype.data(), coding.padded()));
    }

    [[nodiscard]] double typical_match(double variance) const override {
        return rule_.node_for(0, std::sqrt(variance)).match;
    }

    [[nodiscard]] double squared_distance_at(double match) const override {
        return (1.0 - match) * (1.0 - match) * static_cast<double>(coding.width());
    }

    [[nodiscard]] double match_without(double match, double rows,
                                       double /*length_of_mean*/) const override {
        return 1.0 - ((1.0 - match) * rows / (rows - 1.0));
    }

   private:
    Bounds bounds_;
    Art2AE rule_;
};

}  // namespace resonart
