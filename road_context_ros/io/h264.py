"""Finding lost H.264 frames, which FFmpeg conceals without a word. Sections are of ITU-T H.264."""

import re
from contextlib import suppress

SLICE, IDR_SLICE, SEQUENCE_PARAMETERS = 1, 5, 7
PROFILES_WITHOUT_CHROMA_FORMAT = (66, 77, 88)
START_CODE = re.compile(b"\0\0\1(?=.)", re.DOTALL)


class _Bits:
    def __init__(self, escaped: bytes) -> None:
        self._left = "".join(f"{byte:08b}" for byte in escaped.replace(b"\0\0\3", b"\0\0"))

    def fixed(self, count: int) -> int:
        taken, self._left = self._left[:count], self._left[count:]
        return int(taken, 2)

    def golomb(self) -> int:
        return self.fixed(2 * self._left.index("1") + 1) - 1


class FrameCounter:
    """Follows `frame_num`, which rises by one after each frame that others refer to (7.4.3)."""

    def __init__(self) -> None:
        self._width = 0
        self._reference: int | None = None

    def follows_gap(self, packet: bytes, *, after_frame: bool = False) -> bool:
        """Whether a frame that this Annex B packet needs has not come.

        `after_frame` says that the last packet ended a frame, so this is no second field.
        """
        with suppress(ValueError):  # The decoder reports a header that is cut short.
            for start in START_CODE.finditer(packet):
                at = start.end()
                is_reference, kind = packet[at] & 0x60, packet[at] & 0x1F
                if kind == SEQUENCE_PARAMETERS:
                    self._width = _frame_num_width(_Bits(packet[at + 1 : at + 512]))
                elif kind in (SLICE, IDR_SLICE) and self._width:
                    bits = _Bits(packet[at + 1 : at + 16])
                    first_block, _, _ = bits.golomb(), bits.golomb(), bits.golomb()
                    number, last = bits.fixed(self._width), self._reference
                    step = 1 if last is None else (number - last) % (1 << self._width)
                    repeated = not step and after_frame and not first_block
                    gap = kind == SLICE and (step > 1 or repeated)
                    if is_reference or gap:
                        self._reference = number if is_reference else number - 1
                    return gap
        return False


def _frame_num_width(bits: _Bits) -> int:
    """Read a sequence parameter set as far as `log2_max_frame_num_minus4` (7.3.2.1.1)."""
    profile, _, _ = bits.fixed(8), bits.fixed(16), bits.golomb()
    if profile not in PROFILES_WITHOUT_CHROMA_FORMAT:
        full_chroma = bits.golomb() == 3
        if full_chroma:
            bits.fixed(1)
        _, _, _ = bits.golomb(), bits.golomb(), bits.fixed(1)
        for index in range((12 if full_chroma else 8) * bits.fixed(1)):
            scale = 8
            for _ in range((16 if index < 6 else 64) * bits.fixed(1)):
                code = bits.golomb()
                if not (scale := (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256):
                    break
    return min(bits.golomb(), 12) + 4
