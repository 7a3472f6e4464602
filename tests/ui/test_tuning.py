from course_lib import Recipe, data, optim, ui


def recipe():
    return Recipe(data.moons(200), [8], optim.Momentum(), steps=60)


def advice(attempt):
    faster = attempt.again(lr=10 * attempt["lr"]).train_loss < attempt.result.train_loss
    return "too slow", f"Is a higher rate better? {faster}.", ui.Move("raise", "lr")


def exercise(**parts):
    usual = {
        "trial": ui.trial_of(recipe),
        "target": lambda run: run.train_loss < 0.5,
        "reached": lambda run: f"Seed {run.seed}.",
        "advice": advice,
    }
    return ui.TuningExercise(reference={"lr": 0.1}, hints=["?"], lesson="Good.", **usual | parts)


def test_a_pass_gives_what_was_reached_and_the_lesson_or_a_remark():
    remarking = exercise(remark=lambda attempt: "Bold." if attempt["lr"] > 0.1 else None)
    assert repr(remarking.check({"lr": 0.1}, seed=2)) == "Passed. Seed 2. Good."
    assert repr(remarking.check({"lr": 0.2})) == "Passed. Seed 0. Bold."


def test_falling_short_gives_the_lessons_advice():
    assert repr(exercise().check({"lr": 1e-4})) == (
        "Not yet: too slow. Seed 0. Is a higher rate better? True. Next: raise `lr`."
    )


def test_a_diverged_run_never_passes():
    verdict = exercise(target=lambda run: True).check({"lr": 1e5})
    assert (verdict.mistake, verdict.moves) == ("it diverged", [ui.Move("lower", "lr")])


def test_settings_can_be_refused_before_any_training():
    refusal = ui.Verdict("wrong", "No.")
    assert exercise(trial=lambda lr, seed: refusal).check({"lr": 1}) is refusal
    assert exercise().check({"lr": -1}).message == "Give lr as a number above 0."


def test_a_judge_that_finds_no_fault_passes_the_answer():
    def judge(answer, seed):
        return None if answer == 1 else ui.Verdict("wrong", "No.")

    one = ui.TargetExercise(reference=1, judge=judge, hints=["?"], lesson="Good.")
    assert (repr(one.check(1)), repr(one.check(2))) == ("Passed. Good.", "Not yet. No.")
