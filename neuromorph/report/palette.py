"""Okabe and Ito's colours, which colour-blind readers can tell apart."""

ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, VERMILION, PURPLE, GREY = "#0072B2", "#D55E00", "#CC79A7", "#999999"
_CLUSTERS = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, "#000000", GREY, "#882255")
BY_STANDING = {
    "ok": SKY,
    "accepted": GREEN,
    "review": ORANGE,
    "failed": VERMILION,
    "excluded": PURPLE,
    "struck": "#555555",
}


def cluster_colour(cluster: int) -> str:
    """The colour of a cluster, numbered from 1."""
    return _CLUSTERS[(cluster - 1) % len(_CLUSTERS)]


def rgb(colour: str) -> tuple[int, int, int]:
    """A colour's red, green and blue, from 0 to 255."""
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue
