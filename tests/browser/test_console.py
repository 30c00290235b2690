"""The console, as an operator uses it."""

import json
import re
import subprocess
from contextlib import ExitStack

import pytest
from server import BINARY, PATIENCE_S, wait_for
from playwright.sync_api import expect
from websockets.sync.client import connect

MARKUP = "<img src=x onerror=alert(1)>"
WOOD, STONE, GRASS = "wood", "stone", "grass"


class Player:
    """Stands on a bare WebSocket, in zone 0 unless told otherwise."""

    def __init__(self, server, socket, name, position):
        self.socket, self.last_id = socket, 0
        self.ask({"type": "join", "name": name}, "welcome")
        server.api(f"POST /api/players/{name}/teleport", {"position": position})

    def ask(self, message, wanted):
        self.socket.send(json.dumps(message))
        while True:
            frame = self.socket.recv(PATIENCE_S)
            kind = isinstance(frame, str) and json.loads(frame)["type"]
            if kind in ("welcome", "ack", "refused", "error"):
                assert kind == wanted, frame
                return json.loads(frame)

    def act(self, kind, **fields):
        """Gives the tick that it was done in."""
        self.last_id += 1
        action = {"type": "action", "id": self.last_id, "action": {"type": kind, **fields}}
        return self.ask(action, "ack")["tick"]


@pytest.fixture
def join(server):
    with ExitStack() as sockets:

        def player(name, position=(30, 1, 26)):
            options = {"subprotocols": ["everzone.v1.json"], "proxy": None, "max_queue": None}
            socket = connect(f"ws://{server.address}/play", close_timeout=0, **options)
            return Player(server, sockets.enter_context(socket), name, position)

        yield player


@pytest.fixture
def console(page, server):
    page.goto(f"{server.url}/console/#token={server.token}")
    expect(zone(page, 0)).to_contain_text("running")
    return page


def zone(page, number):
    return page.get_by_role("article", name=f"Zone {number}")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def fact(within, name):
    return within.locator(f"dt:text-is('{name}') + dd")


def block(server, x, y, z):
    return server.api(f"GET /api/blocks?x={x}&y={y}&z={z}")["block"]


def point_at(page, x, z):
    """Moves the mouse onto a column, going by what the map says is under it."""
    box = page.get_by_role("application", name="Map").bounding_box()
    left, top = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def step():
        nonlocal left, top
        page.mouse.move(left, top)
        page.wait_for_timeout(120)
        under = re.search(r"x (\d+), z (\d+)", page.locator(".map-readout").text_content())
        dx, dz = (x - int(under[1]), z - int(under[2])) if under else (0.1, 0)
        left, top = left + 5 * dx, top + 5 * dz
        return dx == dz == 0 and (left, top)

    return wait_for(f"the pointer to reach {x}, {z}", step)


def expect_middle(page, colour):
    """The ground that is drawn just past the middle of the map."""
    colours = {WOOD: "r > g && g > b + 30", STONE: "b >= r && r > 150", GRASS: "g > r && r > b"}
    page.locator("canvas").first.evaluate(
        f"""async (canvas) => {{
            const copy = new OffscreenCanvas(1, 1).getContext("2d", {{ willReadFrequently: true }});
            for (const end = Date.now() + {PATIENCE_S * 1000}; ; await new Promise(requestAnimationFrame)) {{
                copy.drawImage(canvas, -canvas.width / 2 - 3, -canvas.height / 2 - 3);
                const [r, g, b] = copy.getImageData(0, 0, 1, 1).data;
                if ({colours[colour]}) return;
                if (Date.now() > end) throw new Error(`the map shows ${{[r, g, b]}}, not {colour}`);
            }}
        }}"""
    )


def test_a_link_signs_in_and_leaves_no_token_in_the_address_or_the_log(page, server, expected_errors):
    expected_errors.append("401")
    page.goto(f"{server.url}/console/")
    for wrong in ["wrong", "wröng ✓"]:
        page.get_by_label("Token").fill(wrong)
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("does not accept that token")

    command = [BINARY, "console", "--listen", server.address]
    link = subprocess.check_output(command, cwd=server.folder, env=server.environment, text=True)
    page.goto(link.strip())
    expect(zone(page, 3)).to_contain_text("running")
    assert page.url == f"{server.url}/console/"
    assert "/console/" in server.log.read_text() and server.token not in server.log.read_text()

    page.reload()
    press(page, "Sign out")
    page.get_by_label("Token").fill(f" {server.token} ")
    press(page, "Sign in")
    expect(zone(page, 3)).to_contain_text("running")


def test_a_zone_is_snapshotted_and_crashed_and_a_lost_server_is_told(console, server, expected_errors):
    press(zone(console, 1), "Snapshot")
    expect(console.get_by_text("Zone 1 has written a snapshot")).to_be_visible()
    for number, answer in [(2, "Not now"), (1, "Crash it")]:
        press(zone(console, number), "Crash")
        press(console, answer)
    expect(fact(zone(console, 1), "Restarts")).to_have_text("1")
    expect(zone(console, 1)).to_contain_text("running")
    expect(fact(zone(console, 2), "Restarts")).to_have_text("0")

    expected_errors.append("net::ERR_")
    server.kill()
    expect(console.get_by_role("alert")).to_contain_text("connection to the server is lost")
    server.start()
    expect(console.get_by_role("alert")).to_be_hidden()
    expect(fact(zone(console, 2), "Restarts")).to_have_text("1")


def test_a_click_finds_a_griefer_who_is_undone_and_redone(console, server, join):
    ada, eve = join("ada"), join("eve")
    server.api("POST /api/players/ada/give", {"item": "apple", "count": 5})
    ada.act("place", at=[28, 1, 28], block="chest")
    ada.act("put", at=[28, 1, 28], item="apple", count=5)
    eve.act("take", at=[28, 1, 28], item="apple", count=5)
    eve.act("eat", item="apple", count=2)
    for x in (30, 32, 34):
        eve.act("place", at=[x, 1, 32], block="wood")
    ada.act("break", at=[34, 1, 32])
    ada.act("place", at=[34, 1, 32], block="stone")

    pointer = point_at(console, 32, 32)
    expect(console.locator(".map-readout b")).to_have_text("wood")
    console.mouse.click(*pointer)
    expect(console.get_by_label("At", exact=True)).to_have_value("32,1,32")
    expect(console.locator(".entry")).to_have_text([re.compile("eveplace.*air → wood")])
    expect_middle(console, WOOD)

    follow(console, "eve")
    expect(console.locator(".entry", has_text="5 apple from the block to eve")).to_be_visible()
    press(console, "Preview undo")
    expect(fact(console, "Shortfall")).to_contain_text("2 apple")
    expect(console.get_by_role("region", name="Conflicts")).to_contain_text("34, 1, 32later work by ada")
    # The map has gone to what would change, and to the conflict: 30 to 34.
    expect_middle(console, WOOD)
    assert block(server, 32, 1, 32) == "wood"

    press(console, "Run this undo")
    expect(console.get_by_role("button", name="Reverse it…")).to_be_visible()
    expect(fact(console, "Repaid")).to_have_text("3 apple")
    assert [block(server, x, 1, 32) for x in (30, 32, 34)] == ["air", "air", "stone"]
    expect_middle(console, GRASS)

    press(console, "Reverse it…")
    press(console, "Run this redo")
    expect(console.get_by_role("button", name="Reverse it…")).to_be_visible()
    assert [block(server, x, 1, 32) for x in (30, 32, 34)] == ["wood", "wood", "stone"]
    follow(console, "Undos")
    expect(console.get_by_role("listitem")).to_have_text([re.compile("^Redodone"), re.compile("^Undoreversed")])


def test_the_map_and_the_slices_follow_a_look_a_seek_and_a_resume(console, server, join):
    ada = join("ada")
    follow(console, "Recordings")
    press(console.get_by_role("listitem").filter(has_text="Zone 0"), "Record")
    press(console, "Wall and record")
    slider, score = console.get_by_label("Tick"), fact(console, "ada")
    expect(slider).to_be_visible()
    wood = ada.act("place", at=[32, 1, 32], block="wood")
    ada.act("place", at=[32, 2, 32], block="stone")

    def shows(colour, points):
        expect(score).to_have_text(str(points))
        expect_middle(console, colour)

    shows(STONE, 2)
    wait_for("the bar to reach the edits", lambda: int(slider.get_attribute("max")) > wood)
    console.get_by_label("Only look").check()
    slider.fill(str(wood))
    shows(WOOD, 1)
    assert block(server, 32, 2, 32) == "stone"
    console.get_by_label("Only look").uncheck()
    shows(STONE, 2)

    slider.press("Home")
    expect_middle(console, GRASS)
    assert block(server, 32, 1, 32) == "air"
    press(console, "Back to the present")
    shows(STONE, 2)
    slider.fill(str(wood))
    shows(WOOD, 1)
    press(console, "Play")
    shows(STONE, 2)

    slider.fill(str(wood))
    shows(WOOD, 1)
    press(console, "Resume from here")
    expect(console.locator("output")).to_contain_text("Live")
    assert [block(server, 32, y, 32) for y in (1, 2)] == ["wood", "air"]


def test_a_player_is_found_teleported_given_items_and_put_in_a_match(console, server, join):
    follow(console, "Players")
    expect(console.get_by_text("Nobody has joined yet")).to_be_visible()
    for name in ("Ada", "adam", "bob"):
        join(name)
    console.get_by_label("Name starts with").fill("AD")
    expect(console.get_by_role("listitem")).to_have_text([re.compile("^Adaonline"), re.compile("^adam")])
    follow(console, "Ada")
    console.get_by_label("Position").fill("100 1, 90")
    press(console, "Teleport")
    expect(fact(console, "Position")).to_have_text("100, 1, 90Zone 2")
    console.get_by_label("Item").fill("gem")
    press(console, "Give")
    expect(fact(console, "Holds")).to_have_text("1 gem")

    follow(console, "Matches")
    console.get_by_label("Players").fill("ada, bob")
    press(console, "Start match")
    expect(console.get_by_role("region", name="Slices")).to_contain_text("match-teams")
    point_at(console, 32, 32)
    expect(console.locator(".map-readout")).to_contain_text("Match")
    press(console.get_by_role("listitem").filter(has=console.get_by_role("link", name="bob")), "Send home")
    wait_for("bob to be home", lambda: server.api("GET /api/players/bob")["zone"] == 0)


def test_an_asset_is_uploaded_placed_and_never_shown_as_a_page(console, server):
    follow(console, "Assets")
    expect(console.get_by_text("No asset has been uploaded")).to_be_visible()
    with console.expect_file_chooser() as chooser:
        press(console, "Upload a file")
    chooser.value.set_files({"name": MARKUP, "mimeType": "text/html", "buffer": MARKUP.encode()})
    expect(console.get_by_text(f"{MARKUP} is uploaded")).to_be_visible()
    press(console, "Pick on map")
    console.mouse.click(*point_at(console, 70, 60))
    expect(console.get_by_label("Position")).to_have_value("70.5, 1, 60.5")
    press(console, "Place")
    expect(console.get_by_text("Placed at 70.5, 1, 60.5")).to_be_visible()
    with console.expect_download() as download:
        follow(console, "Download")
    assert download.value.path().read_text() == MARKUP

    [instance] = server.api("GET /api/map/entities")["entities"]
    console.goto(f"{server.url}/console/#/entity?id={instance['id']}")
    expect(fact(console, "Asset")).to_have_text(server.api("GET /api/assets")["assets"][0]["asset"])


def test_strangers_text_stays_text(console, server, join, expected_errors):
    join("constructor").act("place", at=[32, 1, 32], block="wood")

    # The sandbox refuses such names, and another game need not.
    def disguise(route):
        response = route.fetch()
        route.fulfill(response=response, body=re.sub("constructor|wood|match-score", MARKUP, response.text()))

    console.route(re.compile("/api/(history|players|zones/0/slices)"), disguise)
    expected_errors.append("404")
    recording = server.api("POST /api/zones/0/recordings", {"watch_only": True})["id"]
    for address, text in [
        ("players", MARKUP),
        ("player?name=constructor", f"air → {MARKUP}"),
        (f"recording?id={recording}", f"scores{MARKUP}"),
        ("player?name=../zones?", "There is no player ../zones?"),
        (f"history?cause={MARKUP}", "No edit matches"),
        (f"undo?id={MARKUP}", f"There is no job {MARKUP}"),
        ("constructor", "Zone 0"),
    ]:
        console.goto(f"{server.url}/console/#/{address}")
        expect(console.get_by_role("main")).to_contain_text(text)
        expect(console.get_by_role("main").locator("img")).to_have_count(0)
    console.unroute_all(behavior="ignoreErrors")


def test_a_moderator_mutes_and_a_viewer_is_told_why_not(page, server, join, expected_errors):
    join("eve")

    def sign_in(name, role):
        token = server.api("POST /api/tokens", {"name": name, "role": role})["token"]
        page.goto(f"{server.url}/console/#token={token}")
        expect(page.get_by_title(f"Signed in as {name}")).to_have_text(role)

    sign_in("mo", "moderator")
    page.goto(f"{server.url}/console/#/player?name=eve")
    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_label("Duration").fill("2h")
    press(page, "Mute")
    expect(page.get_by_role("listitem").filter(has_text="by mo, until")).to_contain_text(MARKUP)
    follow(page, "Sanctions")
    press(page, "Lift")
    expect(page.get_by_text("No mute or ban is in force")).to_be_visible()
    follow(page, "Audit")
    expect(page.get_by_role("listitem").filter(has_text="POST /api/sanctions")).to_contain_text(MARKUP)

    expected_errors.append("403")
    sign_in("vi", "viewer")
    press(zone(page, 0), "Snapshot")
    expect(page.get_by_text("Not allowed. This needs the role admin, and vi is a viewer")).to_be_visible()
    follow(page, "Audit")
    expect(page.get_by_role("main")).to_contain_text("This needs the role moderator")


def test_a_phone_fits_every_panel(new_page, server):
    phone = new_page(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
    phone.goto(f"{server.url}/console/#token={server.token}")
    expect(zone(phone, 0)).to_be_visible()
    for tab in phone.get_by_role("navigation").get_by_role("link").all():
        tab.tap()
        expect(tab).to_have_attribute("aria-current", "page")
        expect(phone.get_by_text("Loading…")).to_have_count(0)
        assert phone.get_by_role("main").evaluate("(it) => it.scrollWidth") == 360
