"""Each test backs a sentence of lesson 09."""

import re
from functools import cache

import numpy as np
import pytest

from course_lib import optim
from course_lib.lessons.hyperparameters import experiments, recipes
from course_lib.lessons.hyperparameters.experiments import trial_score, typical_accuracy
from tests.lessons.cells import cell_with, run

WIDE_LR, WIDE_L2, GOOD_LR, GOOD_L2 = (1e-5, 10), (1e-6, 1), (0.01, 0.2), (1e-6, 0.01)


@pytest.fixture(scope="module")
def short(fashion14, seed):
    return recipes.short(fashion14).reseeded(seed)


@pytest.fixture(scope="module")
def notebook(short):
    """The lesson's names, once its opening search has run on this seed."""
    names = {"short": short}
    run(cell_with("import", 9).replace("ui.use_theme()", ""), names)
    run(cell_with("opening =", 9), names)
    return names


@pytest.fixture(scope="module")
def lab_search(fashion14):
    @cache
    def search(seed, lr, l2, steps=100):
        recipe = recipes.short(fashion14).reseeded(seed).but(steps=steps)
        return list(experiments.random_search(recipe, lr, l2, 3200 // steps))[-1]

    return search


@pytest.fixture(scope="module")
def score_map(short):
    return experiments.score_map(short)


def scores(results, name, low, high):
    trials = [trial for trial in results.trials if low < trial.settings[name] < high]
    assert trials
    return np.array([trial.val_accuracy or 0 for trial in trials])


def test_a_uniform_search_loses_to_one_guess(short, notebook):
    results, guess = notebook["opening"], short.train()
    assert len(results.ranked) < 10
    assert all(trial.settings["lr"] < 1 for trial in results.ranked)
    assert max((t.val_accuracy for t in results.ranked), default=0) < guess.val_accuracy - 0.1


def test_the_share_of_good_draws(seed):
    rng = np.random.default_rng(seed)
    draws = rng.uniform(*WIDE_LR, 2000), experiments.log_uniform(*WIDE_LR, 2000, rng)
    uniform, log = (np.mean((rates > 0.01) & (rates < 0.2)) for rates in draws)
    assert uniform == pytest.approx(0.02, abs=0.01) and log == pytest.approx(0.2, abs=0.03)


def test_on_the_map_the_rate_matters_and_the_penalty_hardly_does(score_map):
    usable = score_map[:, experiments.MAP_RATES < 0.11]
    assert np.ptp(usable, axis=0).max() < 0.05 and np.ptp(usable, axis=1).min() > 0.5


def test_random_beats_a_grid_that_misses_the_band(score_map, seed):
    grid, random = experiments.replay(score_map, 1e-5, 9, seed)
    assert random.best.mean() - grid.best == pytest.approx(0.1, abs=0.025)
    assert 0 < np.mean(random.best < grid.best) < 0.08


@pytest.mark.parametrize("lowest, trials", [(1e-3, 9), (1e-5, 25)])
def test_a_well_placed_or_dense_grid_ties(score_map, seed, lowest, trials):
    grid, random = experiments.replay(score_map, lowest, trials, seed)
    assert abs(random.best.mean() - grid.best) < 0.015


def test_the_map_predicts_real_trials(short, score_map):
    for lr, l2 in (4e-4, 3e-3), (0.007, 1e-5), (0.04, 5e-4):
        real = trial_score(short, lr=lr, l2=l2)
        assert experiments.read_map(score_map, lr, l2) == pytest.approx(real, abs=0.015)


def test_the_wide_search_peaks_near_a_tenth_before_a_cliff(lab_search, seed):
    wide = lab_search(seed, WIDE_LR, WIDE_L2)
    assert 0.03 < wide.best.settings["lr"] < 0.25
    assert np.mean(scores(wide, "lr", 0.3, 10) == 0) > 0.8
    assert scores(wide, "lr", 0, 0.2).all()


def test_narrowing_helps_the_median_far_more_than_the_best(lab_search, seed):
    wide, narrow = lab_search(seed, WIDE_LR, WIDE_L2), lab_search(seed, GOOD_LR, GOOD_L2)
    assert typical_accuracy(narrow) > typical_accuracy(wide) + 0.17
    assert abs(narrow.best.val_accuracy - wide.best.val_accuracy) < 0.03
    assert narrow.best.val_accuracy - typical_accuracy(narrow) < 0.045


def test_a_range_that_stops_too_soon_has_its_winner_on_the_edge(lab_search, seed):
    low = lab_search(seed, (1e-5, 1e-3), WIDE_L2)
    assert low.edges["lr"] == "high" and low.best.val_accuracy < 0.7


def test_with_good_rates_the_penalty_is_level_and_then_falls(lab_search, seed):
    results = lab_search(seed, GOOD_LR, WIDE_L2)
    tiny, weak, strong = (
        np.median(scores(results, "l2", *ends)) for ends in [(0, 1e-4), (1e-4, 0.01), (0.05, 1)]
    )
    assert abs(tiny - weak) < 0.03 and strong < min(tiny, weak) - 0.04


def test_winners_agree_on_the_rate_better_than_on_the_penalty(lab_search):
    winners = [lab_search(seed, GOOD_LR, GOOD_L2, 200).best.settings for seed in range(5)]
    lr, l2 = (np.ptp(np.log10([each[name] for each in winners])) for name in ("lr", "l2"))
    assert lr < 1 and l2 > 1.3


def test_adam_peaks_at_a_lower_rate_and_about_as_high(short, lab_search, seed):
    *_, adam = experiments.random_search(short.but(optimizer=optim.Adam()), WIDE_LR, WIDE_L2)
    usual = lab_search(seed, WIDE_LR, WIDE_L2).best
    assert 0.003 < adam.best.settings["lr"] < min(0.03, usual.settings["lr"] / 3)
    assert adam.best.val_accuracy == pytest.approx(usual.val_accuracy, abs=0.02)


def test_faint_pictures_need_about_ten_times_the_rate(short):
    faint = short.but(dataset=experiments.faint(short.dataset))
    assert trial_score(faint, lr=0.6) > trial_score(faint, lr=0.06) + 0.05


def test_abandoned_trials_would_not_have_won(notebook, capsys):
    run(cell_with("would have scored", 9), notebook)
    results = notebook["results"]
    abandoned = [trial for trial in results.trials if trial.status != "finished"]
    assert np.median([trial.steps for trial in abandoned]) < 40
    late = [int(score) for score in re.findall(r"scored ~(\d+)%", capsys.readouterr().out)]
    assert len(late) == len(abandoned) and max(late) / 100 < results.best.val_accuracy - 0.08
    assert scores(results, "lr", 0, 1e-4).all()


def test_short_trials_favour_high_rates(fashion14, seed):
    recipe = recipes.short(fashion14).but(seed=seed)
    short, long = experiments.accuracy_by_length(recipe, [0.01, 0.1], [100, 1000]).values()
    assert short[1] > short[0] + 0.02 and long[1] < long[0] + 0.01


def test_the_fine_round_gains_and_its_leaders_are_close(notebook):
    run(cell_with("coarse, fine =", 9), notebook)
    coarse, fine = notebook["coarse"], notebook["fine"]
    assert fine.best.val_accuracy > coarse.best.val_accuracy + 0.005
    assert fine.best.val_accuracy - fine.ranked[1].val_accuracy < 0.02


def test_the_best_validation_score_is_optimistic(fashion14, seed):
    marks = experiments.mark_candidates(recipes.short(fashion14).but(seed=seed))
    splits = {n: experiments.split_scores(marks, n, seed) for n in (100, 200, 2000)}
    means = {n: experiments.winners_scores(*split) for n, split in splits.items()}
    gaps = {n: seen - fresh for n, (seen, fresh) in means.items()}
    assert abs(gaps[200][0]) < 0.006 and 0.024 < gaps[200][-1] < 0.04
    assert gaps[100][-1] > 0.038 and 0 < gaps[2000][-1] < 0.013
    seen, fresh = means[200]
    assert fresh[-1] - fresh[0] < 0.25 * (seen[-1] - seen[0])
    assert means[2000][1][-1] > means[100][1][-1]
    seen, fresh = splits[200]
    assert np.mean(seen.argmax(axis=1) == fresh.argmax(axis=1)) < 0.3
