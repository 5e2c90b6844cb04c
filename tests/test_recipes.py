"""The text that the bundled models are trained on."""

import json

import pytest

from ctrlgen import CtrlgenError
from ctrlgen.eval.corpora.stories import read_stories
from ctrlgen.eval.rebuild.sloppy import is_sloppy
from ctrlgen.eval.rebuild.storytelling import texts
from ctrlgen.text.tokens import tokenize

STORY = ["Ann ran.", "It rained!", "She fell.", "It hurt.", "She didn't cry."]


@pytest.mark.parametrize(
    ("text", "sloppy"),
    [
        ("The Mill is a pub that serves wine. It isn't cheap.", False),
        ("For wine, try The Mill", False),
        ("A pub that serves wine is The Mill.", False),
        ("The Mill is a pub. Near the river.", True),
        ("A pub that also serves wine and is cheap.", True),
        ("The Mill serves wine It is cheap.", True),
        ("The Mill is a pub. it is cheap.", True),
        ("The Mill is near the The Eagle.", True),
    ],
)
def test_sloppy_rows(text, sloppy):
    assert is_sloppy(tokenize(text)) == sloppy


@pytest.mark.parametrize("line", ["\t".join, lambda story: json.dumps([" ".join(story)])])
def test_stories_behind_anlg_pairs_are_left_out_in_either_format(line, tmp_path):
    path, other = tmp_path / "stories", ["Bob ran.", *STORY[1:]]
    path.write_text("\r\n".join([line(STORY), "", line(other), line(STORY[:3])]), "utf-8-sig")
    held = [("bob ran", "She did n’t cry.")]
    assert read_stories(path, held) == [[tokenize(sentence) for sentence in STORY]]


@pytest.mark.parametrize(("content", "complaint"), [('["Ann', "cannot read"), ("Hi.", "no story")])
def test_another_kind_of_file_is_refused(content, complaint, tmp_path):
    (tmp_path / "stories").write_text(content)
    with pytest.raises(CtrlgenError, match=complaint):
        read_stories(tmp_path / "stories", [])


def test_a_story_is_seen_whole_in_threes_and_as_one_sentence():
    assert ["".join(text) for text in texts([list("abcde")])] == ["abcde", "abe", "ace", "ade", "a"]
