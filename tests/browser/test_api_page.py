"""The page that shows the OpenAPI document."""

import json

from playwright.sync_api import expect


def test_every_route_is_listed_and_one_can_be_tried(server, page, expected_errors):
    expected_errors += ["status of 401", "status of 404"]
    paths = json.loads(server.fetch("GET", "/openapi.json"))["paths"]
    page.goto(f"{server.url}/docs/")
    expect(page.locator(".route")).to_have_count(sum(map(len, paths.values())))

    page.get_by_label("Find a route").fill("/api/blocks")
    block = page.locator(".route:visible")
    block.locator("summary").first.click()
    block.get_by_role("button", name="Send").click()
    expect(block.locator("output")).to_contain_text("401 Unauthorized")
    page.get_by_label("Token", exact=True).fill(server.token)
    block.get_by_role("button", name="Send").click()
    expect(block.locator("output")).to_contain_text('"block": "dirt"')

    page.get_by_label("Find a route").fill("give items")
    give = page.locator(".route:visible")
    give.locator("summary").first.click()
    give.locator("input").fill("<b>it's")
    give.get_by_role("button", name="Send").click()
    expect(give.locator("output")).to_contain_text("there is no player <b>it's")
    expect(give.locator("output")).to_contain_text("""--data-binary '{"count":1,"item":"gold"}'""")
