"""The words that the summary and the report share."""

from dataclasses import dataclass
from functools import lru_cache

from gamelearn.model.notes import Note
from gamelearn.report.answer import answer, headline, scope
from gamelearn.report.cautions import cautions
from gamelearn.report.comparison import Comparison, compare
from gamelearn.report.subject import Subject
from gamelearn.report.words import label
from gamelearn.store.result import Result

LONGEST = 1500  # characters of a topic or a caution, which may quote a user's text


@dataclass(frozen=True)
class Opening:
    subject: Subject
    comparison: Comparison | None  # of a sweep
    finding: str  # of the one fit that the rest is about
    scope: str
    answer: dict[str, str]
    cautions: list[Note]
    notes: list[str]

    @property
    def headline(self) -> str:
        return self.comparison.headline if self.comparison else self.finding


@lru_cache(maxsize=1)  # a result is summarised and then rendered, and the cautions open every replicate
def opening(result: Result) -> Opening:
    subject = Subject(result)
    topics = {topic: label(text, LONGEST) for topic, text in answer(subject).items()}
    told = [Note(label(text, LONGEST), step) for text, step in cautions(subject)]
    warnings, notes = [one for one in told if one.step], [one.text for one in told if not one.step]
    comparison = compare(result.metrics, list(result.point)) if result.point else None
    return Opening(subject, comparison, headline(subject), scope(subject), topics, warnings, notes)
