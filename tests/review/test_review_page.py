import re
import signal
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

import neuromorph as nm
from neuromorph.dataset.layout import Dataset
from neuromorph.io.decisions import read_decisions
from tests.browser import open_page
from tests.commands import start
from tests.review.study import STUB, copy_of_study

MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def served(root):
    with start("neuromorph", "review", "-C", root, "--port", 0, "--who", "Ada") as server:
        try:
            yield server, re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.kill()


class Reviewer:
    def __init__(self, page, address):
        self.page = page
        page.set_viewport_size({"width": 1200, "height": 600})
        page.goto(address)
        self.wait()

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        return self.page.get_attribute("body", "data-shown")

    def press(self, key):
        self.page.keyboard.press(key)
        return self.wait()

    def find(self, text):
        self.page.fill("#search", text)
        return self.press("Enter")

    def click_scene(self, right=0.0, up=0.0):
        """From its middle, in heights of the scene."""
        box = self.page.locator("#view").bounding_box()
        x = box["x"] + box["width"] / 2 + right * box["height"]
        y = box["y"] + (0.5 - up) * box["height"]
        self.page.evaluate(
            "() => { hovered = false; view.once('plotly_hover', () => hovered = true) }"
        )
        self.page.mouse.move(x, y, steps=2)
        self.page.wait_for_function("() => hovered")
        self.page.mouse.click(x, y)
        return self.wait()

    def measure(self, name):
        return self.page.locator("#measures tr", has_text=name).locator("td").first.inner_text()


def test_a_review_in_two_tabs_that_ends_in_a_crash(tmp_path):
    root, trouble = copy_of_study(tmp_path), []
    nm.open_dataset(root).mesh("a").export(tmp_path / "mine.obj")
    with served(root) as (server, address), open_page() as page:
        for event in ("dialog", "pageerror"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
        first = Reviewer(page, address)
        assert page.inner_text("#count").startswith("2 to review") and first.wait() == "cut/sphere"
        second = Reviewer(page.context.browser.new_page(), address)
        second.page.route("**/api/stamp*", lambda route: route.abort())  # So it never catches up.
        page.fill("#why", MARKUP)
        first.press("Enter")
        assert first.press("a") == "ruined" and "too damaged" in page.inner_text("#reason")
        assert first.press("u") == "cut/sphere" and page.inner_text("#status") == "review"

        first.press("b")
        first.click_scene()
        assert first.measure("Base from") == "by hand"
        assert float(first.measure("Length").split()[0]) == pytest.approx(0.6, rel=0.1)
        second.press("3")  # This tab has not seen the new base, and must not take it back.
        assert second.measure("Base from") == "by hand" and second.measure("Class") == "mushroom"
        page.fill("#why", MARKUP)
        first.press("Enter")
        first.press("x")
        assert first.find("SPHERE") == "cut/sphere" and MARKUP in page.inner_text("#decided")

        second.find("sphere")
        second.press("s")
        first.press("u")
        assert "so that stands" in page.inner_text("#message")
        page.wait_for_selector("#status.struck")  # With no key pressed here.

        assert first.find("d/spine_1") == "d/spine_1"
        first.press("s")
        assert first.press("d") == "d" and first.measure("Spines") == "3"
        first.press("m")
        scene = page.request.get(f"{address}api/item?kind=dendrite&id=d").json()["scene"]
        offset = [tip - middle for tip, middle in zip(STUB.tip, scene["centre"], strict=True)]
        right, up = (sum(a * b for a, b in zip(offset, axis)) for axis in scene["axes"][:2])  # noqa: B905
        height = page.evaluate("view._fullLayout.scene.aspectratio.y") / (3 * scene["reach"])
        on_screen = 0.9 * height / (2 * 0.4142)  # The camera is 1 away, and sees 45°.
        assert first.click_scene(right * on_screen, up * on_screen) == "d/added_1"

        first.find("a")
        page.set_input_files("#cut", tmp_path / "mine.obj")
        page.wait_for_function("() => decided.textContent.includes('Ada')")
        server.send_signal(signal.SIGKILL)
        server.wait()
        first.wait()
        first.press("x")
        assert "not saved" in page.inner_text("#message")
    assert not trouble
    latest = {made.id: made for made in read_decisions(Dataset(root).decisions)}
    sphere = latest["cut/sphere"]
    assert (sphere.decision, sphere.edits) == ("strike", ["base", "class"])
    assert latest["d/spine_1"].decision == "strike" and latest["a"].edits == ["cut"]
    assert latest["d/added_1"].tip == pytest.approx(STUB.tip, abs=0.3)


def test_the_server_is_on_loopback_and_takes_writes_only_from_its_page(tmp_path):
    root = copy_of_study(tmp_path)
    with served(root) as (server, address):

        def send(method, path, headers, seen="null"):
            body = '{"kind": "soma", "id": "a", "changes": {"decision": "exclude"}, "seen": %s}'
            connection = HTTPConnection(urlsplit(address).netloc)
            connection.request(method, path, body % seen if method == "POST" else None, headers)
            return (response := connection.getresponse()).status, response.read().decode()

        page = send("GET", "/", {})[1]
        sockets = psutil.Process(server.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        ours = {"x-review-token": re.search(r'review-token" content="(.+?)"', page)[1]}
        assert send("GET", "/", {"host": "example.org"})[0] == 400
        for headers in ({}, {"x-review-token": "guess"}, ours | {"origin": "http://example.org"}):
            assert send("POST", "/api/decide", headers)[0] == 403
        assert "has changed" in send("POST", "/api/decide", ours, seen='"0 0 0 0 0 0"')[1]
        assert not Dataset(root).decisions.exists()
        assert send("POST", "/api/decide", ours)[0] == 200
