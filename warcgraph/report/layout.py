"""Where the nodes of a small graph go, and which belong together. The same graph always gets the same answer."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_ROUNDS = 120


def strongest_edges(weights: Numbers, each: int) -> NDArray[np.bool_]:
    """The pairs in which either node counts the other among its `each` strongest ties."""
    ties = weights + weights.T
    chosen = np.zeros(ties.shape, bool)
    # Against its partner's total, so that one hub does not take every node's first choice.
    strength = ties / np.sqrt(ties.sum(axis=0))
    np.put_along_axis(chosen, np.argsort(-strength, axis=1, kind="stable")[:, :each], True, axis=1)
    return np.asarray((chosen | chosen.T) & (ties > 0))


def communities(linked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A number for each node, 0 for the largest group: groups are merged for as long as modularity gains."""
    shares = linked / linked.sum()
    groups = np.arange(len(linked))
    while True:
        members = (groups == np.unique(groups)[:, None]).astype(float)
        between = members @ shares @ members.T
        gains = np.triu(between - np.outer(between.sum(axis=0), between.sum(axis=0)), 1).round(12)
        if gains.max() <= 0:
            by_size = np.argsort(-members.sum(axis=1), kind="stable")
            return np.asarray(members[by_size].argmax(axis=0))
        first, second = np.unique(groups)[list(np.unravel_index(gains.argmax(), gains.shape))]
        groups[groups == second] = first


def place(linked: NDArray[np.bool_], groups: NDArray[np.intp], boxes: Numbers, canvas: Numbers) -> Numbers:
    """The centres of `boxes` (width and height), near their neighbours, apart from each other and on the canvas."""
    points = _minimize_stress(_distances(linked, groups), groups)
    points -= points.mean(axis=0)
    # Turn the longest axis to the horizontal, then fill the canvas.
    (xx, xy), (_, yy) = points.T @ points
    angle = np.arctan2(2 * xy, xx - yy) / 2
    points = points @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    room = canvas - boxes.max(axis=0)
    return _separate(points / np.maximum(np.ptp(points, axis=0), 1) * room + canvas / 2, boxes, canvas)


def _distances(linked: NDArray[np.bool_], groups: NDArray[np.intp]) -> Numbers:
    distances = np.where(linked, np.where(groups == groups[:, None], 1.0, 1.8), np.inf)
    np.fill_diagonal(distances, 0)
    for via in range(len(linked)):
        distances = np.minimum(distances, distances[:, via, None] + distances[via])
    # Parts with no path between them keep a middling distance, or a small one would take half the picture.
    joined = np.isfinite(distances)
    return np.where(joined, distances, distances[joined].mean() + 1.5)


def _minimize_stress(distances: Numbers, groups: NDArray[np.intp]) -> Numbers:
    """Stress majorization (Gansner, Koren and North, 2004), from a circle on which each group is together."""
    angles = np.argsort(np.argsort(groups, kind="stable")) * 2 * np.pi / len(groups)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    weights = 1 / (distances + np.eye(len(groups))) ** 2 - np.eye(len(groups))
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
    for _ in range(_ROUNDS):
        plane = points[:, 0] + 1j * points[:, 1]
        pulls = weights * distances / np.maximum(abs(plane - plane[:, None]), 1e-9)
        points = solver @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
    return points


def _separate(points: Numbers, boxes: Numbers, canvas: Numbers) -> Numbers:
    least = (boxes + boxes[:, None]) / 2
    order = np.arange(len(points))
    # Parts two nodes that stand on the same spot.
    tiebreak = np.sign(order[:, None] - order)[:, :, None] * 1e-6
    for _ in range(_ROUNDS * 2):
        apart = points[:, None] - points + tiebreak
        depth = np.maximum(least - abs(apart), 0)
        overlap = depth.min(axis=2, keepdims=True)
        overlap[order, order] = 0
        if overlap.max() < 1:
            break
        direction = apart / least
        direction /= np.linalg.norm(direction, axis=2, keepdims=True) + 1e-12
        points = np.clip(points + (direction * overlap).sum(axis=1) * 0.7, boxes / 2, canvas - boxes / 2)
    return points
