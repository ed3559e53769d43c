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


@shows("voronoi", "out.csv")
def test_the_sides_are_those_of_the_voronoi_diagram(table, printed):
    point, neighbour, is_ray = table[:, [0, 3, 4]].T.astype(int)
    assert np.array_equal(point[:1000], np.arange(1000))
    points = table[:1000, 1:3]
    assert_scattered(points)
    diagram = spatial.Voronoi(points)
    ends = {}
    for (a, b), corners in zip(diagram.ridge_points, diagram.ridge_vertices):
        ends[a, b] = ends[b, a] = corners
    assert sorted(zip(point, neighbour)) == sorted(ends)
    for a, b, ray, end in zip(point, neighbour, is_ray, table[:, 5:]):
        # Anticlockwise round a, a side ends on the left of the way to b, or is a ray with no point there.
        way = points[b] - points[a]
        left = np.array([-way[1], way[0]])
        assert ray == ((points - points[a]) @ left <= 1e-12).all()
        corners = diagram.vertices[[corner for corner in ends[a, b] if corner >= 0]]
        assert ray or np.allclose(end, corners[(corners @ left).argmax()], rtol=2e-3, atol=1e-4)
    rays = sum(-1 in corners for corners in diagram.ridge_vertices)
    assert numbers(printed) == [len(diagram.vertices), len(diagram.ridge_points) - rays, rays]


@shows("visibility", "out.csv")
def test_a_corner_is_seen_unless_its_ray_meets_a_triangle_first(table):
    triangles, seen = np.split(table.reshape(1000, 3, 4), [3], axis=2)
    assert_scattered(triangles[:, 0, :2] / 1.15)
    corners = triangles.reshape(-1, 3)
    hidden = np.zeros(len(corners), bool)
    for number, (a, b, c) in enumerate(triangles):
        # Where along each ray the triangle's plane lies, and whether that is on the inner side of all three edges.
        normal = np.cross(b - a, c - a)
        share = (a @ normal) / (corners @ normal)
        meeting = share[:, None] * corners
        inside = np.all([(meeting - p) @ np.cross(normal, q - p) > 0 for p, q in [(a, b), (b, c), (c, a)]], axis=0)
        hidden |= inside & (share > 0) & (share < 1) & (np.arange(len(corners)) // 3 != number)
    assert np.array_equal(seen.ravel(), ~hidden)


@shows("graph-matching", "out.csv", "out.npy")
def test_the_matches_are_all_that_there_are(matches, graphs):
    scene, model = graphs[:100, :100], graphs[100:, 100:]
    assert np.array_equal(graphs, graphs.T) and set(np.diag(scene)) == set(range(5)) and not graphs[100:, :100].any()
    assert 0.2 < np.triu(scene, 1).sum() / 4950 < 0.3 and np.triu(model, 1).sum() > 60
    order = [0]  # Each next vertex has the most edges to those before it.
    while len(order) < 30:
        order.append(max(set(range(30)) - set(order), key=lambda vertex: model[vertex, order].sum()))
    partial = np.empty((1, 0), int)
    for count, vertex in enumerate(order):
        fits = np.tile(np.diag(scene) == model[vertex, vertex], (len(partial), 1))
        for chosen, earlier in zip(partial.T, order[:count]):
            fits &= (chosen[:, None] != np.arange(100)) & (scene[chosen] >= model[vertex, earlier])
        rows, images = fits.nonzero()
        assert len(rows) < 1e6
        partial = np.column_stack([partial[rows], images])
    assert sorted(map(tuple, matches)) == sorted(map(tuple, partial[:, np.argsort(order)]))
