"""Two long texts that begin alike would look the same once they are cut."""

_LEAD = 20  # characters kept before the difference


def apart(one: str, other: str, room: int) -> tuple[str, str]:
    """Both from just before their first difference, if that lies past the first half of `room`."""
    pairs = enumerate(zip(one, other, strict=False))
    alike = next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
    if one == other or alike <= max(room // 2, _LEAD) or max(len(one), len(other)) <= room:
        return one, other
    return f"…{one[alike - _LEAD :]}", f"…{other[alike - _LEAD :]}"
