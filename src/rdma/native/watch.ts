import { koffi } from "./koffi.js";

/** Calls back from the event loop while `fd`, which this makes non-blocking, is readable. Returns how to stop. */
export function watch(fd: number, onReadable: () => void): () => void {
  let open = true;
  const deliver = () => open && onReadable();
  // koffi calls back outside Node's callback scope, where promises would not continue and exceptions would be lost.
  const handle = koffi().node.poll(fd, { readable: true }, () => setImmediate(deliver));
  return () => {
    open = false;
    handle.close();
  };
}
