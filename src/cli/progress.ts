import yoctoSpinner from "yocto-spinner";
import { isTerminal } from "./output.js";

const spinner = yoctoSpinner({ stream: process.stderr });

/** On a terminal, counts what is done, and leaves nothing behind. Elsewhere it is silent. */
export function progressOf(verb: string, things: string): (done: number, total: number) => void {
  return (done, total) => {
    if (!isTerminal(process.stderr)) return;
    spinner.text = `${verb} ${done} of ${total} ${things}`;
    if (done === total) spinner.stop();
    else spinner.start();
  };
}

export const onProgress = progressOf("Surveyed", "hosts");
