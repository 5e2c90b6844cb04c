"""The automaton that keeps a text well spaced, where each piece brings its own spacing.

It accepts words of the vocabulary only where their usual spacing is what `text/spacing.py` would
give them. So automata over characters need not know that rule, which would multiply their states.
It also keeps tied pieces together, and lets no sign be joined to typed text.
"""

from functools import lru_cache

from ctrlgen.constraints import Automaton
from ctrlgen.text.pieces import Piece
from ctrlgen.text.spacing import CLOSERS, SIGNS, Pen, Shape, shape
from ctrlgen.text.splitting import CLITICS

_AFTER_TYPED = Pen(True, takes=frozenset([*".,;:!?)", "'s"]))

Kind = Piece | tuple[Shape, bool]  # a typed piece; or a word's shape, and whether it is attached
Place = tuple[Pen, Piece | None]  # and the piece that must come next


class OverPieces(Automaton):
    """Reads pieces, and so serves only the sampler: a printed text no longer shows them."""

    def accepts(self, text: str) -> bool:
        return True


@lru_cache(maxsize=1 << 17)
def _kind(piece: Piece) -> Kind:
    if not piece.typed:
        return shape(piece.text), not piece.before
    is_tied = piece.tied_to or piece.continues
    mark = piece.text if piece.text in CLOSERS else ""
    return piece if is_tied else piece._replace(text=mark, tokens=())


def _step(place: Place, kind: Kind) -> Place | None:
    pen, due = place
    waiting = not pen.started or bool(pen.opener or pen.link)  # for a word, with no space before it
    if isinstance(kind, Piece):
        if kind != due if due else kind.continues or pen.opener or pen.link:
            return None
        attached = not kind.before and pen.started
        if attached and kind.text in CLOSERS and kind.text not in pen.takes and pen != _AFTER_TYPED:
            return None  # it would merge with the word before it, as two full stops do
        after = _AFTER_TYPED if kind.after is None else Pen()
        return None if waiting and not kind.before else (after, kind.tied_to)
    word, attached = kind
    if due or (waiting and attached) or (pen.opener in SIGNS and word.made_of != "digits"):
        return None
    if word.mark in CLITICS and word.mark != "'s" and pen.made_of != "letters":
        return None  # a contraction needs a word, not a number or an emoji
    space, after = pen.write(word)
    agrees = space == (pen.link or ("" if waiting or attached else " "))
    return (
        (after, None) if agrees and not after.quotes and (pen.made_of or not after.link) else None
    )


def _final(place: Place) -> bool:
    pen, due = place
    return pen.started and not (pen.opener or pen.link or due)


TYPOGRAPHY = OverPieces((Pen(), None), _step, _final, _kind)
