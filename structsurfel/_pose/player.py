"""The animation line: from one matrix for each block to a frame."""

from __future__ import annotations

import warnings
from typing import Literal

from numpy.typing import ArrayLike

from structsurfel._base.arrays import whole
from structsurfel._base.device import Device
from structsurfel._base.errors import BudgetWarning, LimitError
from structsurfel._model.model import Model
from structsurfel._model.structure import check_is_model

from .driver import Driver, channels_of, check_driver
from .frame import Frame
from .levels import levels_of
from .pose import Pose, Shapes
from .poser import Poser

_LARGEST_BUDGET = 2**28
_SMALLEST_DEFAULT_BUDGET = 2_000_000
_DEFAULT_BUDGET_PER_SURFEL = 8


class Player:
    """Poses a model, on the CPU or with OpenGL. Threads may share one.

    `device="auto"` makes arrays on the CPU, and poses a large model on a hardware GPU while its
    frames are being drawn; "cpu" and "gpu" never fall back.
    `budget` is the most new surfels that a frame may have: by default 8 for each of the model's,
    and at least 2 million. A frame that needs more gets larger discs, and the first such frame a
    `BudgetWarning`. While frames are drawn as a crowd, or posed and drawn by a GPU, that waits
    until one is used in full.
    """

    def __init__(self, model: Model, device: Device = "auto", *, budget: int | None = None) -> None:
        check_is_model(model)
        if budget is None:
            wanted = max(_SMALLEST_DEFAULT_BUDGET, _DEFAULT_BUDGET_PER_SURFEL * len(model.surfels))
            budget = min(wanted, _LARGEST_BUDGET)
        budget = whole(budget, "budget", 0)
        if budget > _LARGEST_BUDGET:
            raise LimitError(f"budget is past the limit of {_LARGEST_BUDGET:,} new surfels")
        self._poser = Poser(model, device, budget)
        self._warned = False

    @property
    def model(self) -> Model:
        return self._poser.model

    @property
    def device(self) -> Literal["cpu", "gpu"]:
        """Where `pose` runs. With "auto", that follows how the last frame was used."""
        return self._poser.device

    @property
    def budget(self) -> int:
        return self._poser.budget

    def pose(
        self,
        transforms: ArrayLike | None = None,
        *,
        shapes: Shapes | None = None,
        vertices: ArrayLike | None = None,
    ) -> Frame:
        """`transforms` is (B, 4, 4): for each block, from rest to posed, for column vectors.

        `shapes` has weights of `model.shapes`, by name or all in order. `vertices` are those of the
        mesh that the model follows. In such models, whatever is left out stays at rest.
        """
        return self._frame(Pose.checked(self.model, transforms, "transforms", shapes, vertices))

    def at(self, driver: Driver, seconds: float) -> Frame:
        """The driver's pose at a time: its transforms, and any shapes or vertices that it has."""
        check_driver(driver)
        return self._frame(
            Pose.checked(self.model, driver.transforms(seconds), **channels_of(driver, seconds))
        )

    def _frame(self, pose: Pose) -> Frame:
        if (self._poser.is_of_crowd or self._poser.guesses) and pose.is_plain:
            return Frame(self._poser, pose, self._check_budget)
        if not self._surely_fits(pose):
            self._check_budget(pose, is_posing=True)
        return Frame(self._poser, pose)

    def _check_budget(self, pose: Pose, is_posing: bool = False) -> None:
        coarsening = self._poser.lay_out(pose).coarsening
        if coarsening > 1 and not self._warned:
            self._warned = True
            warnings.warn(
                f"this pose needs more new surfels than the budget of {self.budget:,} allows, so "
                f"its soft discs are {coarsening:.2g} times as large; raise Player's budget, or "
                "pull the blocks less far apart",
                BudgetWarning,
                stacklevel=4 if is_posing else 3,
            )

    def _surely_fits(self, pose: Pose) -> bool:
        """While frames are drawn by level of detail, a coarse level alone checks the budget."""
        if self._poser.use != "detail":
            return False
        levels = levels_of(self.model)
        new_count, coarsening = levels.engine(levels.guide).lay_out(pose)
        estimate = new_count * (coarsening * 2**levels.guide) ** 2
        return bool(2 * estimate + len(self.model.surfels) < self.budget)

    def __repr__(self) -> str:
        return f"<Player on the {self.device.upper()}: {len(self.model.blocks):,} blocks>"
