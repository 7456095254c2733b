"""A policy with no grid: the Q-table as colour, a column for each state, in strips."""

import numpy as np
from PIL import Image, ImageDraw

from rlharness.render.canvas import INK, PAPER, UNLEARNED, Scale, font, framed
from rlharness.render.policy import PolicyView

WIDTH, LABELS, MOST_STRIPS, STRIP_STATES = 1200, 120, 10, 80
MOST_HEIGHT = 1400


def table_picture(view: PolicyView) -> bytes:
    env, learned = view.env, view.learned
    # A large table shows only the states that learned something, and an even sample of those.
    states = (
        np.arange(env.states)
        if env.states <= STRIP_STATES or not learned.any()
        else np.flatnonzero(learned)
    )
    most = STRIP_STATES * max(1, min(MOST_STRIPS, MOST_HEIGHT // (12 * env.actions)))
    states = states[:: -(-len(states) // most)]
    strips = [states[first : first + STRIP_STATES] for first in range(0, len(states), STRIP_STATES)]
    wide = min(200, WIDTH // len(strips[0]))
    high = max(1, min(56, wide, MOST_HEIGHT // (len(strips) * env.actions)))
    band = env.actions * high + 40

    shown = env.available & learned[:, None]
    scale = Scale(view.q[shown])
    body = Image.new("RGB", (LABELS + wide * len(strips[0]), band * len(strips)), PAPER)
    draw = ImageDraw.Draw(body)
    for number, strip in enumerate(strips):
        top = number * band
        colours = np.where(shown[strip, :, None], scale.colours(view.q[strip]), UNLEARNED)
        colours[~env.available[strip]] = 255
        cells = Image.fromarray(colours.transpose(1, 0, 2))
        size = (wide * len(strip), high * env.actions)
        body.paste(cells.resize(size, Image.Resampling.NEAREST), (LABELS, top))

        for action in range(0, env.actions, -(-12 // high)):
            place = (LABELS - 8.0, top + (action + 0.5) * high)
            draw.text(
                place,
                env.action_names[action][:12],
                INK,
                font(min(18, max(high - 2, 11))),
                anchor="rm",
            )
        letters = font(18 if wide >= 60 else 13)
        spacing = int((letters.getlength(env.name_of(strip[-1])) + 24) // wide) + 1
        for column in range(0, len(strip) - spacing // 2, spacing):
            place = (LABELS + (column + 0.5) * wide, top + size[1] + 5.0)
            draw.text(place, env.name_of(strip[column]), INK, letters, anchor="ma")

        for column, action in np.argwhere(shown[strip]).tolist():
            x, y = LABELS + column * wide, top + action * high
            centre, greedy = (x + wide / 2, y + high / 2), view.chosen[strip[column], action]
            if wide >= 90 and high >= 24:
                text = f"{view.q[strip[column], action]:.4g}"
                draw.text(
                    centre, f"● {text}" if greedy else text, INK, font(16, greedy), anchor="mm"
                )
            elif greedy:
                draw.circle(centre, max(2, min(wide, high) / 4), INK)
    key = f"●: greedy action.  A column for each state ({len(states):,} of {env.states:,})."
    return framed(body, view, scale, "Colour: Q", key)
