"""The words that the summary and the report share."""

from dataclasses import dataclass
from functools import lru_cache

from gamelearn.report.answer import answer, headline, scope
from gamelearn.report.doubts import doubts
from gamelearn.report.subject import Subject
from gamelearn.report.words import label
from gamelearn.store.result import Result

LONGEST = 1000  # characters of a topic or a doubt, which may quote a user's text


@dataclass(frozen=True)
class Opening:
    subject: Subject
    headline: str
    scope: str
    answer: dict[str, str]
    doubts: list[str]


@lru_cache(maxsize=1)  # a result is summarised and then rendered, and the doubts open every replicate
def opening(result: Result) -> Opening:
    subject = Subject(result)
    topics = {topic: label(text, LONGEST) for topic, text in answer(subject).items()}
    cautions = [label(text, LONGEST) for text in doubts(subject)]
    return Opening(subject, headline(subject), scope(subject), topics, cautions)
