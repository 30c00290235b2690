// One recording: a seek bar under the map, and the slices at the tick that is shown.

import { go } from "../address.js";
import { remove } from "../api.js";
import { button, toast } from "../controls.js";
import { bytes, clock, zoneName } from "../format.js";
import { actions, facts, heading, live, notice, playerLink, slices } from "./parts.js";
import { Playhead } from "./playhead.js";
import { recordingPill } from "./recordings.js";
import { seekBar } from "./seek-bar.js";

/** @type {import("../panels.js").Panel} */
export function recording({ map, query, signal }) {
  const head = new Playhead(query.id, map, signal);
  const bar = seekBar(head, map.world.tick_hz);
  const stop = async () => {
    await remove(head.route);
    toast("The recording has stopped.");
    go("recordings");
  };
  return live(signal, 200, async () => {
    const status = await head.follow().catch((problem) => {
      // It has ended.
      if (problem.status === 404 && !signal.aborted) map.clear();
      throw problem;
    });
    const { zone, host, walled, lost, first_tick, last_tick, seconds } = status;
    if (!bar.isConnected) {
      map.dock.append(bar);
      await map.frameZone(zone);
    }
    return [
      heading(
        zoneName(zone),
        recordingPill(status),
        actions(button("Stop recording", stop, { class: "small danger" })),
      ),
      facts({
        Keeps: `${clock((last_tick - first_tick) / map.world.tick_hz)} of ${clock(seconds)}, in ${bytes(status.bytes)}`,
        Host: host && playerLink(host),
        Borders: walled && "closed until the recording stops",
      }),
      lost && notice(`It failed once, and lost ticks ${lost[0]} to ${lost[1]}.`),
      slices(await head.slices(zone)),
    ];
  });
}
