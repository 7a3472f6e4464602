import pytest

from course_lib.cli import main
from scripts.build_notebooks import SOURCES


def test_copying_again_keeps_the_learners_work_and_says_so(tmp_path, capsys):
    folder = tmp_path / "我的 课程"
    main(["copy", str(folder)])
    first, second, *_ = sorted(folder.iterdir())
    first.write_bytes(b"my work")
    second.unlink()
    main(["copy", str(folder)])
    assert first.read_bytes() == b"my work" and len(list(folder.iterdir())) == len(SOURCES)
    said = capsys.readouterr().out
    assert f"Kept your {first.name}" in said and "Copied 1 lessons" in said


def test_an_assignment_and_its_configuration_are_kept_too(tmp_path):
    main(["assignment", "5", str(tmp_path)])
    files = [tmp_path / "nbgrader_config.py", *tmp_path.glob("source/05_optimizers/*.ipynb")]
    for file in files:
        file.write_bytes(b"edited")
    main(["assignment", "optimizers", str(tmp_path)])
    assert [file.read_bytes() for file in files] == [b"edited"] * 2


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["assignment", "99", "course"], "there is no lesson '99'; choose from 01_activations"),
        (["assignment", "05", "course", "--points=0"], "--points must be"),
        (["copy", "a file"], "a file"),
        (["copy", "course", "--port=1"], "unrecognized"),
        (["start", "my", "course"], "unrecognized"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a file").touch()
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err and len(list(tmp_path.iterdir())) == 1
