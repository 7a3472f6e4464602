"""The lessons and labs as a learner meets them: JupyterLab, Chromium, a mouse and a keyboard."""

import re

import pytest
from playwright.sync_api import expect

from scripts.browser import NOTEBOOK, handle, slide
from scripts.build_notebooks import SOURCES, built_path

COUNTER = """
from course_lib import ui
steps = 0

def count(rate):
    global steps
    for step in range(100_000):
        steps += 1
        yield f"rate {6 // rate}, step {step}"

ui.Lab("Counter", {"rate": ui.Slider("rate", [0, 1, 2, 3], 1)}, count, lambda fig: str,
       steps_per_frame=1)
"""


def click(lab, name):
    lab.get_by_role("button", name=name).click()


def caption(lab):
    return lab.locator(".lab-caption")


def settled_caption(lab):
    lab.page.wait_for_timeout(500)
    return caption(lab).inner_text()


@pytest.fixture
def counter(session):
    session.open_cells("counter.ipynb", COUNTER, "print('steps:', steps)")
    return session.lab("Counter")


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_a_lesson_opens_with_stills_and_run_all_wakes_every_lab(session, source):
    page, name = session.page, built_path(source).name
    count = built_path(source).read_text(encoding="utf-8").count('"Lab: ')
    session.open(name)
    expect(page.get_by_text("This is a still picture")).to_have_count(count)

    session.run_all()
    expect(page.locator(".lab-live")).to_have_count(count)
    for lab in page.locator(".lab-live").all():
        lab.scroll_into_view_if_needed()
        picture = lab.locator("img")
        expect(picture).to_have_js_property("naturalWidth", 1320)
        if "Waiting for your code" not in lab.text_content():
            before = picture.get_attribute("src")
            control = lab.locator(".noUi-handle, select").first
            position = control.evaluate("c => c.selectedIndex ?? +c.getAttribute('aria-valuenow')")
            control.press("ArrowLeft" if position else "ArrowRight")
            expect(picture).not_to_have_attribute("src", before)
    expect(page.locator(".lab-still:visible")).to_have_count(0)
    expect(page.locator(".lab-error, .jupyter-widgets-error-widget, mjx-merror")).to_have_count(0)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)


def test_sliders_drive_a_landscape(session):
    session.open("05_optimizers.ipynb")
    session.run_all()
    lab = session.lab("The map of learning rate and momentum")
    slide(lab, "learning rate", "0.06")
    slide(lab, "momentum", "0.2")
    expect(caption(lab)).to_contain_text("Diverging")
    slide(lab, "momentum", "0.6")
    expect(caption(lab)).to_contain_text("must stay below 0.064")


def test_sliders_drive_training_on_fashion_mnist(session):
    session.open("04_babysitting.ipynb")
    session.run_all()
    lab = session.lab("The dashboard")
    slide(lab, "learning rate", "10")
    expect(caption(lab)).to_contain_text("Diverged at step")
    slide(lab, "learning rate", "0.1")
    slide(lab, "momentum", "0")
    expect(caption(lab)).to_contain_text(re.compile(r"Step (\d+) of \1\..*validation 8\d"))


def test_play_pause_step_and_restart(counter):
    click(counter, "Play")
    expect(caption(counter)).to_have_text(re.compile(r"step \d\d$"))
    click(counter, "Pause")
    paused = settled_caption(counter)
    assert settled_caption(counter) == paused
    click(counter, "Step")
    expect(caption(counter)).to_have_text(f"rate 6, step {int(paused.split()[-1]) + 1}")
    handle(counter, "rate").press("ArrowRight")
    expect(caption(counter)).to_have_text(re.compile(r"rate 3, step \d\d$"))


def test_an_error_shows_in_the_lab_and_reset_recovers(counter):
    handle(counter, "rate").press("ArrowLeft")
    expect(counter.locator(".lab-error")).to_contain_text("ZeroDivisionError")
    click(counter, "Reset")
    expect(caption(counter)).to_have_text(re.compile(r"rate 6, step \d\d$"))


def test_running_the_cell_again_leaves_nothing_running(session, counter):
    click(counter, "Play")
    expect(caption(counter)).to_have_text(re.compile(r"step \d\d$"))
    session.run_cell(0)
    session.page.wait_for_timeout(1000)
    session.run_cell(1)
    expect(session.page.get_by_text("steps: 100000", exact=True)).to_be_visible()
    expect(session.page.locator(".lab-live")).to_have_count(1)


@pytest.mark.parametrize("run_all", [True, False], ids=["all cells run", "some cells run"])
def test_saved_and_reopened_shows_a_still_and_no_error(session, run_all):
    session.open("04_babysitting.ipynb")
    if run_all:
        session.run_all()
    else:
        session.page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 30")
        session.command("notebook:run-all-above")
    expect(session.page.locator(".lab-live").first).to_be_attached()
    session.save()
    session.open("04_babysitting.ipynb")
    cell = session.page.locator(".jp-CodeCell", has_text="This is a still picture").first
    cell.scroll_into_view_if_needed()
    session.page.wait_for_timeout(2000)
    expect(cell.locator(".jp-OutputArea img")).to_be_visible()
    shown = cell.locator(".jp-OutputArea").inner_text().strip()
    assert shown.startswith("The first loss"), shown


def test_dark_theme_keyboard_and_a_1280_pixel_window(session, counter):
    session.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(session.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(caption(counter)).to_have_css("color", re.compile(r"rgba?\(255, 255, 255"))
    assert counter.evaluate("lab => lab.scrollWidth <= lab.clientWidth")
    counter.get_by_role("button", name="Reset").focus()
    session.page.keyboard.press("Tab")
    session.page.keyboard.press("ArrowRight")
    expect(caption(counter)).to_contain_text("rate 3")
    counter.get_by_role("button", name="Reset").press("Enter")
    expect(caption(counter)).to_contain_text("rate 6")
    session.command("apputils:change-theme", theme="JupyterLab Light")


def test_notebook_7(session, counter):
    pytest.importorskip("notebook")
    session.save()
    page = session.page
    page.goto(f"{session.url}notebooks/counter.ipynb?token={session.token}")
    expect(page.locator("#main-panel .jp-Notebook")).to_be_visible()
    page.wait_for_timeout(2000)
    page.locator(".jp-CodeCell .cm-content").first.press("Shift+Enter")
    expect(page.locator(".jp-InputPrompt").first).to_have_text("[3]:")
    lab = session.lab("Counter")
    handle(lab, "rate").press("ArrowRight")
    expect(caption(lab)).to_have_text(re.compile(r"rate 3, step \d\d$"))
    expect(page.locator(".lab-still:visible")).to_have_count(0)


def test_a_slow_answer_shows_the_kernel_as_busy_and_then_idle(session):
    slow = (
        "import time\nfrom course_lib import ui\n"
        "ui.Lab('Slow', {'t': ui.Slider('t', [0, 2], 0)}, lambda t: time.sleep(t), lambda f: str)"
    )
    session.open_cells("slow.ipynb", slow)
    handle(session.lab("Slow"), "t").press("ArrowRight")
    for status in "busy", "idle":
        session.page.wait_for_function(
            f"{NOTEBOOK}.sessionContext.session.kernel.status == '{status}'"
        )
