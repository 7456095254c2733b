"""The picture that suits a run's environment."""

from rlharness.render.axes_picture import axes_picture
from rlharness.render.grid_picture import grid_picture
from rlharness.render.policy import PolicyView
from rlharness.render.table_picture import table_picture


def policy_picture(view: PolicyView) -> bytes:
    if view.env.cells is not None:
        return grid_picture(view)
    return axes_picture(view) or table_picture(view)
