"""The picture that suits a run's environment."""

from rlharness.render.grid_picture import grid_picture
from rlharness.render.policy import PolicyView
from rlharness.render.table_picture import table_picture


def policy_picture(view: PolicyView) -> bytes:
    return table_picture(view) if view.env.cells is None else grid_picture(view)
