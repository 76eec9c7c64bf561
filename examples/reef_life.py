"""What lives on the reef of make_scene.py. Corals are rows of spheres: x, y (up), z, radius, tip.

Each coral is about one unit across. `tip` runs from 0 to 1 and picks the paler of two colours.
"""

import numpy as np

UP = np.array([0.0, 1.0, 0.0])


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def spheres(centres, radius, tip):
    return np.column_stack(np.broadcast_arrays(*centres.T, radius, tip))


def dome(rng, count, lowest=0.0):
    """Directions spread evenly over the top of a ball."""
    height = np.linspace(lowest, 1, count, endpoint=False)
    turn, ring = np.arange(count) * 2.39996, np.sqrt(1 - height**2)
    even = np.column_stack([ring * np.cos(turn), height, ring * np.sin(turn)])
    return unit(even + rng.normal(0, 0.45 / np.sqrt(count), even.shape))


def branches(rng, tips, headings, length, radius, levels, wander):
    """Grow twigs that fork in two, `levels` times."""
    parts = []
    for level in range(levels):
        reach = headings * length * rng.uniform(0.6, 1.3, (len(tips), 1))
        for along in np.linspace(0, 1, int(2.2 * length / radius) + 2):
            tip = ((level + along) / levels) ** 4
            parts.append(spheres(tips + along * reach, radius * (1 - 0.18 * along), tip))
        tips, sway = np.tile(tips + reach, (2, 1)), rng.normal(0, 1, headings.shape) * wander
        headings = unit(np.vstack([headings + sway, headings - sway]) + 0.12 * UP)
        length, radius = length * 0.8, radius * 0.82
    return np.vstack(parts)


def staghorn(rng):
    headings = dome(rng, 13, 0.25)
    return branches(rng, 0.06 * headings, headings, 0.2, 0.028, 4, 0.4)


def cauliflower(rng):
    headings = dome(rng, 46, -0.1)
    return branches(rng, 0.15 * headings, headings, 0.14, 0.044, 3, 0.3)


def sea_fan(rng):
    turn = np.linspace(-0.95, 0.95, 6)
    headings = np.column_stack([np.sin(turn), np.cos(turn), 0 * turn])
    return branches(rng, 0 * headings, headings, 0.22, 0.011, 7, np.array([0.38, 0.38, 0.05]))


def boulder(rng):
    lobes = dome(rng, 24, -0.2) * rng.uniform(0.24, 0.38, (24, 1))
    knobs = (lobes[:, None] + 0.1 * dome(rng, 22, -0.6)).reshape(-1, 3)
    lumps = spheres(knobs, rng.uniform(0.04, 0.07, len(knobs)), rng.uniform(0, 0.6, len(knobs)))
    return np.vstack([[0, 0, 0, 0.33, 0], lumps])


def table(rng):
    count = 2200
    out, turn = np.sqrt(np.linspace(0, 1, count)), np.arange(count) * 2.39996
    waves = sum(np.sin(n * turn + rng.uniform(0, 7)) / n for n in (2, 3, 5, 9, 14))
    reach = 0.55 * out * (1 + 0.13 * waves)
    plate = np.column_stack([reach * np.cos(turn), 0.2 + 0.04 * out**2, reach * np.sin(turn)])
    plate[:, 1] += 0.16 * plate[:, 2] + 0.012 * waves * out
    nubs = plate[::2] + 0.024 * UP + rng.normal(0, 0.005, plate[::2].shape)
    stalk = spheres(np.outer(np.linspace(0, 0.08, 3), UP), 0.11, 0)
    return np.vstack([stalk, spheres(plate, 0.02, 0.6 * out**9), spheres(nubs, 0.011, 0.7)])


def tube_sponge(rng):
    along, turn = (grid.ravel() for grid in np.mgrid[0:1:44j, 0 : 2 * np.pi : 26j])
    parts = []
    for heading in unit(dome(rng, 7, 0.1) + 1.6 * UP):
        girth = 0.035 + 0.035 * np.sin(2.2 * along) + 0.003 * np.sin(rng.uniform(15, 25) * along)
        spine = np.outer(along, heading) * rng.uniform(0.4, 0.85) + 0.2 * heading * (1, 0, 1)
        ring = np.column_stack([np.cos(turn), 0.45 * np.sin(turn), np.sin(turn)]) * girth[:, None]
        parts.append(spheres(spine + ring + rng.normal(0, 0.002, ring.shape), 0.016, along**12))
    return np.vstack(parts)


def fish(u, v, species):
    """Colour and outline of a fish whose nose is at u = 1 and tail at -1.3, with v upwards."""
    deep, back, belly, fins, bars = species
    girth = deep * np.clip(1 - u**2, 0, 1) ** 0.7 * (1 + 0.18 * u) + 0.055 * (abs(u + 0.8) < 0.3)
    across = v / np.maximum(girth, 1e-3)
    body = abs(across) < 1
    tail = (u < -0.9) & (abs(v) < 0.9 * (-0.84 - u)) & (u > -1.22 - 0.45 * abs(v)) & (u > -1.38)
    swept = u + 0.7 * abs(v) - 0.7 * deep
    fin = (u > -0.85) & (abs(v) < girth + 0.17 * np.clip(1 - ((swept + 0.2) / 0.65) ** 4, 0, 1))
    shade = np.clip(0.5 + 0.6 * across, 0, 1)[..., None]
    colour = shade * back + (1 - shade) * np.array(belly)
    stripe = np.clip(3 * np.cos(13.5 * (u + 0.12 * across**2 - 0.6)) - 0.9, 0, 1)
    colour *= (1 - bars * stripe * (u < 0.75))[..., None]
    bulge = np.sqrt(np.clip(1 - across**2, 0, 1))
    scales = 1 + 0.06 * np.sin(70 * u + 50 * v) * np.sin(70 * u - 50 * v)
    gill = 1 - 0.3 * np.exp(-(((np.hypot(u - 0.85, v) - 0.36) / 0.02) ** 2))
    colour *= ((0.5 + 0.5 * bulge + 0.22 * across) * scales * gill)[..., None]
    rays = 0.75 + 0.12 * np.sin(70 * np.where(tail, v, swept))
    colour = np.where(body[..., None], colour, rays[..., None] * fins)
    eye = np.hypot(u - 0.73, v - 0.16 * deep)
    colour[eye < 0.062], colour[eye < 0.045] = belly, 0.02
    return colour, body | tail | fin
