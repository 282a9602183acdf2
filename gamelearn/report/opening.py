"""The words that the summary and the report share."""

from functools import lru_cache

from gamelearn.report.answer import answer, headline, scope
from gamelearn.report.cautions import cautions
from gamelearn.report.comparison import compare
from gamelearn.report.subject import Subject
from gamelearn.report.words import label
from gamelearn.store.result import Result

LONGEST = 1500  # characters of a topic or a caution, which may quote a user's text


class Opening:
    def __init__(self, result: Result) -> None:
        self.subject = subject = Subject(result)
        self.comparison = compare(result.metrics, list(result.point)) if result.point else None  # of a sweep
        self.finding, self.scope = headline(subject), scope(subject)  # of the one fit that the rest is about
        self.headline = self.comparison.headline if self.comparison else self.finding
        self.answer = {topic: label(text, LONGEST) for topic, text in answer(subject).items()}
        told = [note._replace(text=label(note.text, LONGEST)) for note in cautions(subject)]
        self.cautions = [note for note in told if note.step]
        self.notes = [note.text for note in told if not note.step]


# A result is summarised and then rendered, and the cautions open every replicate.
opening = lru_cache(maxsize=1)(Opening)
