"""The papers' ablation tables: each row as a recipe's [network] keys, with the paper's scores."""

from typing import Any, NamedTuple


class Variant(NamedTuple):
    name: str  # also its folder; rows of the same name are trained once
    label: str  # as the paper has it
    network: dict[str, Any]
    paper_psnr: float
    paper_ssim: float


def _rsfdm(name: str, label: str, parts: tuple[str, bool, str], *scores: float) -> Variant:
    network = dict(zip(("normalisation", "afgm", "attention"), parts, strict=True))
    return Variant(name, label, network, *scores)


def _without(parts: str, label: str, *scores: float) -> Variant:
    name = "-".join(["no", *parts.split()])
    return Variant(name, f"w/o {label}", {"without": parts.split()}, *scores)


# Tables 3 and 4 print other columns of Table 2 under "Ours". These are the whole network's scores.
_MIEN = Variant("full", "MIEN", {"without": []}, 23.1424, 0.9119)

TABLES: dict[str, dict[str, list[Variant]]] = {
    "rsfdm": {
        "Table 3": [
            _rsfdm("s1", "S1 (CSRNet)", ("none", False, "none"), 22.374, 0.874),
            _rsfdm("tfe", "ii: S1 + TFE", ("tfe", False, "none"), 22.729, 0.891),
            _rsfdm("in", "iii: S1 + IN", ("instance", False, "none"), 22.677, 0.887),
            _rsfdm("tfe-afgm", "iv: S1 + TFE + AFGM", ("tfe", True, "none"), 23.101, 0.896),
            _rsfdm("tfe-mcam", "v: S1 + TFE + MCAM", ("tfe", False, "mcam"), 23.065, 0.903),
            _rsfdm("tfe-ca", "vi: S1 + TFE + CA", ("tfe", False, "channel"), 22.959, 0.886),
            _rsfdm("full", "vii: RSFDM-Net", ("tfe", True, "mcam"), 23.325, 0.912),
        ],
    },
    "mien": {
        "Table 2": [
            _without("fenet", "FEnet", 20.7856, 0.8582),
            _without("orsnet", "ORSnet", 21.2991, 0.8711),
            _without("afsm", "AFSM", 22.8955, 0.9066),
            _without("sfrm", "SFRM", 23.0597, 0.9037),
            _MIEN,
        ],
        "Table 3": [
            _without("assm", "ASSM", 22.4899, 0.8794),
            _without("acsm", "ACSM", 22.5163, 0.8990),
            _without("efsm", "EFSM", 22.6754, 0.8987),
            _without("sam", "SAM", 23.0010, 0.8115),
            _without("cam", "CAM", 21.9513, 0.9010),
            _without("alpha", "α", 22.0468, 0.8905),
            _without("beta", "β", 22.8911, 0.8872),
            _without("alpha beta", "α, β", 22.8080, 0.9024),
            _MIEN,
        ],
        "Table 4": [
            _without("3x3", "3x3", 22.8857, 0.9030),
            _without("5x5", "5x5", 22.6449, 0.9022),
            _without("olms", "OLMS", 21.9864, 0.8816),
            _without("tlms", "TLMS", 22.3551, 0.8927),
            _without("sfrg-afsm", "AFSM in SFRG", 22.0011, 0.8993),
            _MIEN,
        ],
    },
}


def variants(arch: str) -> dict[str, Variant]:
    return {variant.name: variant for rows in TABLES[arch].values() for variant in rows}
