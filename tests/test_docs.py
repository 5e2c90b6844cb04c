"""The manual's snippets run, and its links lead somewhere."""

import csv
import re
import shlex
from pathlib import Path

import pytest
import tiny
import toy

from ctrlgen.cli.main import build_parser
from ctrlgen.sampling.registry import control_names
from ctrlgen.sampling.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages for block in pattern.findall(page.read_text("utf-8"))]


def commands(language, pages=PAGES):
    lines = (line for block in blocks(language, pages) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ctrlgen ")]


@pytest.mark.parametrize("snippet", blocks("python"), ids=lambda snippet: snippet.split()[-1])
def test_a_python_snippet_runs(snippet, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(snippet, {})
    assert capsys.readouterr().out or list(tmp_path.iterdir())


@pytest.mark.parametrize("args", commands("sh"), ids=" ".join)
def test_a_command_runs(cli, args, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "stories" in args or not any(arg.startswith("--model") for arg in args):
        args = [*args, "--model=e2e"]  # the other models need a download
    status, out, _ = cli(*args, *["-n1", "--steps=8"] * (args[0] == "generate"))
    assert status == 0 and out


@pytest.mark.parametrize("args", commands("text"), ids=" ".join)
def test_a_command_on_the_readers_own_files_is_well_formed(args):
    assert callable(build_parser().parse_args(args).run)


def test_the_scoring_page_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = [ROOT / "docs" / "scoring.md"]
    Path("drafts.csv").write_text(*blocks("csv", page), "utf-8")
    (_, printed, _), (status, _, _) = (cli(*args) for args in commands("text", page))
    sound, broken = (line.split("\t") for line in printed.splitlines())
    assert float(sound[0]) > float(broken[0])
    assert sound[1:3] == ["met", "met"] and broken[1:3] == ["missed", "missed"]
    assert status == 0 and Path("scored.xlsx").exists()


def test_the_facts_page_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = [ROOT / "docs" / "facts.md"]
    Path("venues.csv").write_text(*blocks("csv", page), "utf-8")
    args = commands("text", page)[-1]  # the others need the writer
    assert cli(*args, "--seed=0")[0] == 0
    _, first, second = csv.reader(Path("blurbs.csv").read_text("utf-8-sig").splitlines())
    assert first[0] == "007" and "Blue Heron" in first[2] and "Rosa's Kitchen" in second[2]


def test_the_corpus_page_runs(cli, shipped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = [ROOT / "docs" / "your-corpus.md"]
    rows = (f"{' '.join(s)},{'formal' if 'at' in s else 'casual'}\n" for s in toy.corpus(100))
    Path("blurbs.csv").write_text("".join([*blocks("csv", page), *rows]), "utf-8")
    with tiny.few_words():
        for args in commands("text", page):
            status, out, err = cli(*args, *["--minutes=0.02"] * ("--minutes" in args))
            assert status == 0, err
    assert len(out.splitlines()) == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, _, anchor in re.findall(
        r"\]\((?!http)([^)#]*)(#([^)]*))?\)", page.read_text("utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "sampling.md").read_text("utf-8")
    assert [n for n in Settings.model_fields if f"`--{n.replace('_', '-')}`" not in page] == []


def test_every_control_is_documented():
    page = (ROOT / "docs" / "controls.md").read_text("utf-8")
    assert [name for name in control_names() if f"| `{name}` |" not in page] == []
