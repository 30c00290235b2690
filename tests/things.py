"""Makes the things that the API's paths name, and gives each operation a call that succeeds."""

import subprocess
from urllib.parse import quote

from server import BINARY, wait_for

HERE = [9, 1, 9]


class Things:
    def __init__(self, server):
        self.api = server.api
        bots = [BINARY, "bots", "--url", server.url, "--count", "1", "--duration", "2s"]
        subprocess.run(bots, check=True, capture_output=True)
        self.player = self.api("GET /api/players")["players"][0]["name"]
        self.asset = self.api("POST /api/assets", b"a teapot")["asset"]
        # No route lists them.
        self.backups = []

    def path_parameters(self, path):
        words = path.split("/")
        pairs = zip(words, words[1:])
        return {word[1:-1]: self.make(kind, path) for kind, word in pairs if "{" in word}

    def make(self, kind, path=""):
        """A parameter means the same in every route, by the word before it."""
        api, player = self.api, self.player
        match kind:
            case "zones" | "journals":
                return 0
            case "players" | "accounts":
                return player
            case "entities":
                return api(f"GET /api/players/{player}")["entity"]
            case "assets":
                return self.asset
            case "undos":
                # A recording holds a job up, so that it can still be cancelled.
                is_held = path.endswith("cancel") and self.make("recordings")
                job = api("POST /api/undos", {"filter": {"all": True}})
                is_held or self.finish_jobs()
                return job["id"]
            case "backups":
                self.backups.append(api("POST /api/backups")["id"])
                return self.backups[-1]
            case "tokens":
                return api("POST /api/tokens", {"name": "eve", "role": "viewer"})["name"]
            case "sanctions":
                return api("POST /api/sanctions", {"kind": "mute", "player": player})["id"]
            case "matches":
                return api("POST /api/matches", {"players": [player] * ("{name}" in path)})["zone"]
            case "recordings":
                id = api("POST /api/zones/1/recordings")["id"]
                status = lambda: api(f"GET /api/recordings/{id}")
                wait_for("two ticks", lambda: (it := status())["last_tick"] > it["first_tick"] > 0)
                self.tick = status()["last_tick"]
                api(f"POST /api/recordings/{id}/seek", {"tick": self.tick})
                return id
            case "ticks":
                return self.tick

    def arguments(self, label):
        """What an operation needs besides its path."""
        method, path = label.split()
        if method == "GET":
            queries = {"/api/blocks": "xyz", "/api/locate": "xz", "/api/map/terrain": "xz"}
            return {"query": dict.fromkeys(queries.get(path, ""), 9)}
        bodies = {
            "assets": b"a teacup",
            "give": {"item": "gold", "count": 1},
            "instances": {"asset": self.asset, "position": HERE},
            "playback": {"speed": 0},
            "players": {"player": self.player},
            "purges": {"filter": {"until": "1h"}},
            "sanctions": {"kind": "mute", "player": self.player},
            "seek": {"tick": getattr(self, "tick", 0)},
            "teleport": {"position": HERE},
            "tokens": {"name": "eve", "role": "viewer"},
            "undos": {"filter": {"all": True}},
        }
        last = path.rpartition("/")[2]
        return {"body": bodies[last]} if last in bodies else {}

    def finish_jobs(self):
        states = lambda: {job["state"] for job in self.api("GET /api/undos")["undos"]}
        wait_for("the jobs to end", lambda: states() <= {"done", "cancelled", "failed"})

    def remove(self):
        """Leaves nothing that would hold the next operation up."""
        keys = {"recordings": "id", "matches": "zone", "sanctions": "id", "tokens": "name"}
        for kind, key in keys.items():
            for thing in self.api(f"GET /api/{kind}")[kind]:
                if thing.get("kind") != "kick":
                    self.api(f"DELETE /api/{kind}/{quote(str(thing[key]), safe='')}")
        while self.backups:
            self.api(f"DELETE /api/backups/{self.backups.pop()}")
        self.finish_jobs()
