"""The alert: what the live view puts on the alerts topic."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

AlertKind = Literal["share_jump", "unsupported_drift"]


class Alert(BaseModel):
    """In one window, a provider's share rose or `unsupported` moved, by more than noise."""

    id: str = Field(description="The same for one kind, provider and window.")
    kind: AlertKind
    provider: str | None = Field(description="Null for `unsupported_drift`.")
    window_start: AwareDatetime
    window_end: AwareDatetime
    value: float = Field(description="The mean share of an answer in the window, from 0 to 1.")
    baseline: float = Field(description="The same in the windows before it.")
    answers: int = Field(description="In the window, when the alert was raised.")
    baseline_answers: int
    raised_at: AwareDatetime

    @property
    def move(self) -> float:
        return self.value - self.baseline
