import { serve } from "../probe/native/serve.js";

/** The hidden command that `probe` and `bench` run on every host. */
export function agent(): void {
  serve();
}
