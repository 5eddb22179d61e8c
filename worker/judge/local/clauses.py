"""English sentences cut into clauses that stand alone, by their punctuation and function words."""

from typing import NamedTuple

import regex

from worker.judge.local.words import content_terms

_LEAST_TERMS = 2
_LEAST_TERMS_UNNAMED = 4
_MAX_SUBJECT_WORDS = 8
_VERB = (
    r"(?:is|are|was|were|has|have|had|can|could|may|might|will|would|should|must|does|do|did"
    r"|became|began|won|wrote|led|took|made|held|ran|sang|built|went|came|gave|grew|lies|runs"
    r"|plays|stars|includes?|offers|provides|contains|features|serves|uses|[a-z]{2,}ed)\b"
)
_CAPITAL = r"\p{Lu}[\w'’&-]*(?:(?<=\b\p{Lu}|\b[SJDM][rt])\.)?"
_LINK = r"(?:of|the|in|for|on|to|a|de|la|le|du|des|da|del|van|von|&|v\.|\d+\w*)"
NAME = regex.compile(rf"\b{_CAPITAL}(?::?(?: {_LINK}){{0,2}} {_CAPITAL}){{0,12}}(?: \d+\b)?")
_BARE_NAME = rf"{_CAPITAL}(?:(?: of| the| de| van| von| &){{0,2}} {_CAPITAL}){{0,6}}"
_LAST_NAME = regex.compile(rf"\b({_BARE_NAME})[\"”]?(?: \([^()]*\))?\W*$")
_PERSON = regex.compile(
    rf"\b(?:by|is|was) (?:[a-z]+ ){{0,2}}({_CAPITAL}(?: (?:of )?{_CAPITAL})+)"
    rf"|^({_CAPITAL}(?: {_CAPITAL})+)(?<=['’]s)"
)
_SUBJECT = regex.compile(rf"^(?:(?:In|On|At|By|As|After|During) [^,]+, )?(.+?)(?:,| \(| {_VERB})")
_CONJUNCTION = r"(?:and|but|while|whereas|so|yet|although|though|because|as|with|since|when)"
_JOINT = regex.compile(
    rf"; |: (?=[a-z])| [—–] |—|, {_CONJUNCTION} (?!of |well )"
    r"|, (?:which|who|whose|where) |, (?=(?:an?|the) )"
    rf"|,? (?:and|but) (?=(?:also |later |then )?{_VERB})|, (?={_VERB})"
    r"| (?:because|whereas) (?!of )"
)
_QUERY_JOINT = regex.compile(r"(?= (?:that|which|who|whom|whose|where|when) )|(?<=[,.?])(?= )")
_RELATIVES = {"which": "{}", "who": "{}", "whose": "{}'s", "where": "In {},"}
_PARTICIPLE = regex.compile(r"(?:\w+ed|held|built|made) (?:by|in|on|at) ")
_MAIN_VERB = regex.compile(
    r"(?<!\b(?:that|which|who|whose)\b.*)\b(?:is|are|was|were|has|have|had|can|will|would)\b"
)
_STARTS_WITH_VERB = regex.compile(rf"(?:also |later |then )?{_VERB}")
_HAS_VERB = regex.compile(rf"\b{_VERB}")
# The "it" of "it is important to" stands for nothing.
_PRONOUN = regex.compile(
    r"(?i)(?:(he|she|it|they)|(his|her|its|their)) (?!(?:is|was),? (?:\w+,? ){1,2}(?:to|that) )"
)
_BRACKETED = regex.compile(r'\([^()]*\)|"[^"]*"|“[^“”]*”')


class Clause(NamedTuple):
    borrowed: str  # what the clause speaks of, where that was named before it
    own: str

    @property
    def text(self) -> str:
        return f"{self.borrowed} {self.own}".strip()


class Referents:
    """Whom the pronouns of the next clause stand for."""

    def __init__(self, query: str) -> None:
        names = names_in(query)
        self.subject = self.person = names[0] if len(names) == 1 else ""

    def resolve(self, text: str) -> Clause:
        if pronoun := _PRONOUN.match(text):
            personal = pronoun[0].lower().startswith(("h", "s"))
            if name := self.person if personal else self.subject:
                self.subject = name
                return Clause(name + "'s" * bool(pronoun[2]), text[pronoun.end() :])
            return Clause("", text)
        subject = _SUBJECT.match(f"{text},")
        short = subject and len(subject[1].split()) <= _MAX_SUBJECT_WORDS and _size(subject[1])
        self.subject = subject[1] if subject and short else ""
        person = _PERSON.search(text)
        self.person = person[1] or person[2][:-2] if person else self.subject
        return Clause("", text)


def names_in(text: str) -> list[str]:
    """Runs of capitalised words, less any function words that open the sentence."""
    names = []
    for match in NAME.finditer(text):
        parts = match[0].split()
        while parts and (not _size(parts[0]) or parts[0].islower()):
            del parts[0]
        if parts:
            names.append(" ".join(parts))
    return list(dict.fromkeys(names))


def has_verb(text: str) -> bool:
    return bool(_HAS_VERB.search(text))


def query_clauses(query: str) -> list[str]:
    """A question, cut where its relative clauses start."""
    parts = [""]
    for part in _QUERY_JOINT.split(query):
        if min(_size(parts[-1]), _size(part)) >= _LEAST_TERMS:
            parts.append(part)
        else:
            parts[-1] += part
    return [part.strip(" ,") for part in parts]


def clauses(sentence: str, referents: Referents) -> list[Clause]:
    found: list[Clause] = []
    described = ""  # by the relative clause that is still open
    for joint, text in _parts(sentence):
        name = _antecedent(found[-1].own) if found else ""
        if joint in _RELATIVES:
            found.append(Clause(_RELATIVES[joint].format(name), text))
            described = name
            referents.person = name if joint == "who" else referents.person
        elif joint == "," and not _STARTS_WITH_VERB.match(text):
            found.append(Clause(f"{name} is", text))
        elif joint == "," and _PARTICIPLE.match(text):
            found.append(Clause(f"{name} was", text))
        elif found and _STARTS_WITH_VERB.match(text):
            described = described if joint == "and" else ""
            found.append(Clause(described or referents.subject, text))
        else:
            found.append(referents.resolve(text))
            described = ""
    if len(found) > 1 and found[1].borrowed and not _HAS_VERB.search(found[0].own):
        return found[1:] if len(found[0].own.split()) <= _MAX_SUBJECT_WORDS else found
    return found


def _parts(sentence: str) -> list[tuple[str, str]]:
    """Each part with the word that joined it to the one before. No part is too small to judge."""
    hidden = _BRACKETED.sub(lambda match: "_" * len(match[0]), sentence)
    joints = list(_JOINT.finditer(hidden))
    parts: list[tuple[str, str]] = []
    start, joined_by = 0, ""
    for at, joint in enumerate(joints):
        end = joints[at + 1].start() if at + 1 < len(joints) else len(sentence)
        left, right = sentence[start : joint.start()], sentence[joint.end() : end]
        word = joint[0].strip(", ") or ","
        in_list = word == "and" and not _HAS_VERB.search(right) and ", " in left
        stray = word == "," and not (_STARTS_WITH_VERB.match(right) or _describes(left, right))
        opens = parts or _HAS_VERB.search(left) or word in _RELATIVES
        if opens and _stands(left) and _stands(right) and not (in_list or stray):
            parts.append((joined_by, left))
            start, joined_by = joint.end(), word
    return [*parts, (joined_by, sentence[start:])]


def _describes(left: str, right: str) -> bool:
    """As in "Lyon, a city on the Rhone"."""
    return bool(_LAST_NAME.search(left)) and not _MAIN_VERB.search(right)


def _antecedent(before: str) -> str:
    name = _LAST_NAME.search(before)
    return name[1] if name else " ".join(before.split()[-2:])


def _stands(text: str) -> bool:
    named = regex.search(r"(?<=.)[\p{Lu}\d]", text)
    return _size(text) >= (_LEAST_TERMS if named else _LEAST_TERMS_UNNAMED)


def _size(text: str) -> int:
    return len(content_terms(text))
