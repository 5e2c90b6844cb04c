"""A chat server as the writer, against a stand-in on loopback."""

import pytest
import torch
from stand_in_server import SILENCE, reply

from ctrlgen.errors import InputError
from ctrlgen.writers import server as module
from ctrlgen.writers.brief import Brief, messages
from ctrlgen.writers.load import load_writer
from ctrlgen.writers.server import ServerWriter
from ctrlgen.writers.writer import Draft, WriterError

REQUEST = Brief("prompt", prompt="About tea")


def draft(server, *script):
    server.script += script
    return ServerWriter(server.name).drafts(REQUEST, [7])[0].text


def test_each_seed_gets_its_own_draft_in_order(server):
    writer = load_writer(server.name, torch.device("cpu"))
    assert server.seen == []
    assert writer.drafts(REQUEST, range(9)) == [Draft(f"Tea {seed}.") for seed in range(9)]
    path, _, body = server.seen[0]
    assert (path, body["model"]) == ("/v1/chat/completions", "tiny:1b")
    assert body["messages"] == messages(REQUEST)


@pytest.mark.parametrize("key", ["", "ours"])
def test_only_our_key_is_sent_whatever_the_environment_holds(server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    headers = "Authorization: secret\nX-Other: secret\nAccept: secret\nHost: secret"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/secret")
    monkeypatch.setenv("http_proxy", server.url)  # a proxy is sent the whole URL as the path
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv(module.KEY, key)
    assert draft(server) == "Tea 7."
    path, headers, _ = server.seen[0]
    assert path == "/v1/chat/completions" and "secret" not in repr(server.seen)
    assert headers.get("authorization") == (f"Bearer {key}" if key else None)


def test_passing_failures_are_retried(server):
    assert draft(server, (429, "slow down"), (503, "loading")) == "Tea 7."


@pytest.mark.parametrize(
    ("step", "tries", "message"),
    [
        ((429, "slow down"), 3, "429.*slow down.*later"),
        ((500, "broken\x1b[2J"), 3, r"500 \(broken\[2J\)"),
        ((401, "bad key hunter2"), 1, r"401 \(bad key \[the key\]\).*CTRLGEN_WRITER_KEY"),
        ((404, "no such model"), 1, "404.*model's name"),
        ((400, "too long"), 1, "400.*too long"),
        ((307, ""), 1, "Redirects are not followed"),
        ((200, "<html>Welcome</html>"), 1, "other than a chat completion"),
        ((200, {"choices": []}), 1, "other than a chat completion"),
        (reply(""), 10, "only empty replies"),
        (reply(None, "length", reasoning_content="Hmm"), 10, "empty replies.*length"),
        (SILENCE, 3, "did not answer"),
    ],
)
def test_lasting_failures_end_in_a_clear_error(server, monkeypatch, step, tries, message):
    monkeypatch.setenv(module.KEY, "hunter2")
    monkeypatch.setattr(module, "TIMEOUT", 0.3 if step is SILENCE else 60)
    server.script += [step] * 50
    with pytest.raises(WriterError, match=message):
        ServerWriter(server.name).drafts(REQUEST, range(5))
    assert len(server.seen) == tries


def test_a_server_that_is_down_is_named(server, monkeypatch):
    monkeypatch.setattr(module, "RETRIES", 0)
    server.shutdown()
    server.server_close()
    with pytest.raises(WriterError, match=f"{server.url}.*cannot be reached"):
        draft(server)


def test_an_empty_reply_is_asked_for_again(server):
    assert draft(server, reply("")) == "Tea 8."


def test_reasoning_is_removed(server):
    assert draft(server, reply("<think>Hmm.</think>\nTea.", reasoning="Hmm.")) == "Tea."


@pytest.mark.parametrize("content", ["<think>They want", "Tea is the", None])
def test_a_reply_that_ran_out_of_room_is_given_more(server, content):
    assert draft(server, reply(content, "length")) == "Tea 8."
    first, second = (body["max_tokens"] for *_, body in server.seen)
    assert first == REQUEST.max_pieces < second


def test_a_reply_that_is_always_cut_off_gives_no_draft(server):
    assert draft(server, *[reply("Tea is the", "length")] * 2) == ""


def test_parameters_that_a_server_refuses_are_left_out(server):
    refusals = (400, "Use max_completion_tokens, not max_tokens"), (400, "temperature is fixed")
    assert draft(server, *refusals) == "Tea 7."
    assert set(server.seen[-1][2]) == {"model", "messages", "seed", "max_completion_tokens"}


@pytest.mark.parametrize(
    "name",
    [
        "http://127.0.0.1/v1",
        "ftp://127.0.0.1/v1#m",
        "http:///v1#m",
        "http://127.0.0.1:port/v1#m",
        "http://me:hunter2@127.0.0.1/v1#m",
        "http://127.0.0.1/v1?key=hunter2#m",
    ],
)
def test_a_malformed_name_is_refused_and_not_echoed(name):
    with pytest.raises(InputError, match=r"URL") as error:
        ServerWriter(name)
    assert "hunter2" not in str(error.value)
