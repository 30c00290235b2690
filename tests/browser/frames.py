"""Times the console's map over the default world, with 2,000 players in it."""

import asyncio
import json
import shutil
import statistics
import tempfile
from pathlib import Path

from conftest import DESKTOP
from playwright.sync_api import sync_playwright
from server import Server
from websockets.asyncio.client import connect

PLAYERS = 2000
CONFIG = """
zones = { slots = 64000, logout_grace_s = 3600 }
gateway = { view_distance = 16 }
"""
# Reading a pixel makes the browser finish drawing, so that a frame's time includes its rasterising.
PROBE = """
const request = requestAnimationFrame;
window.frames_ms = [];
window.requestAnimationFrame = (draw) => request((now) => {
  const began = performance.now();
  window.each_frame?.(now);
  draw(now);
  for (const canvas of document.querySelectorAll("canvas")) canvas.getContext("2d").getImageData(0, 0, 1, 1);
  frames_ms.push([now, performance.now() - began]);
});
"""
WHEEL = """(turn) => document.querySelector(".map-screen").dispatchEvent(
  new WheelEvent("wheel", { deltaY: turn, clientX: 420, clientY: 420, cancelable: true }))"""
# In each the view changes every frame, so everything is drawn again.
SCENES = {
    "the whole world, zooming": f"(now) => ({WHEEL})(Math.sin(now / 300))",
    "from afar to 8 px a metre and back": f"(now) => ({WHEEL})(Math.floor(now / 2000) % 2 ? 9 : -9)",
}


async def fill(server):
    """Players join and hang up. They stay in the world, and leave the cores to the browser."""
    turns = asyncio.Semaphore(32)

    async def join(name):
        options = {"subprotocols": ["everzone.v1.json"], "proxy": None, "close_timeout": 0}
        async with turns, connect(f"ws://{server.address}/play", **options) as socket:
            await socket.send(json.dumps({"type": "join", "name": name}))
            async for frame in socket:
                if isinstance(frame, str) and json.loads(frame)["type"] == "welcome":
                    return

    await asyncio.gather(*(join(f"p{nth}") for nth in range(PLAYERS)))


def measure(server, page):
    answers = []
    page.on("response", lambda it: answers.append(it))
    page.add_init_script(PROBE)
    page.goto(f"{server.url}/console/#token={server.token}")
    page.wait_for_timeout(8000)
    scenery = {it.url: it for it in answers if "/api/map/scenery" in it.url}.values()
    crowd = [it for it in answers if "/api/map/entities" in it.url][-1].json()["entities"]
    assert (sum(len(it.json()["entities"]) for it in scenery), len(crowd)) == (100_000, PLAYERS)
    for name, motion in SCENES.items():
        page.evaluate(f"() => {{ window.each_frame = {motion}; frames_ms.length = 0 }}")
        page.wait_for_timeout(8000)
        starts, times = zip(*page.evaluate("frames_ms"))
        rate = 1000 * (len(starts) - 1) / (starts[-1] - starts[0])
        median, slow = statistics.median(times), statistics.quantiles(times, n=100)[98]
        print(f"{name}: median {median:.1f} ms, 99th percentile {slow:.1f} ms, {rate:.0f} a second")


with tempfile.TemporaryDirectory() as folder:
    server = Server(Path(folder), CONFIG, [])
    server.start()
    try:
        asyncio.run(fill(server))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            measure(server, browser.new_page(viewport=DESKTOP))
    finally:
        server.kill()
