import spinner from "yocto-spinner";

/** On a terminal, counts what is done, and leaves nothing behind. Elsewhere it is silent. */
export function progressOf(verb: string, things: string): (done: number, total: number) => void {
  return (done, total) => {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
    if (done === total) shown.stop();
    else {
      shown.text = `${verb} ${done} of ${total} ${things}`;
      shown.start();
    }
  };
}

export const onProgress = progressOf("Surveyed", "hosts");

const shown = spinner({ stream: process.stderr });
