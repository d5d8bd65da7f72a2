import spinner from "yocto-spinner";

/** On a terminal, counts the hosts that have answered, and leaves nothing behind. Elsewhere it is silent. */
export function onProgress(done: number, total: number): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  if (done === total) shown.stop();
  else {
    shown.text = `Surveyed ${done} of ${total} hosts`;
    shown.start();
  }
}

const shown = spinner({ stream: process.stderr });
