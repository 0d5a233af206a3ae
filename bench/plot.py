"""Draws each shape's time as a multiple of the bare read."""
from html import escape

LEFT, UNIT, ROW, TOP = 290, 150, 24, 34


def bar_chart(rows: list[tuple[str, float, float]]) -> str:
    """Each row is a label, its ratio and its target."""
    height = TOP + ROW * len(rows) + 28
    bottom = TOP + ROW * len(rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + 3 * UNIT + 30}" '
             f'height="{height}" font-family="sans-serif" font-size="13">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{LEFT}" y="18">Time of a whole check, in bare reads. '
             'Grey: reading. Red: the goal.</text>']
    for tick in range(4):
        x = LEFT + tick * UNIT
        parts.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="#ddd"/>'
                     f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{tick}</text>')
    for index, (label, ratio, target) in enumerate(rows):
        y = TOP + index * ROW
        parts.append(
            f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(label)}</text>'
            f'<rect x="{LEFT}" y="{y}" width="{ratio * UNIT:.0f}" height="17" fill="#3572b0"/>'
            f'<rect x="{LEFT}" y="{y}" width="{min(ratio, 1) * UNIT:.0f}" height="17" fill="#bbb"/>'
            f'<text x="{LEFT + 6}" y="{y + 13}">{ratio:.2f}</text>'
            f'<path d="M{LEFT + target * UNIT:.0f} {y - 3}v{ROW}" stroke="#c33" stroke-width="2"/>')
    return "\n".join([*parts, "</svg>\n"])
