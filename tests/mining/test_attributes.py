import random

import naive
import pytest
from random_cases import ATTRIBUTES, KEEPS, WINDOWS, Case, random_rows, random_taxonomy, random_where, random_within

import seqsift as ss


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("basket", [1, 2])
def test_mining_under_attributes_follows_the_definitions(keep, basket):
    for seed in range(25):
        rng, items = random.Random(f"{keep}{seed}"), list("abc")
        db = Case(random_rows(rng, items, 5, (0, 7 - 2 * basket + 1), basket)).db()
        query = {"min_support": rng.randint(1, 3), "keep": keep, "within": random_within(rng, ATTRIBUTES)}
        if rng.random() < 0.4:
            query["within"] &= random_within(rng, WINDOWS)
        if rng.random() < 0.3:
            query |= {"taxonomy": random_taxonomy(rng, items), "min_support": 3}
        query |= {"where": random_where(rng, items)} if rng.random() < 0.3 else {}
        query |= {"top_k": rng.randint(1, 9)} if rng.random() < 0.3 else {}
        found = ss.mine(db, **query, allow_unknown=True, threads=1 + seed % 3)
        assert list(found) == naive.mine(db, **query), (seed, query)


@pytest.mark.parametrize("basket", [1, 2])
def test_an_attribute_that_never_falls(basket):
    for seed in range(40):
        rng = random.Random(seed)
        rows = random_rows(rng, list("abc"), 5, (0, 8 - 2 * basket), basket)
        db = Case([[(time, [(item, time // 2 / 10) for item, _ in step]) for time, step in row] for row in rows]).db()
        query = {"within": random_within(rng, ["spread", "rise", "spread", "rise", "gap"]), "keep": rng.choice(KEEPS)}
        found = ss.mine(db, 2, **query)
        assert list(found) == naive.mine(db, 2, **query), (seed, query)
        assert ss.recount(db, found, within=query["within"]) == found


def test_a_pattern_can_have_more_support_than_its_prefix():
    db = ss.Sequences([list("ab")] * 2, attributes={"price": [[1, 9], [5, 5]]})
    found = ss.mine(db, 2, within=ss.attribute("price").average(5, 5))
    assert list(found) == [ss.Pattern((("a",), ("b",)), 2)]


def test_a_bound_that_nothing_can_reach_prunes_the_search():
    db = ss.Sequences([list(range(40))] * 2, attributes={"price": [list(range(40))] * 2})
    price = ss.attribute("price")
    for within in (price.average(min=40), price.median(max=-1), price.span(min=40)):
        assert ss.count(db, 2, within=within) == 0
    assert ss.count(db, 2, within=price.gap(max=1)) == 40 * 41 // 2


def test_the_time_limit_stops_a_hopeless_subset_sum():
    rng = random.Random(0)
    db = ss.Sequences([["a"] * 80], attributes={"price": [[rng.random() for _ in range(80)]]})
    found = ss.mine(db, 1, within=ss.attribute("price").average(0.5, 0.5), time_limit=0.2)
    assert not found.complete
    assert len(found) == 0


def test_an_unknown_attribute_is_an_error():
    db = ss.Sequences([["a"]], attributes={"price": [[1]]})
    with pytest.raises(ss.SeqsiftError, match="Did you mean 'price'"):
        ss.mine(db, 1, within=ss.attribute("prise").span(max=1))


@pytest.mark.parametrize("window", [None, ss.gap(max=4), ss.span(9)], ids=str)
def test_a_search_that_outgrows_its_stacks_agrees_with_recounting(window):
    rng = random.Random(0)
    sequences = [rng.choices("abcdefgh", k=16) for _ in range(12_000)]
    db = ss.Sequences(sequences, attributes={"price": [rng.choices(range(10), k=16) for _ in sequences]})
    within = ss.attribute("price").average(min=6)
    within = within if window is None else within & window
    candidates = ss.recount(db, ss.mine(db, 1500, within=window), within=within)
    assert set(ss.mine(db, 1500, within=within, threads=3)) == set(candidates[candidates.supports >= 1500]) != set()


def test_sequences_with_enough_occurrences_to_need_the_memo():
    for seed in range(8):
        rng = random.Random(seed)
        db = Case(random_rows(rng, ["a"] * 9 + ["b"], 2, (11, 11))[:2]).db()
        exactly = rng.choice([0.15, 0.25, 0.35, 0.45])
        within = getattr(ss.attribute("price"), rng.choice(["average", "median"]))(exactly, exactly)
        within = within & random_within(rng, ["span", "gap", *ATTRIBUTES]) if seed % 2 else within
        assert list(ss.mine(db, 1, within=within)) == naive.mine(db, 1, within=within), (seed, within)
