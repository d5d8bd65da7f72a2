import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import type { Deadline } from "../deadline.js";
import { type Place, RdmaError, type RdmaErrorCode } from "../errors.js";
import { MAGIC, prove, sameProof } from "../protocol/handshake.js";
import type { Control } from "../types.js";
import { WRONG_TOKEN } from "./greet.js";

/** A control connection over a socket or any other stream. It reads all that the stream brings, and never ends it. */
export function streamControl(stream: Duplex): Control {
  const lines = createInterface({ input: stream, crlfDelay: Infinity });
  // A broken stream fails the next receive. Unheard, its error, which readline repeats, would end the process.
  for (const source of [stream, lines]) source.on("error", () => {});
  stream.once("close", () => lines.close());
  const next = lines[Symbol.asyncIterator]();
  return {
    send: (line) => void stream.write(`${line}\n`),
    async receive() {
      const { done, value } = await next.next();
      if (done) throw new Error("it was closed");
      return value;
    },
  };
}

interface Refusal {
  code: RdmaErrorCode;
  reason: string;
}

/** Lines of the form `wup1 PROOF JSON`. Nothing of a line is used before its proof is checked. */
export class SignedLines {
  private sentCount = 0;

  constructor(
    private readonly control: Control,
    private readonly token: string,
    private readonly place: Place,
  ) {}

  /** `context` is proved along with the line. Returns the line. */
  send(value: unknown, context = ""): string {
    const json = JSON.stringify(value);
    const line = `${MAGIC} ${prove(this.token, "control", context, json).toString("hex")} ${json}`;
    this.sentCount++;
    try {
      this.control.send(line);
    } catch (error) {
      throw this.broken(error);
    }
    return line;
  }

  async receive<T>(deadline: Deadline, context = ""): Promise<{ value: T; line: string }> {
    const arrival = this.control.receive().catch((error) => Promise.reject(this.broken(error)));
    const line = (await deadline.race(arrival, this.place)).trim();
    const [, magic, proof = "", json = ""] = /^(\S+) (\S+) (.*)$/s.exec(line) ?? [];
    if (magic !== MAGIC.toString()) {
      throw new RdmaError("mismatch", "the control connection brought a line of another protocol", this.place);
    }
    const provedWith = (what: string) => sameProof(Buffer.from(proof, "hex"), prove(this.token, "control", what, json));
    if (provedWith(context)) return { value: JSON.parse(json), line };
    if (!provedWith("refusal")) throw new RdmaError("token", WRONG_TOKEN, this.place);
    const { code, reason } = JSON.parse(json) as Refusal;
    throw new RdmaError(code, `on the peer: ${reason}`, { ...this.place, remote: true });
  }

  /** Spares the peer its wait, if it still waits for one of this side's two lines. */
  refuse({ code, reason, remote }: RdmaError): void {
    if (this.sentCount >= 2 || remote) return;
    try {
      this.send({ code, reason } satisfies Refusal, "refusal");
    } catch {
      // The failure that is being reported matters more than this one.
    }
  }

  private broken(cause: unknown): RdmaError {
    const detail = cause instanceof Error ? cause.message : String(cause);
    return new RdmaError("disconnected", `the control connection failed: ${detail}`, this.place);
  }
}
