"""The DARPA benchmark's tasks on points and graphs."""

import numpy as np
from scipy import spatial
from scipy.sparse import csgraph, csr_matrix

from checks import shows
from measures import numbers


def assert_scattered(points):
    assert points.shape == (1000, 2) and (abs(points) <= 1).all()
    assert np.histogram2d(*points.T, 3, [(-1, 1)] * 2)[0].min() > 70


@shows("convex-hull", "out.csv")
def test_the_corners_are_those_of_the_hull(points, printed):
    assert_scattered(points)
    corners = spatial.ConvexHull(points).vertices
    assert numbers(printed) == np.roll(corners, -points[corners, 1].argmin()).tolist()


@shows("spanning-tree", "out.csv")
def test_the_tree_is_the_shortest(table):
    points, parents = table[:, :2], table[:, 2]
    assert_scattered(points)
    tree = csgraph.minimum_spanning_tree(spatial.distance_matrix(points, points))
    assert np.array_equal(parents[1:], csgraph.breadth_first_order(tree, 0, directed=False)[1][1:])


@shows("cheapest-path", "out.npy")
def test_the_path_is_a_cheapest_one(graph, printed):
    *path, cost, _ = numbers(printed)
    steps = graph[path[1:], path[:-1]]
    assert (path[0], path[-1]) == (0, 999) and (steps > 0).all() and steps.sum() == cost
    assert csgraph.dijkstra(csr_matrix(graph.T), indices=0)[999] == cost
