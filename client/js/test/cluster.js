// The real server, in a temporary folder and on loopback ports. It ends with its test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connect } from "everzone";

const TARGET =
  process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../../target", import.meta.url));
const BINARY = process.env.EVERZONE_BIN ?? join(TARGET, "debug", "everzone");
const TOKEN = "the-tests-admin-token";
/** Only a failing test waits this long. */
export const PATIENCE = { timeout: 60_000 };
export const APART = ["zone --id 0", "zone --id 1", "gateway"];

/** Below the range that the system hands out, so nothing takes a port while its server is down. */
let nextPort = 10_000 + (process.pid % 500) * 40;

async function freePort() {
  const [port, probe] = [nextPort++, createServer()];
  const isFree = await once(probe.listen(port, "127.0.0.1"), "listening").catch(() => false);
  await new Promise((done) => probe.close(done));
  return isFree ? port : freePort();
}

/** Two zones of a flat world 128 m wide. Zone 0 has [32, 32], and zone 1 has [96, 32]. */
export async function cluster(t, processes = ["up"]) {
  const folder = mkdtempSync(join(tmpdir(), "everzone-js-"));
  const [gateway, ...zones] = [await freePort(), await freePort(), await freePort()].map(
    (it) => `127.0.0.1:${it}`,
  );
  writeFileSync(
    join(folder, "cluster.toml"),
    `world = { size = 128, static_entities = 200, tick_hz = 40 }
     zones = { count = 2, logout_grace_s = 3600, addresses = ${JSON.stringify(zones)} }
     gateway = { listen = "${gateway}", view_distance = 32 }
     game = { terrain = "flat" }`,
  );
  const [url, running, clients] = [`http://${gateway}`, new Map(), []];
  let log = "";

  function start(args) {
    const env = { EVERZONE_ADMIN_TOKEN: TOKEN };
    const child = spawn(BINARY, args.split(" "), {
      cwd: folder,
      env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    child.stderr.on("data", (text) => (log += text));
    child.on("error", (error) => (log += `${error.message}; run \`cargo build\` first\n`));
    running.set(args, child);
  }

  async function kill(args) {
    const child = running.get(args);
    running.delete(args);
    if (child.pid && child.kill("SIGKILL")) await once(child, "exit");
  }

  /** Asks until the answer is truthy, or the test is over. */
  async function poll(find) {
    for (;;) {
      for (const [args, child] of running)
        assert.equal(child.exitCode, null, `${args} has exited:\n${log}`);
      const found = await find();
      if (found) return found;
      await sleep(10, null, { signal: t.signal });
    }
  }

  // A connection that is kept alive would be to a gateway that a test has since killed.
  const headers = { authorization: `Bearer ${TOKEN}`, connection: "close" };
  const ready = () =>
    poll(() =>
      fetch(`${url}/readyz`, { headers }).then(
        (it) => it.ok,
        () => false,
      ),
    );

  /** A GET, or with a body a POST, that must succeed. */
  async function api(path, body, method = body === undefined ? "GET" : "POST") {
    body = typeof body === "object" ? JSON.stringify(body) : body;
    const response = await fetch(`${url}/api${path}`, { method, body, headers });
    const answer = await response.json();
    assert.ok(response.ok, `${path}: ${answer.detail}`);
    return answer;
  }

  async function login(options) {
    clients.push(await connect(url, options));
    return clients.at(-1);
  }

  /** A new player, standing on the ground at x and z. */
  async function playerAt(name, [x, z], options) {
    const client = await login({ name, ...options });
    await api(`/players/${name}/teleport`, { position: [x, 1, z] });
    await client.until(
      (world) => `${client.me?.position}` === `${[x, 1, z]}` && world.block([x, 0, z]),
    );
    return client;
  }

  t.after(async () => {
    for (const client of clients) client.close();
    await Promise.all([...running.keys()].map(kill));
    rmSync(folder, { recursive: true });
  });
  processes.forEach(start);
  await ready();
  return { url, api, poll, login, playerAt, kill, restart: (args) => (start(args), ready()) };
}
