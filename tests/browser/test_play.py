"""The sandbox's page, played as a newcomer would. No test depends on the frame rate."""

import math
import re

import pytest
from server import wait_for
from playwright.sync_api import expect

# Chromium draws in software here, so the window is small.
WINDOW = {"width": 640, "height": 520}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
WORLD = """
world = { size = 128, static_entities = 200 }
gateway = { view_distance = 16 }
game = { terrain = "flat" }
"""
# Ground within reach, to the player's left.
GROUND = (220, 290)


@pytest.fixture
def server(serve):
    return serve(WORLD)


@pytest.fixture
def ada(server, new_page):
    """A newcomer, who has been taken to town and given a purse."""
    page = new_page(viewport=WINDOW)
    page.goto(server.url)
    page.get_by_label("Your name").fill("ada")
    page.keyboard.press("Enter")
    wait_in_town(page)
    return page


def wait_in_town(page):
    expect(page.locator("#purse-gold")).to_have_text("20")
    expect(page.locator("#position")).to_have_text(re.compile(r"^6[1-6], 1, 6[1-6]$"))
    expect(page.locator("#outage")).to_be_empty()


def click(page, point, hint):
    """Clicks the world, once the page says that this would do what `hint` says."""
    page.mouse.move(*point)
    expect(page.locator("#hint")).to_have_text(hint)
    page.mouse.click(*point)


def placed(server, block):
    """Where such a block was placed."""

    def find():
        entries = server.api("GET /api/history")["entries"]
        return [it["at"] for it in entries if it.get("after") == block]

    return wait_for(f"{block} to be placed", find)[0]


def look(server, at):
    return server.api("GET /api/blocks?x=%d&y=%d&z=%d" % tuple(at))


def position(server, name="ada"):
    return server.api(f"GET /api/players/{name}")["position"]


def pixel(page, x, y):
    """As a PNG."""
    return page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})


def test_a_player_builds_and_walks_through_a_crash_and_a_reload(server, ada):
    click(ada, GROUND, "Place wood")
    wood = placed(server, "wood")

    # A notice is brief, so they are collected as they come.
    ada.evaluate("""() => new MutationObserver(() => (window.told += notices.textContent))
        .observe(notices, { childList: true })""")
    server.api("POST /api/zones/%d/crash" % server.api("GET /api/players/ada")["zone"], {})
    wait_for("a notice", lambda: "Your zone is back" in ada.evaluate("String(window.told)"))
    ada.keyboard.press("8")
    click(ada, GROUND, "Break wood")
    wait_for("the wood to break", lambda: look(server, wood)["block"] == "air")

    ada.keyboard.down("w")
    wait_for("a walk out of the square", lambda: position(server)[2] > 68)
    ada.keyboard.up("w")

    ada.reload()
    expect(ada.locator("#player")).to_have_text("ada")
    expect(ada.locator("#purse-gold")).to_have_text("20")
    there = position(server)
    assert there[2] > 68
    expect(ada.locator("#position")).to_have_text("%d, %d, %d" % tuple(there))


def test_a_chest_keeps_items_until_tnt_spills_them(server, ada):
    ada.keyboard.press("4")
    click(ada, GROUND, "Place chest")
    click(ada, GROUND, "Open chest")
    ada.get_by_label("5", exact=True).check()
    ada.get_by_label("put gold").click()
    expect(ada.locator("#stored-gold")).to_have_text("5")
    ada.get_by_label("1", exact=True).check()
    ada.get_by_label("take gold").click()
    expect(ada.locator("#purse-gold")).to_have_text("16")
    chest = placed(server, "chest")
    assert look(server, chest)["inventory"] == {"gold": 4}
    ada.locator("#bag-close").click()

    ada.keyboard.press("5")
    beside = (GROUND[0] + 50, GROUND[1])
    click(ada, beside, "Place TNT")
    click(ada, beside, "Light TNT")
    ada.get_by_role("button", name="Pick up 4 gold").click()
    expect(ada.locator("#purse-gold")).to_have_text("20")
    assert look(server, chest)["block"] == "air"


def test_a_friend_plays_by_touch_and_their_chat_stays_text(server, ada, new_page):
    bob = new_page(**PHONE)
    bob.goto(server.url)
    bob.get_by_label("Your name").fill("ADA")
    bob.get_by_role("button", name="Play").tap()
    expect(bob.get_by_role("alert")).to_have_text("The name ADA is taken")
    bob.get_by_label("Your name").fill("bob")
    bob.get_by_role("button", name="Play").tap()
    wait_in_town(bob)
    expect(ada.locator("#labels")).to_contain_text("bob")
    expect(bob.locator("#labels")).to_contain_text("ada")

    hostile = "<img src=x onerror=alert(1)><script>alert(2)</script>&amp;"
    bob.get_by_label("Say something").fill(hostile)
    bob.keyboard.press("Enter")
    expect(ada.locator("#chat-log li")).to_have_text([f"bob {hostile}"])
    assert ada.locator("#hud img, #hud script").count() == 0

    bob.get_by_label("stone").tap()
    bob.touchscreen.tap(110, 340)
    placed(server, "stone")
    start, stick = position(server, "bob"), bob.locator("#stick").bounding_box()
    thumb = {"x": stick["x"] + stick["width"] / 2, "y": stick["y"] + 10}
    touch = bob.context.new_cdp_session(bob)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [thumb]})
    wait_for("a walk", lambda: position(server, "bob")[2] > start[2] + 1)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    ada.get_by_role("button", name="Match").click()
    ada.get_by_role("button", name="Host for friends").click()
    bob.get_by_role("button", name="Match").tap()
    bob.locator("#invitations").get_by_role("button", name="Join").tap()
    expect(ada.locator("#teams")).to_contain_text("bob")


def test_an_asset_that_is_an_image_is_drawn_as_a_picture(server, ada, new_page):
    swatch = new_page(viewport=WINDOW)
    swatch.set_content("<body bgcolor=magenta>")
    magenta = pixel(swatch, 0, 0)
    # Just in front of the player as the camera looks, and further behind.
    x, y, z = position(server)
    for data, by in [(magenta, -1), (b"<script>alert(1)</script>", 3)]:
        asset = server.api("POST /api/assets", data)["asset"]
        at = [x + 0.56 * by, y, z + 0.83 * by]
        server.api("POST /api/instances", {"asset": asset, "position": at})
        expect(ada.locator("#labels")).to_contain_text(f"asset {asset[:6]}")
    wait_for("the picture", lambda: pixel(ada, 301, 272) == magenta)


def test_a_lone_host_rewinds_a_match_and_the_scoreboard_follows(server, ada):
    ada.get_by_role("button", name="Match").click()
    ada.get_by_role("button", name="Play against a drone").click()
    expect(ada.locator("#team-red bdi")).to_have_text("ada")
    points = ada.locator("#team-blue b")
    expect(points).to_have_text(re.compile("[1-9]"))
    route = "GET /api/recordings/" + server.api("GET /api/recordings")["recordings"][0]["id"]

    # In the warm-up.
    tick = server.api(route)["first_tick"] + 30
    ada.get_by_label("Seek").fill(str(tick))
    expect(points).to_have_text("0")
    assert server.api(route)["paused_at"] == tick
    scene = server.api(f"{route}/ticks/{tick}")
    seconds = math.ceil((scene["slices"]["match-round"]["ends_at"] - scene["time"]) / 20)
    expect(ada.locator("#clock")).to_have_text(f"0:{seconds:02}")

    ada.get_by_role("button", name="Back to now").click()
    expect(ada.locator("#behind")).to_have_text("live")
    assert int(points.text_content()) > 0

    ada.get_by_label("Seek").fill(str(tick))
    expect(points).to_have_text("0")
    ada.get_by_role("button", name="Play from here").click()
    expect(ada.locator("#behind")).to_have_text("live")
    # Game time has gone back for good, so it has fallen behind the ticks.
    last = server.api(route)["last_tick"]
    assert server.api(f"{route}/ticks/{last}")["time"] - scene["time"] < last - tick - 30

    ada.get_by_role("button", name="Leave").click()
    wait_in_town(ada)
    expect(ada.locator("#scoreboard")).to_be_hidden()
