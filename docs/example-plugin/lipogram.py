from ctrlgen import Control
from ctrlgen.constraints import every_token


class Lipogram(Control):
    """No word holds any of these letters."""

    example = "e"

    def constraint(self):
        letters = set(self.value.lower())
        return every_token(lambda token: letters.isdisjoint(token.lower()))
