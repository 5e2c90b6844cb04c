"""How many requests of a job are sampled together."""

import pytest

from ctrlgen.sampling import filter as filtering
from ctrlgen.sampling.loop import sample


@pytest.mark.parametrize(("requests", "expected"), [(8, [8]), (9, [2, 7]), (11, [2, 8, 1])])
def test_only_a_job_of_several_windows_starts_with_a_small_one(lm, monkeypatch, requests, expected):
    sizes = []

    def make(draws):
        sizes.append(len(draws))
        return sample(draws)

    monkeypatch.setattr(filtering, "WINDOW", 8)
    plans = dict.fromkeys(range(requests), lm.plan("length=5", "fast"))
    samples = [*filtering.filtered(plans, 1, 0, filtering.Filter(), make)]
    assert sizes == expected
    assert [s.request for s in samples] == [*range(requests)]
