"""Draws the comparison as SVG."""

from html import escape

WIDTH = 820
LEFT = 250
LONGEST_BAR = 410
TOP = 64
ROW_HEIGHT = 50
OURS = "#1f6fb2"
THEIRS = "#a9b1ba"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str, label: str) -> str:
    return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="16" fill="{colour}"/>'
            + text(x + length + 6, y + 13, label))


def draw_chart(rows: list[tuple[str, float, float]], peers: list[str]) -> str:
    """Each row is a title, numberhub's rate and the best peer's. Bars show their ratio."""
    height = TOP + ROW_HEIGHT * len(rows)
    peer_length = LONGEST_BAR / max(1, *(ours / theirs for _, ours, theirs in rows))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 22, "Objects a second with every change synced, scaled to the peer in each row",
             'font-weight="bold"'),
        bar(12, 32, 16, OURS, "numberhub"),
        bar(130, 32, 16, THEIRS, f"best of {', '.join(peers)}"),
    ]
    for index, (title, ours, theirs) in enumerate(rows):
        y = TOP + ROW_HEIGHT * index
        parts += [
            text(LEFT - 10, y + 22, title, 'text-anchor="end"'),
            bar(LEFT, y, peer_length * ours / theirs, OURS, f"{ours:,.0f} ({ours / theirs:.1f}x)"),
            bar(LEFT, y + 18, peer_length, THEIRS, f"{theirs:,.0f}"),
        ]
    return "\n".join([*parts, "</svg>\n"])
