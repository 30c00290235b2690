"""The examples' pages. The first is also the one that `everzone new` writes."""

import pytest
from server import BINARY, wait_for
from playwright.sync_api import expect


@pytest.fixture
def example(serve, monkeypatch):
    def start(name, config=""):
        monkeypatch.setattr("server.BINARY", BINARY.with_name(name))
        return serve("world = { size = 64, static_entities = 2000 }\n" + config)

    return start


def test_a_gem_is_picked_up_and_built_with(example, page):
    server = example("gems")
    page.goto(server.url)
    expect(page.locator("#status")).to_have_text("Gems: 0")
    wait_for("a refusal", lambda: page.mouse.click(700, 400) or "gem" in page.inner_text("#notice"))
    page.keyboard.down("d")
    expect(page.locator("#status")).not_to_have_text("Gems: 0")
    page.keyboard.up("d")
    page.reload()
    expect(page.locator("#status")).to_contain_text("Gems")

    def built():
        page.mouse.click(640, 460)
        return server.api("GET /api/history?block=brick")["entries"]

    wait_for("a brick", built)


def test_wolves_bite(example, page):
    page.goto(example("wolves", "game.wolf_speed = 20\nzones.count = 1").url)
    expect(page.locator("#status")).to_contain_text("Health: 10")
    page.mouse.click(700, 400)
    expect(page.locator("#status")).not_to_contain_text("Health: 10")


def test_a_host_rewinds_a_match_of_flags(example, page):
    server = example("flags")
    page.goto(server.url)
    wait_for("a player", lambda: any(zone["players"] for zone in server.api("GET /api/zones")["zones"]))

    def hosting():
        page.locator("#host").dispatch_event("click")
        return page.locator("#rewind").is_visible()

    wait_for("a match", hosting)
    expect(page.locator("#status")).to_have_text("Red 0 : 0 Blue")

    def paused():
        page.locator("#bar").press("ArrowLeft")
        return server.api("GET /api/zones")["zones"][-1]["recording"]["paused_at"]

    wait_for("the pause", paused)
    page.get_by_text("Play from here").click()
    wait_for("play", lambda: server.api("GET /api/zones")["zones"][-1]["recording"]["paused_at"] is None)
