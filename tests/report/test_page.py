from neuromorph import run_dataset
from tests.browser import open_page
from tests.datasets import add_neuron, small_dataset

MARKUP = "<img src=x onerror=alert(1)>&\"'$\\alpha$"


def test_the_page_is_offline_safe_and_turnable(tmp_path):
    add_neuron(small_dataset(tmp_path, "a"), MARKUP, 1)
    (tmp_path / "data/raw/neurons/z<b>.ply").touch()
    run_dataset(tmp_path)
    path, trouble = tmp_path / "data/derived/report/index.html", []
    with open_page() as page:
        for event in ("dialog", "pageerror"):
            page.on(event, lambda what: trouble.append(what))
        page.on(
            "request",
            lambda r: r.url.startswith("data:") or r.url == path.as_uri() or trouble.append(r.url),
        )
        page.goto(path.as_uri())
        assert "Of 3 neurons: 2 ok and 1 failed" in page.inner_text("#findings")
        assert page.locator(".card b").all_inner_texts() == ["z<b>", MARKUP, "a"]
        canvas = page.locator("canvas[data-drawn]").first
        before = canvas.screenshot()
        canvas.drag_to(
            canvas, source_position={"x": 50, "y": 100}, target_position={"x": 130, "y": 60}
        )
        assert canvas.screenshot() != before
    assert not trouble
