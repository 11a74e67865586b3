"""What the audit says of links, against counts made by hand."""

import numpy as np
import pandas as pd
import pytest

import evensplit

SUBSETS = np.array(["train"] * 1600 + ["test"] * 400)


def sentences(n_rows, seed=0):
    words = np.random.default_rng(seed).choice(list("abcdefghijklmnopqrstuvwxyz"), (n_rows, 10, 6))
    return [" ".join(map("".join, row)) for row in words]


@pytest.fixture
def messages():
    return pd.DataFrame({"id": range(2000), "text": sentences(2000), "label": list("abcd") * 500})


def copy_rows(messages, n_copies, suffix=""):
    rows = messages.index[-n_copies:]
    messages.loc[rows, "text"] = (messages["text"][:n_copies] + suffix).to_numpy()
    messages.loc[rows, "label"] = messages["label"][:n_copies].to_numpy()
    return messages


def failures(audit):
    return {finding.check for finding in audit.findings if finding.severity == "failure"}


def test_the_verdict_names_what_was_checked_and_what_was_not(messages):
    messages["patient"] = np.arange(2000) // 4
    messages["notes"] = sentences(2000, seed=1)
    audit = evensplit.audit(messages, SUBSETS, key="id", groups="patient", ignore="notes")
    assert audit.checked == "No leak in the key, 'patient', identical rows or copies of 'text'."
    assert audit.unchecked == "Not checked: the ignored 'notes'."
    assert audit.checked in audit.headline

    blind = evensplit.audit(messages[["text", "label"]], SUBSETS, near_copies="apart")
    assert "text" not in blind.checked
    assert "groups" in blind.unchecked
    assert "copies of 'text'" in blind.unchecked


def test_rows_left_free_as_chance_repeats_are_not_called_free_of_leaks():
    answers = np.random.default_rng(0).integers(5, size=(2000, 4))
    survey = pd.DataFrame(answers, columns=["a", "b", "c", "label"]).astype(str).radd("v")
    assert len(survey[1600:].merge(survey[:1600]))
    audit = evensplit.audit(survey, SUBSETS)
    assert not failures(audit)
    assert "identical rows" not in audit.checked
    assert "identical rows (there are some, which chance may explain)" in audit.unchecked
    assert "identical_rows" in failures(evensplit.audit(survey, SUBSETS, identical_rows="together"))


@pytest.mark.parametrize(("suffix", "check"), [("", "identical_rows"), (" ok", "near_copy")])
@pytest.mark.parametrize("n_copies", [4, 5])
def test_copies_fail_once_over_a_hundredth_of_a_hold_out(messages, suffix, check, n_copies):
    audit = evensplit.audit(copy_rows(messages, n_copies, suffix), SUBSETS, key="id")
    assert (check in failures(audit)) == (n_copies == 5) != audit.passed
    assert "text" not in audit.checked
    listed = audit.leaks[audit.leaks["kind"] == check]
    pairs = {(str(row), str(2000 - n_copies + row)) for row in range(n_copies)}
    assert set(zip(listed["value"], listed["copy"], strict=True)) == pairs
    assert not evensplit.audit(messages, SUBSETS, key="id", fail_on=check).passed


@pytest.mark.parametrize("seed", range(3))
def test_a_leak_is_worth_what_copying_scores(seed):
    rng = np.random.default_rng(seed)
    authors = [list(rng.choice(300, rng.integers(1, 3), False).astype(str)) for _ in range(400)]
    labels = ["abc"[int(own[0]) % 3] if rng.random() < 0.8 else "a" for own in authors]
    table = pd.DataFrame({"authors": authors, "label": labels})
    subsets = rng.choice(["train", "dev", "val"], 400, p=[0.6, 0.2, 0.2])
    exposure = evensplit.audit(table, subsets, groups="authors").exposure
    found = exposure[exposure["column"] == "authors"].iloc[0]

    train = table["label"][subsets == "train"]
    affected, scores = 0, []
    for row in np.flatnonzero(subsets != "train"):
        linked = [other for name in authors[row] for other in range(400) if name in authors[other]]
        affected += any(subsets[other] != subsets[row] for other in linked)
        if sources := [labels[other] for other in linked if subsets[other] == "train"]:
            own = labels[row]
            scores.append([sources.count(own) / len(sources), (train == own).mean(), own == "a"])
    assert (found["affected_rows"], found["held_out_rows"]) == (affected, 400 - len(train))
    worth = found[["linked_right", "random_right", "commonest_right"]].tolist()
    assert worth == pytest.approx(np.mean(scores, axis=0))


def test_a_target_is_right_within_its_tenth():
    rng = np.random.default_rng(0)
    houses = np.arange(2000) % 500
    table = pd.DataFrame({"house": houses, "price": rng.lognormal(size=500)[houses]})
    audit = evensplit.audit(table, SUBSETS, groups="house", labels="price")
    found = audit.exposure.set_index("column").loc["house"]
    assert found["linked_right"] == 1
    assert found["random_right"] == pytest.approx(0.1, abs=0.01)


def test_copies_whose_labels_disagree_are_listed_wherever_they_lie(messages):
    messages.loc[[1, 8], "text"] = messages.loc[[0, 4], "text"].to_numpy()
    audit = evensplit.audit(messages, SUBSETS, key="id")
    assert audit.passed
    assert audit.disagreements[["row", "labels"]].to_numpy().tolist() == [["0", "a"], ["1", "b"]]
    assert "'0' (a) and '1' (b)" in repr(audit)


def test_a_found_group_fails_and_a_dropped_one_warns():
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.integers(200, size=(2000, 2)), columns=["userId", "movieId"])
    ratings["label"] = ratings["userId"] % 3 + (rng.random(2000) < 0.2)
    ratings["minutes"] = rng.random(2000)  # Without a feature, the ids would be the model's inputs.
    assert "shared_group" in failures(evensplit.audit(ratings, SUBSETS))

    audit = evensplit.audit(ratings, evensplit.split(ratings).assignment)
    assert audit.passed
    assert "'userId'" in audit.checked
    (leak,) = (finding for finding in audit.findings if finding.check == "shared_group")
    assert "'movieId'" in leak.message
    assert (leak.command, leak.severity) == ("", "warning")


def test_every_leak_is_listed():
    table = pd.DataFrame({"clip": np.arange(24_000) % 12_000})
    audit = evensplit.audit(table, np.arange(24_000) < 12_000, groups="clip")
    assert audit.leaks["value"][audit.leaks["kind"] == "shared_group"].nunique() == 12_000
