"""The record of a training run."""

from pydantic import BaseModel


class Point(BaseModel):
    step: int
    minutes: float
    train_loss: float
    validation_loss: float


class History(BaseModel):
    """A run's progress, added up over all its restarts."""

    step: int = 0
    seconds: float = 0.0
    core_seconds: float = 0.0
    curve: list[Point] = []
    recent_losses: list[float] = []  # since the last point of the curve

    def record(self, loss: float, seconds: float, core_seconds: float) -> None:
        """Count one more step."""
        self.step += 1
        self.recent_losses.append(loss)
        self.seconds += seconds
        self.core_seconds += core_seconds
