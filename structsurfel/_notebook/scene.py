"""A view's subjects: their limits, their players, and what the page is sent of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from structsurfel._base.errors import LimitError
from structsurfel._model.model import Model
from structsurfel._pose.driver import Driver
from structsurfel._pose.frame import Frame
from structsurfel._pose.player import Player
from structsurfel._render.draw_list import DrawList, Subject, shown_list
from structsurfel._render.space import Space
from structsurfel._sources.mesh import Mesh

from .records import block_colors, hard_records, posed
from .sliders import Sliders

# With the new ones, they fit the textures of 4096 x 4096 that browsers have.
_MOST_SURFELS, _MOST_NEW_SURFELS = 5_000_000, 2_000_000


class Entry(NamedTuple):
    subject: Subject | Mesh
    driver: Driver | None


class _Movable(NamedTuple):
    """A subject that is a model."""

    player: Player
    sliders: Sliders
    first_pose: dict[str, Any]


class Scene:
    """Subjects go by their index. All but models stay as they were given."""

    def __init__(self, entries: list[Entry], span: tuple[float, float]) -> None:
        self._entries, self.span = entries, span
        lists = _checked_lists(entries)
        players = _players(entries, lists)
        self._models: dict[int, _Movable] = {}
        for index, (subject, driver) in enumerate(entries):
            if isinstance(subject, Model):
                sliders = Sliders(subject, driver)
                first_pose = sliders.arguments(span[0], {}, {})
                self._models[index] = _Movable(players[id(subject)], sliders, first_pose)
        self.moves = any(driver is not None for _, driver in entries) or any(
            it.sliders.joints or it.sliders.names for it in self._models.values()
        )
        self.summary = _summary(lists)

    def at_start(self) -> list[Subject | Mesh]:
        """The subjects, with each model as its first frame."""
        return [
            own.player.pose(**own.first_pose) if (own := self._models.get(index)) else subject
            for index, (subject, _) in enumerate(self._entries)
        ]

    def for_page(self, lists: list[DrawList], space: Space) -> dict[str, Any]:
        """`lists` are those of `at_start`, and `space` is the page's.

        Subjects of the same model, capture or mesh share one of the `rests`.
        """
        rests: list[dict[str, Any]] = []
        subjects, rest_of = [], dict[int, int]()
        for index, drawn in enumerate(lists):
            rest = rest_of.setdefault(id(drawn.model or drawn.source), len(rests))
            if rest == len(rests):
                rests.append(_rest(drawn))
            placements, soft = posed(drawn, space)
            subjects.append(
                {"rest": rest, "placements": placements, "soft": soft, **self._controls(index)}
            )
        return {"rests": rests, "subjects": subjects, "span": list(self.span)}

    def _controls(self, index: int) -> dict[str, Any]:
        own = self._models.get(index)
        return {
            "plays": self._entries[index].driver is not None,
            "joints": list(own.sliders.joints) if own else [],
            "pulls": own.sliders.names if own else [],
            "driven": self.activations(index, self.span[0]) if own else [],
        }

    def pose(
        self,
        index: int,
        seconds: float,
        turns: Mapping[int, ArrayLike],
        activations: Mapping[int, float],
    ) -> Frame:
        player, sliders, _ = self._models[index]
        return player.pose(**sliders.arguments(seconds, turns, activations))

    def activations(self, index: int, seconds: float) -> list[float]:
        return self._models[index].sliders.activations(seconds)

    def __len__(self) -> int:
        return len(self._entries)


def _checked_lists(entries: list[Entry]) -> list[DrawList]:
    """Stops at the subject that passes the limit, since sampling a mesh takes time and memory."""
    lists, count = [], 0
    for subject, _ in entries:
        lists.append(shown_list(subject))
        count += len(lists[-1].source)
        if count > _MOST_SURFELS:
            whose = f"the first {len(lists)} subjects have" if len(lists) > 1 else "the subject has"
            raise LimitError(
                f"{whose} {count:,} surfels, and a view takes {_MOST_SURFELS:,} in all; show "
                "fewer, bake with a lower count, or draw with ss.render"
            )
    return lists


def _players(entries: list[Entry], lists: list[DrawList]) -> dict[int, Player]:
    """By the model's id. They share out what the given frames leave of the limit on new surfels."""
    taken = sum(it.frame._poser.lay_out(it.pose).new_count for it in lists if it.frame)
    if taken > _MOST_NEW_SURFELS:
        raise LimitError(
            f"the frames have {taken:,} new surfels, and a view takes {_MOST_NEW_SURFELS:,} in "
            "all; show fewer, pose them with a lower budget, or draw with ss.render"
        )
    models = [subject for subject, _ in entries if isinstance(subject, Model)]
    count = sum(len(model.surfels) for model in models)
    return {
        key: Player(model, "cpu", budget=(_MOST_NEW_SURFELS - taken) * len(model.surfels) // count)
        for key, model in {id(model): model for model in models}.items()
    }


def _rest(drawn: DrawList) -> dict[str, Any]:
    return {
        "hard": hard_records(drawn),
        "blocks": list(drawn.model.blocks.names) if drawn.model else [],
        "blockColors": block_colors(drawn),
        "gaussian": drawn.are_gaussians,
        "antialiased": drawn.antialiased,
    }


def _summary(lists: list[DrawList]) -> str:
    counts = [f"{len(lists):,} subjects"] if len(lists) > 1 else []
    counts.append(f"{sum(len(it.source) for it in lists):,} surfels")
    if blocks := sum(it.block_count for it in lists if it.model):
        counts.append(f"{blocks:,} blocks")
    return ", ".join(counts)
