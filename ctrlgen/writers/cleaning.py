"""From a chat model's reply to the text alone. What the user typed is never taken for clutter."""

import re

from ctrlgen.writers.brief import ESCAPE, Brief

_REASONING_START = re.compile(r"\s*(?:<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis)")
_REASONING_END = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_WORK = (
    r"(?:text|sentence|version|headline|title|subject(?: line)?|tagline|slogan|caption|answer"
    r"|paraphrase|rewrite|description|message|tweet|poem|option|edit|output)s?"
)
_PREAMBLE = re.compile(
    r"(?:(?:sure|certainly|of course|okay|absolutely)[!,.]\s*)?"
    rf"(?:here(?:['’]s| is| are)\b[^:\n]{{0,100}}(?:\b{_WORK}\b[^:\n]{{0,100}}:\s|:[ *]*\n)"
    rf"|\**(?:(?:short|re|para|edit|plain|polite|simpl|final|email|product)\w* )?{_WORK}:\**\s)\s*"
    r"|(?:sure|certainly|of course|okay|absolutely)[!.]\n\s*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?:[-*•>]|#{1,6}|1[.)]) +")
_COUNT = re.compile(r"\(\d+ (?:words?|char(?:acter)?s?|syllables?)\)\.?$")
_REMARK = re.compile(r"\n\s*\n\(?(?:Note:|I hope|Let me know if|This (?:version|poem|text))")
_PLACEHOLDER = re.compile(r"\[[^\[\]\n]+\]|\{[^{}\n]+\}|<[^<>\n]+>|_{3,}|\bX{2,}\b|\bXYZ\b|\ufffd")
_REFUSAL = re.compile(
    r"as an ai\b|i(?:['’]m| am) sorry,? but (?:as an ai|i can(?:['’]t|not) (?:assist|comply))",
    re.IGNORECASE,
)
_LAST_SENTENCE_END = re.compile(r"(?s).*(?:[a-z]{4}\.|[!?])[\"”’)]?(?=\s+[A-Z])")
_WRAPPERS = ('""', "“”", "''", "‘’", "«»", "**", "``")


def clean_reply(reply: str, brief: Brief, *, cut_off: bool = False) -> str:
    """The text in `reply`, or "" if it has none that is finished and free of placeholders."""
    given = brief.given
    text = _without_reasoning(reply, given).replace(ESCAPE, "").replace("\r\n", "\n").strip()
    if (preamble := _PREAMBLE.match(text)) and preamble[0].strip() not in given:
        text = text[preamble.end() :]
    text = re.sub(r"\A```\w*\n|\n```\Z", "", text)
    kept = _REMARK.split(text)[0] if brief.multiline else _first_line(text)
    if cut_off and kept == text:
        finished = _LAST_SENTENCE_END.match(text)
        kept = finished[0] if finished else ""
    if not brief.multiline:
        kept = " ".join(part.strip() for part in kept.splitlines() if part.strip())
        if (bullet := _BULLET.match(kept)) and not brief.source.startswith(bullet[0]):
            kept = kept[bullet.end() :]
    text = _unwrapped(_COUNT.sub("", kept.strip()).strip(), brief.source.strip())
    invented = [found for found in _PLACEHOLDER.findall(text) if found not in given]
    refused = (refusal := _REFUSAL.match(text)) and refusal[0] not in given
    return "" if invented or refused or not any(map(str.isalnum, text)) else text


def _without_reasoning(reply: str, given: str) -> str:
    """Some chat templates open the reasoning themselves, so a reply may hold only its end."""
    opened = _REASONING_START.match(reply)
    if opened and opened[0].strip() in given:
        opened = None
    if (end := _REASONING_END.search(reply)) and (opened or end[0] not in given):
        return reply[end.end() :]
    return "" if opened else reply


def _first_line(text: str) -> str:
    """Later lines are alternatives or remarks. A line that ends in a comma or colon runs on."""
    end = re.search(r"[^,:\s](?=[ \t]*\n)", text)
    return text[: end.end()] if end else text


def _unwrapped(text: str, source: str) -> str:
    """Without quotation marks or emphasis around the whole, unless the source has them too."""
    for opening, closing in map(tuple, _WRAPPERS):
        inner = text.removesuffix(".") if text.endswith(f"{closing}.") else text
        if inner.startswith(opening) and inner.endswith(closing) and source[:1] != opening:
            inside = inner.strip(opening + closing)
            # In `"Stop," he said. "Now."` the marks belong to the text. An apostrophe is no mark.
            if not re.search(rf"{re.escape(closing)}(?!\w)", inside):
                return _unwrapped(inside.strip() + text[len(inner) :], source)
    return text
